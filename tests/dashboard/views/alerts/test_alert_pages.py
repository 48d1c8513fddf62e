from datetime import UTC, datetime

from django.test import Client
from django.urls import reverse

from stalework.models import Channel, Delivery
from stalework.rules.verdict import Severity
from tests.support.alert_rows import escalate, flush

SETTINGS = "/alerts/"


def test_a_person_chooses_their_alerts(client, project, reviewer, clock):
    escalate(project, severity=Severity.LOW)
    flush(project)
    client.force_login(reviewer)
    choices = {f"project-{project.pk}": "0", "time_zone": "Asia/Tokyo", "daily_summary": "on"}
    assert client.post(SETTINGS, choices).status_code == 302
    assert reviewer.memberships.get().least_severity == Severity.CRITICAL
    assert Delivery.objects.get().due_at == datetime(2026, 3, 2, 23, tzinfo=UTC)
    client.post(SETTINGS, choices | {f"project-{project.pk}": "off"})
    assert not reviewer.memberships.get().alerts


def test_an_unknown_time_zone_changes_nothing(client, project, reviewer):
    client.force_login(reviewer)
    response = client.post(SETTINGS, {f"project-{project.pk}": "off", "time_zone": "Mars/Base"})
    assert response.status_code == 422
    assert reviewer.memberships.get().alerts


def test_a_superuser_joins_a_project_by_following_it(client, project, superuser):
    client.force_login(superuser)
    client.post(SETTINGS, {f"project-{project.pk}": "1", "time_zone": "UTC"})
    assert superuser.memberships.get().alerts


def test_a_test_email_reports_how_it_went(client, viewer, smtp):
    client.force_login(viewer)
    assert "took a test" in client.post(reverse("alert-test"), follow=True).text
    assert smtp.messages[0]["Subject"] == "[Stalework] This is a test alert"
    smtp.stop()
    assert "Connection refused" in client.post(reverse("alert-test"), follow=True).text
    assert not Delivery.objects.filter(state="pending").exists()


def test_one_click_unsubscribes_without_signing_in(project, reviewer, project_admin, smtp):
    escalate(project)
    flush(project)
    [message] = smtp.to(reviewer.email)
    link = message["List-Unsubscribe"].strip().strip("<>")
    client = Client(enforce_csrf_checks=True)
    assert client.post(link[:-4] + "/").status_code == 404
    assert client.post(link, {"List-Unsubscribe": "One-Click"}).status_code == 200
    escalate(project, "app-2")
    flush(project)
    assert (len(smtp.to(reviewer.email)), len(smtp.to(project_admin.email))) == (1, 2)


def test_only_a_superuser_adds_a_channel_and_sees_its_secret_once(
    client, project_admin, superuser, receiver
):
    fields = {"name": "Ops", "kind": "webhook", "least_severity": 1}
    fields["address"] = f"http://{receiver.host}/s3cret"
    add = reverse("channel-add", args=["shop"])
    client.force_login(project_admin)
    assert client.post(add, fields).status_code == 403
    client.force_login(superuser)
    assert client.post(add, fields | {"address": "nowhere"}).status_code == 422
    shown = client.post(add, fields).text
    assert "Ops already sends there" in client.post(add, fields | {"name": "Again"}).text
    channel = Channel.objects.get()
    assert channel.secret in shown

    client.force_login(project_admin)
    page = client.post(reverse("channel-test", args=[channel.pk]), follow=True).text
    assert "The test reached Ops" in page
    assert channel.secret not in page
    assert "s3cret" not in page
    client.post(reverse("channel-remove", args=[channel.pk]))
    assert not Channel.objects.exists()


def test_the_log_shows_the_last_error_to_admins(client, project, project_admin, reviewer, smtp):
    smtp.replies[reviewer.email] = "451 <b>Try later</b>"
    escalate(project)
    flush(project)
    log = reverse("project-alerts", args=["shop"])
    client.force_login(project_admin)
    page = client.get(log)
    assert "451 &lt;b&gt;Try later" in page.text
    assert [delivery.size for delivery in page.context["page"]] == [1, 1]
    client.force_login(reviewer)
    assert client.get(log).status_code == 403
