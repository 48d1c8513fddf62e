from datetime import UTC, datetime

import pytest

from stalework.connect.watcher_sync import Syncer
from stalework.services.people.tokens import create_token
from tests.support.machines import until


def test_it_syncs_only_if_asked_and_again_after_a_bd_command(rig, agent, monkeypatch):
    starts = []

    def start(syncer, checkout, now):
        starts.append(checkout.root)
        syncer.due_at = now + 600

    monkeypatch.setattr(Syncer, "start", start)
    rig.step()
    assert starts == []
    rig.server.sync = True
    agent.ran("make")
    rig.step()
    assert len(starts) == 1
    agent.ran("bd close shop-1")
    rig.step()
    assert len(starts) == 2


@pytest.mark.end_to_end
@pytest.mark.parametrize(("before", "write"), [(True, False), (False, True)])
def test_a_sync_never_switches_write_back_off(rig, live_server, project, before, write):
    project.write_back = before
    project.save()
    token = create_token(project, name="vm", role="agent", by="test", now=datetime.now(UTC))[1]
    rig.checkout.url, rig.checkout.token, rig.checkout.write = live_server.url, token, write
    syncer = Syncer()
    syncer.start(rig.checkout, 0)
    until(lambda: syncer.look(0) or not syncer.child, seconds=60)
    project.refresh_from_db()
    assert project.write_back
    assert project.watched_until
    assert syncer.due_at == project.policy.patrol.interval.total_seconds()
