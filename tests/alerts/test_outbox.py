import threading
from datetime import timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stalework import locks
from stalework.alerts import dispatch, outbox
from stalework.models import Alert, Delivery, Escalation, Membership
from stalework.queries.alerts import mail_health
from tests.conftest import NOW, join
from tests.support.alert_rows import alert, escalate, flush
from tests.support.smtp import body

pytestmark = pytest.mark.usefixtures("clock")


def test_an_alert_is_sent_once(project, reviewer, smtp):
    escalate(project)
    assert [flush(project) for _ in range(3)] == [1, 0, 0]
    assert len(smtp.messages) == 1
    assert not outbox.has_due(NOW + timedelta(days=1))
    assert mail_health([project]).text == "All alerts delivered"


def test_one_message_covers_every_project(project, other_project, reviewer, smtp):
    Membership.objects.create(project=other_project, user=reviewer, role="reviewer")
    escalate(project)
    escalate(other_project)
    flush(project, other_project)
    assert [message["Subject"] for message in smtp.messages] == ["[shop, mobile] 2 stale beads"]


def test_every_alert_arrives_after_an_hour_of_refused_connections(project, reviewer, smtp, clock):
    smtp.stop()
    for number in range(12):
        escalate(project, f"app-{number}")
        flush(project)
        assert mail_health([project]).text == "Mail is failing; alerts not sent yet"
        clock.shift(timedelta(minutes=5))
    assert "Connection refused" in Delivery.objects.last().error
    smtp.start()
    clock.shift(timedelta(minutes=10))
    flush()
    [message] = smtp.messages
    assert all(f"app-{number}:" in body(message) for number in range(12))
    assert mail_health([project]).ok


def test_retries_back_off_from_30_seconds_to_15_minutes(project, reviewer, smtp, clock):
    smtp.replies[reviewer.email] = "451 Try later"
    escalate(project)
    waits = []
    for _ in range(7):
        flush(project)
        flush(project)
        wait = Delivery.objects.get().due_at - timezone.now()
        waits.append(wait.total_seconds())
        clock.shift(wait)
    assert waits == [30, 60, 120, 240, 480, 900, 900]


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ("550 5.1.1 No such user", "refused"),
        ("450 4.2.0 Greylisted", "pending"),
        ("530 5.7.0 Authentication required", "pending"),
        ("554 5.7.1 Relay access denied", "pending"),
    ],
)
def test_only_a_refused_recipient_is_given_up(project, reviewer, project_admin, smtp, reply, state):
    smtp.replies[reviewer.email] = reply
    escalate(project)
    flush(project)
    delivery = reviewer.delivery_set.get()
    assert (delivery.state, delivery.error) == (state, f"The mail server answered {reply}")
    assert [message["To"] for message in smtp.messages] == [project_admin.email]
    assert not mail_health([project]).ok


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_wrong_password_is_retried_and_never_shown(project, reviewer, smtp, settings, caplog):
    smtp.stop()
    refuse = AuthResult(success=False, handled=False)
    smtp.start(auth_require_tls=False, authenticator=lambda *args: refuse)
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "stalework", "hunter2"
    escalate(project)
    flush(project)
    delivery = Delivery.objects.get()
    assert delivery.state == "pending"
    assert "535" in delivery.error
    assert "hunter2" not in delivery.error + caplog.text


def test_a_hanging_recipient_holds_up_no_other(project, reviewer, project_admin, smtp):
    smtp.held.add(reviewer.email)
    escalate(project)
    release = threading.Thread(target=lambda: (smtp.wait_for(1), smtp.held.clear()))
    release.start()
    assert flush(project) == 2
    release.join()
    assert [message["To"] for message in smtp.messages] == [project_admin.email, reviewer.email]


def test_a_server_that_never_answers_is_tried_again(project, reviewer, smtp, monkeypatch):
    monkeypatch.setattr(dispatch, "DEADLINE_SECONDS", 0.2)
    smtp.held.add(reviewer.email)
    escalate(project)
    flush(project)
    delivery = Delivery.objects.get()
    assert (delivery.state, delivery.error) == ("pending", "No answer within 0.2 seconds.")


def test_without_a_mail_server_alerts_wait(project, reviewer, smtp, settings):
    settings.STALEWORK_EMAIL_CONFIGURED = False
    escalation = escalate(project)
    flush(project)
    alert(escalation, Alert.Kind.REMINDER)
    flush(project)
    assert not outbox.has_due(NOW)
    assert mail_health([project]).text == "Alerts not sent: no mail server"
    settings.STALEWORK_EMAIL_CONFIGURED = True
    flush()
    [message] = smtp.messages
    assert body(message).count("app-1:") == 1


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda: Escalation.objects.update(state="resolved", resolved_at=NOW),
        lambda: Escalation.objects.update(state="snoozed"),
        lambda: Membership.objects.update(alerts=False),
        lambda: Membership.objects.all().delete(),
    ],
    ids=["resolved", "snoozed", "unsubscribed", "removed"],
)
def test_what_is_no_longer_wanted_is_dropped(project, reviewer, mailoutbox, meanwhile):
    escalate(project)
    outbox.compose(project, now=NOW)
    meanwhile()
    flush()
    assert not mailoutbox
    assert Delivery.objects.get().state == "dropped"


@pytest.mark.parametrize("mishap", ["left", "refused"])
def test_an_alert_that_reached_nobody_goes_to_the_next_person(project, reviewer, smtp, mishap):
    escalate(project)
    outbox.compose(project, now=NOW)
    if mishap == "left":
        Membership.objects.all().delete()
    else:
        smtp.replies[reviewer.email] = "550 No such user"
    for _ in range(3):
        flush(project)
    assert (Delivery.objects.count(), mail_health([project]).ok) == (1, False)
    successor = join(project, "admin")
    for _ in range(2):
        flush(project)
    assert [message["To"] for message in smtp.messages] == [successor.email]


def test_an_alert_that_reached_someone_is_not_sent_again(project, reviewer, project_admin, smtp):
    smtp.replies[reviewer.email] = "550 No such user"
    escalate(project)
    for _ in range(3):
        flush(project)
    assert (len(smtp.messages), Delivery.objects.count()) == (1, 2)


def test_nor_is_one_whose_reminder_did(project, reviewer, smtp):
    smtp.replies[reviewer.email] = "451 Try later"
    escalation = escalate(project)
    flush(project)
    Membership.objects.all().delete()
    join(project, "admin")
    alert(escalation, Alert.Kind.REMINDER)
    flush(project)
    Delivery.objects.update(due_at=NOW)
    for _ in range(2):
        flush(project)
    assert [message["Subject"] for message in smtp.messages] == ["[shop] Reminder: 1 stale bead"]


def test_only_one_process_sends_at_a_time(project, reviewer, mailoutbox):
    escalate(project)
    taken, done = threading.Event(), threading.Event()

    def hold():
        with locks.exclusive("outbox"):
            taken.set()
            done.wait()
        connection.close()

    other = threading.Thread(target=hold)
    other.start()
    taken.wait()
    sent = flush(project)
    done.set()
    other.join()
    assert (sent, flush()) == (0, 1)


def test_a_thousand_beads_are_one_email_and_few_queries(project, reviewer, smtp):
    escalations = Escalation.objects.bulk_create(
        Escalation(project=project, kind="bead", subject=f"app-{n}", severity=1, stalled_since=NOW)
        for n in range(1000)
    )
    Alert.objects.bulk_create(
        Alert(project=project, escalation=each, kind="opened", severity=1) for each in escalations
    )
    with CaptureQueriesContext(connection) as queries:
        flush(project)
    [message] = smtp.messages
    assert body(message).count("- app-") == 1000
    assert len(queries) < 35


def test_alerts_that_no_worker_sends_show_as_overdue(project, reviewer, clock):
    escalate(project)
    outbox.compose(project, now=NOW)
    assert mail_health([project]).text == "Sending alerts"
    clock.shift(timedelta(minutes=6))
    assert not mail_health([project]).ok
