import pytest
from django.urls import reverse

from stalework.models import Delivery, Membership
from stalework.queries.alerts import mail_health
from stalework.services import alerts
from tests.conftest import NOW
from tests.support.alert_rows import escalate, flush
from tests.support.smtp import body, smtp  # noqa: F401

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def server(smtp):  # noqa: F811
    return smtp


@pytest.fixture
def refused(project, reviewer, project_admin, server, client):
    """Two messages that reached nobody, since the admin does not follow the project."""
    Membership.objects.filter(user=project_admin).update(alerts=False)
    client.force_login(project_admin)
    server.replies[reviewer.email] = "550 5.1.1 No such user"
    for subject in ("app-1", "app-2"):
        escalate(project, subject)
        flush(project)
    assert mail_health([project]).text == "An alert was refused"
    return list(Delivery.objects.order_by("pk"))


def press(client, button, delivery):
    address = reverse(button, args=[delivery.pk])
    response = client.post(address, follow=True)
    assert response.redirect_chain == [(reverse("project-alerts", args=["shop"]), 302)]
    return response.text


def test_what_was_refused_is_sent_again_once(project, refused, server, client):
    log = client.get(reverse("project-alerts", args=["shop"])).text
    for button in ("delivery-send-again", "delivery-dismiss"):
        assert reverse(button, args=[refused[1].pk]) in log
    server.replies.clear()
    assert "Queued 2 refused messages" in press(client, "delivery-send-again", refused[1])
    for _ in range(2):
        flush(project)
        assert "That is dealt with" in press(client, "delivery-send-again", refused[1])
    [message] = server.messages
    assert "app-1" in body(message)
    assert "app-2" in body(message)
    assert mail_health([project]).text == "All alerts delivered"
    assert project.events.filter(action="alerts sent again").count() == 1


def test_a_second_refusal_shows_again(project, refused, client):
    press(client, "delivery-send-again", refused[1])
    flush(project)
    assert mail_health([project]).text == "An alert was refused"


def test_dismissing_clears_the_warning_but_not_for_a_later_refusal(
    project, project_admin, refused, client
):
    press(client, "delivery-dismiss", refused[0])
    assert not mail_health([project]).ok
    log = press(client, "delivery-dismiss", refused[1])
    press(client, "delivery-dismiss", refused[1])
    flush(project)
    assert mail_health([project]).ok
    assert log.count(f"Dismissed by {project_admin}. The mail server answered 550") == 2
    assert [each.state for each in Delivery.objects.all()] == ["dropped", "dropped"]


def test_a_channels_refusal_can_be_sent_again(project, project_admin, client):
    channel = alerts.add_channel(
        project, kind="webhook", name="Ops", address="http://127.0.0.1/", least_severity=1,
        by="root", now=NOW,
    )  # fmt: skip
    delivery = project.deliveries.create(channel=channel, state="refused", tries=1)
    client.force_login(project_admin)
    press(client, "delivery-send-again", delivery)
    delivery.refresh_from_db()
    assert (delivery.state, delivery.due_at) == ("pending", NOW)
