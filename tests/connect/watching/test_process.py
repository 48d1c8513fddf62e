import psutil
import pytest

from stalework.connect import machine, spool, wire
from tests.support.machines import until

pytestmark = pytest.mark.end_to_end


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_hook_starts_one_detached_watcher_and_the_next_replaces_a_killed_one(rig):
    rig.lock.close()
    lock, agent = rig.folder / spool.LOCK_FILE, rig.agent()
    agent.fire("SessionStart", source="startup")
    until(lambda: rig.server.of(wire.Started))
    first = psutil.Process(int(lock.read_text()))
    assert psutil.Process(agent.process.pid) not in first.parents()
    assert not spool.start_watcher(str(rig.folder))

    first.kill()
    until(lambda: has_ended(first) and agent.ran("make") is None and rig.server.of(wire.ToolEnded))
    second = psutil.Process(int(lock.read_text()))
    assert len(rig.server.of(wire.Started)) == 1

    machine.save(rig.folder, [])
    until(lambda: has_ended(second))
    assert (rig.folder / spool.LOG_FILE).read_text() == ""
