"""From an export on disk, through the real patrol, to a real mail server."""

import re
from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from stalework.alerts import outbox
from stalework.demo.tracker import Tracker
from stalework.models import Project
from stalework.services.escalations import decisions
from stalework.services.patrol import patrol
from tests.conftest import NOW
from tests.support.smtp import body


def stall(project, root, count):
    tracker = Tracker()
    for number in range(count):
        tracker.start(f"app-{number}", "Work", NOW - timedelta(hours=2), "AmberFox")
    tracker.export(root)
    Project.objects.filter(pk=project.pk).update(path=str(root))


def patrol_and_deliver():
    """Nothing is carried over in memory, as after a restart."""
    patrol(Project.objects.get(), now=timezone.now())
    outbox.deliver(now=timezone.now())


def test_twelve_patrols_over_one_escalation_send_one_email(
    project, reviewer, smtp, clock, tmp_path
):
    stall(project, tmp_path, 1)
    for _ in range(12):
        patrol_and_deliver()
        clock.shift(timedelta(minutes=5))
    assert len(smtp.messages) == 1


def test_120_stale_beads_are_all_named_in_one_email(project, reviewer, smtp, clock, tmp_path):
    stall(project, tmp_path, 120)
    patrol_and_deliver()
    [message] = smtp.messages
    for part in (body(message), body(message, "html")):
        assert "120 beads held by AmberFox" in part
        assert set(re.findall(r"app-([0-9]+)", part)) == {str(n) for n in range(120)}


def test_an_ignored_escalation_is_mailed_twice_more(project, reviewer, smtp, clock, tmp_path):
    stall(project, tmp_path, 1)
    for _ in range(5):
        patrol_and_deliver()
        clock.shift(timedelta(hours=4))
    assert [message["Subject"] for message in smtp.messages] == [
        "[shop] 1 stale bead",
        "[shop] Reminder: 1 stale bead",
        "[shop] Last reminder: 1 stale bead",
    ]


@pytest.mark.parametrize(
    ("put_off", "hours"),
    [(partial(decisions.snooze, duration=timedelta(hours=6)), 6), (decisions.acknowledge, 24)],
    ids=["a snooze wakes", "an acknowledgement lapses"],
)
def test_what_was_put_off_is_mailed_again(project, reviewer, smtp, clock, tmp_path, put_off, hours):
    stall(project, tmp_path, 1)
    patrol_and_deliver()
    put_off(list(project.escalations.all()), by=reviewer, now=timezone.now())
    clock.shift(timedelta(hours=hours, minutes=-5))
    patrol_and_deliver()
    assert (len(smtp.messages), Project.objects.get().counts["inbox"]) == (1, 0)
    clock.shift(timedelta(minutes=5))
    patrol_and_deliver()
    assert Project.objects.get().counts["inbox"] == 1
    assert [each["Subject"] for each in smtp.messages[1:]] == ["[shop] Open again: 1 stale bead"]
