from datetime import UTC, datetime, timedelta

import pytest

from stalework.alerts import outbox
from stalework.alerts.timing import next_summary
from stalework.models import Alert, Consultation, Delivery, Escalation, Goal
from stalework.queries.alerts import mail_health
from stalework.rules.verdict import Severity
from tests.conftest import NOW, join
from tests.support.alert_rows import alert, escalate, flush

pytestmark = pytest.mark.usefixtures("clock")


def recipients(mailoutbox):
    return sorted(message.to[0].split("@")[0] for message in mailoutbox)


def test_followers_are_mailed_and_nobody_else(
    project, viewer, reviewer, project_admin, outsider, superuser, mailoutbox
):
    escalate(project)
    flush(project)
    assert recipients(mailoutbox) == ["admin", "reviewer"]


def test_a_person_gets_only_the_severity_they_chose(project, reviewer, mailoutbox):
    reviewer.memberships.update(least_severity=Severity.CRITICAL)
    escalate(project, "minor-1")
    escalate(project, "major-1", Severity.CRITICAL)
    flush(project)
    assert "major-1" in mailoutbox[0].body
    assert "minor-1" not in mailoutbox[0].body


def test_an_alert_waits_for_its_first_recipient(project, mailoutbox):
    escalate(project, "kept-1")
    settled = escalate(project, "settled-1")
    flush(project)
    assert mail_health([project]).text == "Alerts not sent: no recipient"
    Escalation.objects.filter(pk=settled.pk).update(state="resolved", resolved_at=NOW)
    join(project, "admin")
    flush(project)
    [message] = mailoutbox
    assert "kept-1" in message.body
    assert "settled-1" not in message.body
    assert not Alert.objects.filter(addressed_at=None).exists()
    assert mail_health([project]).ok


def test_nothing_new_costs_one_query(project, reviewer, django_assert_num_queries):
    escalate(project)
    flush(project)
    with django_assert_num_queries(1):
        outbox.compose(project, now=NOW)


def test_alerts_that_nobody_takes_cause_no_writes(project):
    escalate(project)
    flush(project)
    project.refresh_from_db()
    revision = project.revision
    flush(project)
    project.refresh_from_db()
    assert project.revision == revision


def test_low_severity_waits_for_eight_in_each_time_zone(
    project, reviewer, project_admin, clock, mailoutbox
):
    reviewer.time_zone = "America/New_York"
    reviewer.save()
    escalate(project, "low-1", Severity.LOW)
    flush(project)
    escalate(project, "low-2", Severity.LOW)
    flush(project)
    assert not mailoutbox
    clock.move_to(datetime(2026, 3, 2, 13, tzinfo=UTC), tick=False)
    flush(project)
    assert recipients(mailoutbox) == ["reviewer"]
    assert mailoutbox[0].subject == "[shop] Daily summary: 2 stale beads"
    clock.move_to(datetime(2026, 3, 3, 8, tzinfo=UTC), tick=False)
    flush(project)
    assert recipients(mailoutbox) == ["admin", "reviewer"]


def test_the_summary_keeps_its_hour_when_the_clocks_change():
    before = datetime(2026, 3, 28, 12, tzinfo=UTC)
    due_at = next_summary(before, hour=8, time_zone="Europe/Berlin")
    assert due_at == datetime(2026, 3, 29, 6, tzinfo=UTC)


def test_the_summary_can_be_switched_off(project, reviewer):
    reviewer.daily_summary = False
    reviewer.save()
    escalate(project, severity=Severity.LOW)
    flush(project)
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(
    ("fields", "due_at"),
    [
        ({}, NOW + timedelta(hours=4)),
        ({"reminders": 1}, NOW + timedelta(hours=4)),
        ({"reminders": 2}, None),
        ({"severity": Severity.LOW}, None),
    ],
)
def test_addressing_schedules_the_next_reminder(project, reviewer, fields, due_at):
    escalation = escalate(project, **fields)
    flush(project)
    escalation.refresh_from_db()
    assert escalation.due_at == due_at


def test_the_last_reminder_reaches_admins_too(project, reviewer, project_admin, mailoutbox, clock):
    project_admin.memberships.update(alerts=False)
    escalation = escalate(project)
    flush(project)
    clock.shift(timedelta(hours=4))
    alert(escalation, Alert.Kind.REMINDER)
    flush(project)
    assert recipients(mailoutbox) == ["reviewer", "reviewer"]
    clock.shift(timedelta(hours=4))
    alert(escalation, Alert.Kind.LAST_REMINDER)
    flush(project)
    assert recipients(mailoutbox[2:]) == ["admin", "reviewer"]
    assert mailoutbox[-1].subject == "[shop] Last reminder: 1 stale bead"


def test_an_assignment_goes_at_once_to_the_assignee_alone(
    project, reviewer, project_admin, mailoutbox
):
    reviewer.memberships.update(alerts=False)
    escalation = escalate(project, severity=Severity.LOW, assigned_to=reviewer)
    alert(escalation, Alert.Kind.ASSIGNED)
    flush(project)
    assert recipients(mailoutbox) == ["reviewer"]
    assert mailoutbox[0].subject == "[shop] Assigned to you: 1 stale bead"


def test_a_consultation_request_rides_in_the_same_email(project, reviewer, mailoutbox):
    goal = Goal.objects.create(project=project, key="G1")
    escalate(project, "G1", kind="goal", goal=goal)
    asked = Consultation.objects.create(project=project, goal=goal, state="waiting")
    asked.alerts.create(project=project, kind="consultation", severity=Severity.HIGH)
    flush(project)
    [message] = mailoutbox
    assert message.subject == "[shop] 1 stuck goal, 1 consultation request"
    assert f"/consultations/{asked.pk}/" in message.body
