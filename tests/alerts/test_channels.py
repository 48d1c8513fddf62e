import base64
import hashlib
import hmac
import json
import sys
from datetime import timedelta

import pytest
from apprise.plugins.custom_json import NotifyJSON

from stalework.models import Delivery
from stalework.queries.alerts import mail_health
from stalework.rules.verdict import Severity
from stalework.services import alerts
from stalework.services.refusals import RefusedError
from tests.conftest import NOW, join
from tests.support.alert_rows import escalate, flush

pytestmark = pytest.mark.usefixtures("clock")


def add(project, kind, address):
    return alerts.add_channel(
        project, kind=kind, name="Ops", address=address, least_severity=1, by="root", now=NOW
    )


def test_a_webhook_gets_signed_json(project, receiver):
    channel = add(project, "webhook", f"http://{receiver.host}/hook")
    escalate(project, "app-1", holder="AmberFox")
    escalate(project, "app-2", Severity.LOW)
    flush(project)
    [(headers, content)] = receiver.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + content
    expected = hmac.new(base64.b64decode(channel.secret[6:]), signed, hashlib.sha256).digest()
    assert headers["webhook-signature"] == "v1," + base64.b64encode(expected).decode()
    payload = json.loads(content)
    assert (payload["type"], payload["project"]) == ("alerts", "shop")
    assert [(each["subject"], each["holder"]) for each in payload["items"]] == [
        ("app-1", "AmberFox")
    ]


def test_a_channel_having_had_it_does_not_count_as_the_email(project, receiver, mailoutbox):
    add(project, "webhook", f"http://{receiver.host}/hook")
    escalate(project)
    flush(project)
    join(project, "admin")
    flush(project)
    assert (len(receiver.requests), len(mailoutbox)) == (1, 1)


@pytest.mark.parametrize(
    ("kind", "scheme", "status", "state"),
    [
        ("webhook", "http", 500, "pending"),
        ("webhook", "http", 307, "pending"),
        ("webhook", "http", 410, "refused"),
        ("chat", "json", 500, "pending"),
        ("chat", "json", 307, "pending"),
    ],
)
def test_a_failing_channel_is_logged_without_its_address_and_holds_up_no_email(
    project, reviewer, receiver, mailoutbox, caplog, kind, scheme, status, state
):
    receiver.status = status
    channel = add(project, kind, f"{scheme}://{receiver.host}/s3cret")
    escalate(project)
    flush(project)
    delivery = channel.delivery_set.get()
    assert delivery.state == state
    assert f"answered {status}" in delivery.error
    assert "s3cret" not in delivery.error + caplog.text
    assert (len(receiver.requests), len(mailoutbox)) == (1, 1)


def test_a_repeated_request_keeps_its_id(project, receiver, clock):
    add(project, "webhook", f"http://{receiver.host}/hook")
    receiver.status = 503
    escalate(project)
    flush(project)
    receiver.status = 204
    clock.shift(timedelta(seconds=30))
    assert flush() == 1
    first, second = (headers["webhook-id"] for headers, _ in receiver.requests)
    assert first == second


def test_chat_is_short_and_cannot_mention_anyone(project, receiver):
    add(project, "chat", f"json://{receiver.host}/room")
    escalate(project, "G1", kind="goal", title="@everyone <!channel> [here](there)")
    for number in range(60):
        escalate(project, f"app-{number}", holder=f"Agent{number // 2}")
    flush(project)
    [(_, content)] = receiver.requests
    text = json.loads(content)["message"]
    assert "everyone" in text
    assert not set("@<[") & set(text)
    assert "2 beads held by Agent0" in text
    assert "More in the inbox" in text
    assert len(text) < 1800


@pytest.mark.parametrize("markup", ["text", "markdown", "html"])
@pytest.mark.parametrize(("limit", "title_limit"), [(160, 0), (1000, 250), (1024, 40), (2000, 0)])
def test_chat_fits_the_services_limit_with_its_title_and_link(
    project, receiver, monkeypatch, markup, limit, title_limit
):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", limit)
    monkeypatch.setattr(NotifyJSON, "title_maxlen", title_limit)
    project.name = "R&D_shop " * 10
    project.save()
    add(project, "chat", f"json://{receiver.host}/room?format={markup}")
    for number in range(40):
        escalate(project, f"G{number}", kind="goal", title="a_b & *c* " * 3)
    flush(project)
    [(_, content)] = receiver.requests
    sent = json.loads(content)
    assert limit / 2 < len(sent["title"] + sent["message"]) <= limit
    assert len(sent["title"]) <= title_limit
    assert "127.0.0.1:8000" in sent["message"].replace("\\", "")[-60:]


@pytest.mark.parametrize(
    ("kind", "address"), [("webhook", "example"), ("webhook", "https://"), ("chat", "nonsense://x")]
)
def test_an_address_that_cannot_work_is_refused(project, kind, address):
    with pytest.raises(RefusedError) as refusal:
        add(project, kind, address)
    assert refusal.value.field == "address"


def test_chat_without_apprise_says_what_to_install(project, receiver, monkeypatch):
    add(project, "chat", f"json://{receiver.host}/room")
    monkeypatch.setitem(sys.modules, "apprise", None)
    escalate(project)
    flush(project)
    assert "stalework[chat]" in Delivery.objects.get(state="pending").error


def test_a_failing_channel_shows_where_there_is_no_mail_server(project, receiver, settings):
    settings.STALEWORK_EMAIL_CONFIGURED = False
    add(project, "webhook", f"http://{receiver.host}/hook")
    receiver.status = 503
    escalate(project)
    flush(project)
    assert mail_health([project]).text == "No mail server is set up, and a channel is failing"
