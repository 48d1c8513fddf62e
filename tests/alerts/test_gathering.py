from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from dashboard import settings as installed
from stalework.alerts import outbox
from stalework.models import Delivery, Membership, Project
from stalework.rules.verdict import Severity
from stalework.services.agents.mailbox import reply_to_agent
from stalework.services.alerts import send_test
from tests.conftest import NOW, join
from tests.support.alert_rows import escalate, flush
from tests.support.smtp import body
from tests.support.work import World, bead

pytestmark = pytest.mark.usefixtures("clock")
MINUTE, SECOND = timedelta(minutes=1), timedelta(seconds=1)


@pytest.fixture(autouse=True)
def _as_installed(settings):
    settings.STALEWORK_EMAIL_INTERVAL = installed.STALEWORK_EMAIL_INTERVAL


@pytest.fixture
def projects(project, reviewer):
    more = [Project.objects.create(slug=f"team-{n}", name=f"team-{n}") for n in range(1, 6)]
    for each in more:
        Membership.objects.create(project=each, user=reviewer, role="reviewer")
    return [project, *more]


def burst(projects, **fields):
    for each in projects:
        escalate(each, f"{each.slug}-1", **fields)
        flush(each)


def test_the_first_goes_at_once_and_the_rest_together_a_minute_later(projects, smtp, clock):
    burst(projects[:-1])
    burst(projects[-1:], severity=Severity.CRITICAL)
    clock.shift(MINUTE - SECOND)
    assert (outbox.has_due(timezone.now()), flush(), len(smtp.messages)) == (False, 0, 1)
    clock.shift(SECOND)
    assert (outbox.has_due(timezone.now()), flush()) == (True, 1)
    first, rest = smtp.messages
    assert first["Subject"] == "[shop] 1 stale bead"
    assert rest["Subject"] == "[team-5 and 4 more projects] 5 stale beads"
    assert "In 5 projects, the most urgent first:\n- team-5: 1 stale bead\n" in body(rest)
    for part in (body(rest), body(rest, "html")):
        assert all(f"Title of team-{n}-1" in part for n in range(1, 6))


def test_an_agents_second_question_waits_for_the_minute(project, reviewer, smtp, clock, tmp_path):
    world = World(project, clock, tmp_path)
    world.enter(bead(idle="2m"))
    world.beat(state="waiting", note="May I migrate?")
    world.patrol()
    reply_to_agent(project.agents.get(), text="Yes", by=reviewer, now=timezone.now())
    world.beat(state="waiting", note="May I drop the table?")
    world.patrol()
    assert len(smtp.messages) == 1
    clock.shift(MINUTE)
    assert (outbox.has_due(timezone.now()), flush()) == (True, 1)
    assert "May I drop the table?" in " ".join(body(smtp.messages[1]).split())


def test_each_person_has_their_own_minute(projects, reviewer, smtp):
    other = join(projects[1], "admin")
    burst(projects)
    assert [message["To"] for message in smtp.messages] == [reviewer.email, other.email]


def test_a_project_that_was_left_meanwhile_goes_to_its_next_follower(projects, smtp, clock):
    burst(projects[:3])
    Membership.objects.filter(project=projects[1]).delete()
    clock.shift(MINUTE)
    flush()
    assert "team-1" not in smtp.messages[1].as_string()
    successor = join(projects[1], "admin")
    flush(projects[1])
    assert [each["Subject"] for each in smtp.to(successor.email)] == ["[team-1] 1 stale bead"]


def test_a_burst_is_one_try_of_a_failing_server(projects, smtp, clock):
    smtp.data_replies = ["451 Try later"]
    burst(projects)
    assert not smtp.messages
    clock.shift(30 * SECOND)
    flush()
    assert [each["Subject"] for each in smtp.messages] == [
        "[shop and 5 more projects] 6 stale beads"
    ]


def test_a_crash_while_sending_loses_nothing_that_was_gathered(projects, smtp, clock):
    burst(projects)
    clock.shift(MINUTE)
    with patch.object(outbox, "send_all", side_effect=SystemExit), pytest.raises(SystemExit):
        flush()
    assert flush() == 1
    assert smtp.messages[1]["Subject"].endswith("5 stale beads")


def test_the_minute_counts_from_when_a_slow_server_took_the_email(projects, clock, monkeypatch):
    monkeypatch.setattr("stalework.alerts.channels.send", lambda *_: clock.shift(20 * SECOND))
    burst(projects[:2])
    assert [outbox.has_due(NOW + n * SECOND) for n in (79, 80)] == [False, True]


def test_a_test_neither_waits_nor_delays(projects, reviewer, smtp):
    send_test(reviewer, project=projects[0], now=NOW)
    burst(projects[:1])
    send_test(reviewer, project=projects[0], now=NOW)
    assert len(smtp.messages) == 3


def test_a_clock_that_is_set_back_holds_nothing(projects, smtp, clock):
    burst(projects[:2])
    clock.shift(-60 * MINUTE)
    assert flush() == 1


def test_gathering_can_be_switched_off(projects, smtp, settings):
    settings.STALEWORK_EMAIL_INTERVAL = 0
    burst(projects)
    assert (len(smtp.messages), Delivery.objects.pending().count()) == (6, 0)


def test_what_can_be_done_about_gaps_is_said_once(projects, smtp, clock):
    burst(projects, kind="gap")
    clock.shift(MINUTE)
    flush()
    for part in (body(smtp.messages[1]), body(smtp.messages[1], "html")):
        assert (part.count("Stale gaps"), part.count("Your options")) == (5, 1)
