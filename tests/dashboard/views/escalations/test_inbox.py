from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from stalework.models import Escalation
from stalework.services.escalations import decisions
from tests.support.inbox import idle_beads, stale_gap, stuck_goal


def rows(client, **query):
    response = client.get("/", query)
    assert response.status_code == 200
    return [shown.row.subjects for shown in response.context["page"]]


def test_rows_are_ranked_by_severity_then_work_held_up_then_age(client, project):
    idle_beads(project, "minor", priority=4, idle=timedelta(days=9))
    idle_beads(project, "young")
    idle_beads(project, "old", idle=timedelta(hours=5))
    idle_beads(project, "blocker", holds_up=3)
    idle_beads(project, "a", "b", holder="AmberFox", holds_up=2)
    stale_gap(project, priority="critical")

    assert rows(client) == [["G-004"], ["a", "b"], ["blocker"], ["old"], ["young"], ["minor"]]
    assert rows(client, sort="age")[:2] == [["minor"], ["old"]]
    assert rows(client, sort="-rank")[0] == ["minor"]
    assert rows(client, sort="item")[:2] == [["a", "b"], ["G-004"]]


def test_one_holders_beads_are_one_row_that_names_the_most_urgent(client, project):
    idle_beads(project, "a", "b", "c", "d", holder="AmberFox")
    idle_beads(project, "urgent", holder="AmberFox", priority=0)

    response = client.get("/")

    assert "5 beads held by AmberFox" in response.text
    assert "<code>urgent, a, b</code> and 2 more" in response.text
    [shown] = response.context["page"]
    panel = client.get(shown.url, headers={"HX-Request": "true"})
    assert [each.subject for each in panel.context["page"]] == ["urgent", "a", "b", "c", "d"]
    assert "<html" not in panel.text


def test_a_row_says_why_without_repeating_how_long(client, project):
    stale_gap(project, "G-001", priority="critical")
    answered = stale_gap(project, "G-002", why_open="needs a number")
    answered.attempts.create(answer="A few times")
    stuck_goal(project)
    idle_beads(project, "shop-1")

    assert {shown.row.lead.subject: shown.why for shown in client.get("/").context["page"]} == {
        "G-001": "Never answered",
        "G-002": "1 answer; needs a number",
        "P3-queries": "31 → 9 → 9 → 9, target 0",
        "shop-1": "Nobody holds it",
    }


def test_a_stalled_bead_has_the_same_tag_on_every_page(client, project):
    [bead] = idle_beads(project, "shop-1", holder="AmberFox")

    for url in ("/", "/beads/", f"/beads/{bead.pk}/"):
        assert ">No word from agent</span>" in client.get(url).text, url


def test_the_same_name_in_two_projects_is_two_groups(client, project, other_project, superuser):
    idle_beads(project, "a", "b", holder="AmberFox")
    idle_beads(other_project, "c", "d", holder="AmberFox")

    assert rows(client) == [["a", "b"]]
    client.force_login(superuser)
    assert rows(client) == [["a", "b"], ["c", "d"]]
    assert rows(client, project="mobile") == [["c", "d"]]


def test_a_stale_bead_is_shown_with_its_reason_before_it_escalates(client, project):
    idle_beads(project, "early", holder="AmberFox", idle=timedelta(minutes=45))
    idle_beads(project, "late")
    idle_beads(project, "fresh", idle=timedelta(minutes=5))

    response = client.get("/")

    assert [bead.key for bead in response.context["unescalated"]] == ["early"]
    assert "No activity for more than 30m" in response.text
    assert not client.get("/", {"q": "late"}).context["unescalated"]


def test_filters_come_from_the_url(client, project, reviewer):
    stale_gap(project, priority="critical")
    stuck_goal(project)
    idle_beads(project, "a", "b", "seen", holder="AmberFox")
    by, now = reviewer, timezone.now()
    decisions.acknowledge(Escalation.objects.filter(subject="seen"), by=by, now=now)
    decisions.assign(Escalation.objects.filter(subject="b"), to=reviewer, by=by, now=now)

    assert rows(client, kind="goal") == [["P3-queries"]]
    assert rows(client, severity="critical") == [["G-004"]]
    assert rows(client, q="CARD declined") == [["G-004"]]
    assert rows(client, q="amberfox") == rows(client, kind="bead", state="") == [["a", "b"]]
    assert rows(client, mine="on") == [["b"]]
    assert rows(client, state="acknowledged") == [["seen"]]
    assert rows(client, state="unresolved", kind="bead") == [["a", "b"], ["seen"]]


@pytest.mark.parametrize("query", [{"state": "asleep"}, {"project": "mobile"}, {"q": "a\0b"}])
def test_a_bad_filter_is_named_and_never_reads_as_all_clear(client, project, other_project, query):
    idle_beads(project, "a")

    response = client.get("/", query)

    assert response.context["filter"].errors.keys() == query.keys()
    assert "Nothing matches" in response.text


@pytest.mark.parametrize("query", [{"page": "x"}, {"page": "-1"}, {"sort": "password"}])
def test_a_bad_page_or_order_gives_the_usual_list(client, project, query):
    idle_beads(project, "a")
    assert rows(client, **query) == [["a"]]


def test_paging_shows_every_row_once(client, project):
    idle_beads(project, *(f"alone-{number}" for number in range(45)))
    idle_beads(project, "a", "b", holder="AmberFox")

    found = rows(client) + rows(client, page=2)

    assert len(found) == len({tuple(row) for row in found}) == 46


def test_the_first_page_is_small_and_its_queries_do_not_grow(client, project):
    def fill(names):
        for name in names:
            stale_gap(project, f"G-{name}", "Why? " * 200)
            stuck_goal(project, f"P-{name}")
            idle_beads(project, f"{name}.1", f"{name}.2", holder=f"agent-{name}")
            idle_beads(project, f"{name}.3", idle=timedelta(minutes=40), title="Long " * 200)
        with CaptureQueriesContext(connection) as queries:
            return len(client.get("/").content), len(queries)

    _, few = fill(range(1))
    size, many = fill(range(1, 30))

    assert few == many <= 20
    assert size < 100_000


def test_a_link_from_an_email_opens_the_items_panel_and_changes_nothing(client, project):
    gap = stale_gap(project)
    escalation = Escalation.objects.get()

    response = client.get(reverse("escalation", args=[escalation.pk]))

    assert f'hx-get="{reverse("gap", args=[gap.pk])}"' in response.text
    assert Escalation.objects.get().version == escalation.version


def test_a_link_to_a_resolved_escalation_says_how_it_ended(client, project):
    [bead] = idle_beads(project, "a")
    Escalation.objects.update(state="resolved", resolved_at=timezone.now(), resolution="Closed")
    url = reverse("escalation", args=[Escalation.objects.get().pk])
    bead.delete()

    response = client.get(url, {"state": "resolved"})

    assert "was resolved" in response.text
    assert "The bead has been deleted." in response.text


def test_another_projects_escalation_is_not_found(client, other_project):
    stale_gap(other_project)

    response = client.get(reverse("escalation", args=[Escalation.objects.get().pk]))

    assert response.status_code == 404
    assert "Go to the inbox" in response.text
    assert "declined" not in response.text


def test_markup_in_titles_and_names_stays_text(client, project):
    idle_beads(project, "<i>a", "<i>b", holder="<i>Fox")
    stale_gap(project, question="<i>Why?")

    response = client.get("/")

    assert "<i>" not in response.text
    assert "&lt;i&gt;Why?" in response.text
