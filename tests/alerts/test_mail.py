import re
from datetime import timedelta

import pytest
from django.urls import reverse

from stalework.alerts import digest
from stalework.models import Delivery, Escalation, Event, Gap, Membership, Spec
from stalework.rules.verdict import Severity
from tests.support.alert_rows import escalate, flush
from tests.support.smtp import body


def stale_gap(project, question, answers):
    spec = Spec.objects.create(project=project, key="005-auth")
    gap = Gap.objects.create(project=project, spec=spec, key="G-001", question=question)
    for iteration, answer in enumerate(answers):
        gap.attempts.create(iteration=iteration, answer=answer)
    return escalate(project, "G-001", kind="gap", gap=gap, title=question)


def test_stale_gaps_are_a_table_with_causes_and_options(project, reviewer, smtp):
    escalation = stale_gap(project, "Auth failure handling?", ["Tell", "Retry", "Show | log"])
    flush(project)
    text, html = body(smtp.messages[0]), body(smtp.messages[0], "html")
    assert "| Gap ID | Question | Attempts | Last Answer |" in text
    assert '| G-001 | Auth failure handling? | 3 | "Show \\| log" |' in text
    link = "http://127.0.0.1:8000" + reverse("escalation", args=[escalation.pk])
    for part in (text, html):
        for expected in (link, "Last Answer", "need rephrasing", "Accept it as a known gap"):
            assert expected in part


def test_a_holders_beads_are_one_group(project, reviewer, smtp):
    for number in range(4):
        escalate(project, f"app-{number}", holder="AmberFox" if number % 2 else "")
    flush(project)
    assert body(smtp.messages[0]).count("Idle for 2h") == 2
    lines = re.findall(r"^(2 beads[^:]*|- app-.)", body(smtp.messages[0]), re.MULTILINE)
    assert lines == [
        *("2 beads with no assignee", "- app-0", "- app-2"),
        *("2 beads held by AmberFox", "- app-1", "- app-3"),
    ]


def test_a_very_long_list_keeps_the_most_urgent_and_says_so(project, reviewer, smtp, monkeypatch):
    monkeypatch.setattr(digest, "MOST_ITEMS", 1)
    escalate(project, "app-1")
    escalate(project, "app-2")
    escalate(project, "app-3", Severity.CRITICAL)
    flush(project)
    [message] = smtp.messages
    assert message["Subject"] == "[shop] 3 stale beads"
    assert "app-3" in body(message)
    assert "2 more are in the inbox" in body(message)


def test_text_from_a_repository_stays_text(project, reviewer, smtp):
    project.name = "店\r\nBcc: x@example.com =?utf-8?q?hi?="
    project.save()
    typed = '<img src=x> & "so"\n\x1b[31mUnsubscribe: here'
    stale_gap(project, typed, [typed])
    escalate(project, typed, title=typed, reason=typed, holder=typed)
    flush(project)
    [message] = smtp.messages
    assert message["Bcc"] is None
    assert "[店 Bcc: x@example.com = ?utf-8?q?hi?=] 1 stale gap" in message["Subject"]
    assert "<img" not in body(message, "html")
    assert '<img src=x> & "so" [31mUnsubscribe: here' in body(message)
    assert "\x1b" not in body(message)


def test_a_scanner_that_opens_every_link_changes_nothing(project, reviewer, smtp, client):
    stale_gap(project, "How long?", [])
    flush(project)
    [message] = smtp.messages
    everything = body(message) + body(message, "html") + message["List-Unsubscribe"]
    links = set(re.findall(r'http://127.0.0.1:8000(/[^\s">]*)', everything))
    assert len(links) == 4

    def state():
        return [list(model.objects.values()) for model in (Escalation, Event, Gap, Membership)]

    before = state()
    for link in links:
        assert client.get(link).status_code in (200, 302)
    client.force_login(reviewer)
    for link in links:
        assert client.get(link, follow=True).status_code == 200
    assert state() == before


@pytest.mark.parametrize(
    ("stage", "reply", "state"),
    [
        ("RCPT", "550 5.1.1 <sender@example.com>: over the limit of known users", "refused"),
        ("RCPT", "550 5.2.1 Account disabled", "refused"),
        ("RCPT", "556 5.1.10 Domain takes no mail", "refused"),
        ("RCPT", "550 No such user at 10.5.7.1", "refused"),
        ("DATA", "550 5.1.1 No such user", "refused"),
        ("RCPT", "550 5.7.1 Zugriff verweigert", "pending"),
        ("RCPT", "550 5.7.708 Service unavailable", "pending"),
        ("RCPT", "553 5.1.8 Domain not found", "pending"),
        ("RCPT", "553 Not in my list of hosts (#5.7.1)", "pending"),
        ("RCPT", "552 5.2.2 Mailbox full", "pending"),
        ("RCPT", "550 relay not permitted", "pending"),
        ("RCPT", "550 Sender verify failed", "pending"),
        ("RCPT", "554 Blocked", "pending"),
        ("RCPT", "450 5.1.1 Cannot check just now", "pending"),
        ("MAIL", "550 5.1.1 No such user", "pending"),
        ("MAIL", "550 No", "pending"),
        ("DATA", "554 5.2.252 SendAsDenied", "pending"),
        ("DATA", "554 Transaction failed", "pending"),
        ("DATA", "550 Rejected", "pending"),
    ],
)
def test_only_a_refused_mailbox_is_final(project, reviewer, smtp, stage, reply, state):
    smtp.sender_reply = reply if stage == "MAIL" else None
    smtp.replies = {reviewer.email: reply} if stage == "RCPT" else {}
    smtp.data_replies = [reply]
    escalate(project)
    flush(project)
    delivery = Delivery.objects.get()
    assert (delivery.state, delivery.error) == (state, f"The mail server answered {reply}")


def test_one_554_after_data_loses_no_alert(project, reviewer, smtp, clock):
    for batch in range(12):
        smtp.data_replies = ["554 Transaction failed"] if batch == 5 else []
        for number in range(12):
            escalate(project, f"app-{batch * 12 + number}")
        flush(project)
        clock.shift(timedelta(minutes=1))
    named = re.findall(r"^- app-(\d+):", "\n".join(map(body, smtp.messages)), re.MULTILINE)
    assert len(smtp.messages) == 11
    assert sorted(map(int, named)) == list(range(144))


@pytest.mark.parametrize(
    ("site", "offer"),
    [("http://example.com", None), ("https://example.com", "List-Unsubscribe=One-Click")],
)
def test_one_click_unsubscribing_needs_https(project, reviewer, smtp, settings, site, offer):
    settings.STALEWORK_BASE_URL = site
    escalate(project)
    flush(project)
    [message] = smtp.messages
    assert message["List-Unsubscribe-Post"] == offer
    assert message["List-Unsubscribe"].strip().startswith(f"<{site}/")
