"""The probe and ping commands."""

import pytest
from django.utils import timezone

from stalework.models import Change
from stalework.services.agents.mailbox import reply_to_agent
from stalework.services.beads.decisions import reassign
from stalework.services.schedule import due_projects
from tests.support.work import bead, script

pytestmark = pytest.mark.usefixtures("reviewer")


@pytest.mark.parametrize("code", ["print('dead'); exit(3)", "print('perhaps')"])
def test_a_broken_probe_is_shown_and_takes_nothing(world, settings, code):
    settings.STALEWORK_PROBE_COMMAND = script(code)
    world.enter(bead())
    world.patrol()
    assert (world.bead().cause, Change.objects.count()) == ("unknown", 0)
    assert "probe failed" in world.bead().reason
    assert world.project.agents.get().probe_error


def test_the_probe_tells_the_dead_from_the_living(world, settings):
    code = "import sys; print('dead' if sys.argv[1] == 'Amber; x' else 'alive')"
    settings.STALEWORK_PROBE_COMMAND = script(code)
    world.enter(bead(assignee="Amber; x"), bead("app-2", assignee="Blue"))
    world.patrol()
    assert (world.bead().assignee, world.bead("app-2").assignee) == ("", "Blue")


def test_the_ping_command_delivers_and_is_tried_again_after_failing(world, settings, tmp_path):
    world.enter(bead())
    settings.STALEWORK_PING_COMMAND = script("exit('no such pane')")
    world.patrol()
    assert "no such pane" in world.messages("ping")[0].error
    code = f"import sys; open({str(tmp_path)!r} + '/' + sys.argv[1], 'a').write(sys.stdin.read())"
    settings.STALEWORK_PING_COMMAND = script(code)
    world.live("10m")
    assert (tmp_path / "Amber").read_text().count("app-1") == 1
    assert world.messages("ping")[0].state == "delivered"


def test_the_ping_command_leaves_a_dead_agents_mail_for_its_next_run(world, settings):
    settings.STALEWORK_PING_COMMAND = script("")
    world.enter(bead())
    world.beat(run="1", state="exited")
    world.patrol()
    assert "Stop work on app-1" in world.beat(run="2").messages[0].text


def test_the_ping_command_waits_until_the_probe_finds_a_dead_agent_alive(world, settings):
    settings.STALEWORK_PING_COMMAND = script("")
    world.enter(bead())
    for answer, state in (("dead", "queued"), ("alive", "delivered")):
        settings.STALEWORK_PROBE_COMMAND = script(f"print({answer!r})")
        world.live("10m")
        assert world.messages("notice")[0].state == state


@pytest.mark.parametrize("act", ["reply", "reassign"])
def test_a_persons_word_reaches_the_ping_command_without_waiting_an_interval(world, reviewer, act):
    world.enter(bead(idle="1m"))
    world.patrol()
    if act == "reply":
        reply_to_agent(world.project.agents.get(), text="Yes", by=reviewer, now=timezone.now())
    else:
        reassign([world.bead()], assignee="Blue", by=reviewer, now=timezone.now())
    assert list(due_projects(timezone.now())) == [world.project]
