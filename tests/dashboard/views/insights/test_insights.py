import html
import re
from datetime import timedelta

from stalework.models import Bead, Change, Consultation, Escalation, Tally
from tests.conftest import NOW
from tests.support.inbox import idle_beads, stuck_goal

HOUR = timedelta(hours=1)


def chart_labels(client):
    text = client.get("/insights/").text
    return [html.unescape(label) for label in re.findall(r'role="img" aria-label="([^"]+)"', text)]


def test_without_history_each_chart_says_what_is_missing(client):
    assert chart_labels(client) == []
    assert "Nothing was decided" in client.get("/insights/").text


def test_stalled_items_are_drawn_by_kind_and_unpatrolled_days_stay_blank(
    client, project, other_project
):
    Tally.objects.create(project=project, day=NOW.date() - timedelta(days=3), beads=9, gaps=1)
    Tally.objects.create(project=project, day=NOW.date(), beads=4)
    Tally.objects.create(project=other_project, day=NOW.date(), beads=500)

    assert "Stale beads by day: 9 at first, 4 now, 9 at most" in chart_labels(client)
    name, chart = client.get("/insights/").context["stalled"][0]
    assert (name, [bar.text for bar in chart.bars]) == ("Stale gaps", ["27 Feb: 1", "2 Mar: 0"])


def test_work_in_progress_is_aged_against_finished_beads(client, project):
    Bead.objects.bulk_create(
        Bead(
            project=project,
            key=hours,
            status="closed",
            created_at=NOW - hours * HOUR,
            closed_at=NOW,
        )
        for hours in range(1, 21)
    )
    idle_beads(project, "old", created_at=NOW - 30 * HOUR)
    idle_beads(project, "started-late", created_at=NOW - 30 * HOUR, started_at=NOW - 3 * HOUR)

    assert (
        "Age of 2 beads in progress in shop: 1 past the 85th percentile of 17h."
        " The 50th percentile is 10h"
    ) in chart_labels(client)


def test_time_to_decision_is_the_median(client, project):
    idle_beads(project, "10", "18", "600", "undecided")
    for minutes in (10, 18, 600):
        opened_at = NOW - timedelta(minutes=minutes)
        Escalation.objects.filter(subject=minutes).update(opened_at=opened_at, decided_at=NOW)

    assert "Median time to decision by day; 18m over the whole period" in chart_labels(client)
    assert "<strong>18m</strong>" in client.get("/").text


def test_a_stall_counts_once_whether_it_escalated_or_was_recovered(client, project):
    both, _ = idle_beads(project, "a", "b", holder="AmberFox")
    [recovered] = idle_beads(project, "c", idle=timedelta())
    for bead, holder in ((both, "AmberFox"), (recovered, "TealOtter")):
        payload = {"seen_assignee": holder}
        Change.objects.create(
            project=project,
            kind="bead",
            bead=bead,
            automatic=True,
            state="applied",
            payload=payload,
        )

    assert "Stalls by agent: AmberFox 2, TealOtter 1" in chart_labels(client)


def test_only_advice_that_a_loop_followed_counts_towards_helping(client, project):
    goal = stuck_goal(project)
    for outcome in ("achieved", "closer", "farther", "pending", ""):
        Consultation.objects.create(project=project, goal=goal, state="answered", outcome=outcome)

    assert "<strong>2 of 3</strong>" in client.get("/insights/").text


def test_another_projects_insights_are_not_found(client, other_project):
    assert client.get("/insights/", {"project": "mobile"}).status_code == 404


def test_an_escalation_is_needless_if_it_ends_by_itself_within_an_hour(client, project):
    soon = {"resolved_at": NOW - 4 * HOUR}
    cases = {
        "moved": soon,
        "late": {"resolved_at": NOW - 3.9 * HOUR},
        "open": {},
        "decided": soon | {"decided_at": NOW - 4 * HOUR},
        "taken": soon,
        "gone": soon,
        "dead": soon | {"cause": "dead"},
        # None of these is counted at all.
        "young": {"opened_at": NOW - HOUR / 2},
        "old": soon | {"opened_at": NOW - timedelta(days=31)},
        "question": soon | {"cause": "waiting"},
        "backlog": {"bundle": "backlog"},
    }
    idle_beads(project, *cases)
    for key, values in cases.items():
        usual = {"opened_at": NOW - 5 * HOUR, "cause": "nobody", "bundle": ""}
        Escalation.objects.filter(subject=key).update(**usual | values)
    project.beads.filter(key="gone").update(gone_at=NOW - 4 * HOUR)
    taken = project.beads.get(key="taken")
    Change.objects.create(
        project=project, bead=taken, payload={}, state="applied", at=NOW - 4.5 * HOUR
    )

    assert (
        "Needless escalations by cause: Unassigned (1 of 6) 16%, Agent gone (1 of 1) 100%"
        in chart_labels(client)
    )
