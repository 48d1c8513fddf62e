import re

from django.urls import reverse

from stalework.alerts import digest
from stalework.models import Escalation, Event, Gap, Membership, Spec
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
