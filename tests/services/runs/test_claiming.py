"""Claims as a watcher reports them."""

from django.utils import timezone

from stalework.connect import wire
from stalework.models import Machine
from stalework.services.runs.exchange import exchange
from tests.support.work import bead


def test_a_run_takes_its_bead_back_by_claiming_it_again(world):
    machine = Machine.objects.create(project=world.project, name="laptop", folder="/shop")
    for turn, run in enumerate(["one", "two", "one"]):
        world.skip("10s")
        now = timezone.now()
        own = {"run": run, "at": now}
        events = [
            wire.Located(number=2 * turn + 1, program="codex", agent="Ada", folder="/shop", **own),
            wire.ToolEnded(number=2 * turn + 2, tool="Bash", claimed=("app-1",), **own),
        ]
        world.enter(bead(idle="1s", assignee="Ada"))
        answer = exchange(machine, wire.Report(at=now, events=events), now=now)
        assert {key: beads for key, beads in answer.beads.items() if beads} == {run: ["app-1"]}
