"""Incidents and the backlog, from the patrol to the page, the mail and the API."""

from datetime import timedelta

from django.utils import timezone

from stalework.models import Alert, Escalation
from stalework.services.escalations import decisions
from tests.support.api_client import api_client
from tests.support.bead_pages import HTMX, submit
from tests.support.hooked import holding, live
from tests.support.inbox import stale_gap
from tests.support.work import ago, bead


def rows(client, url="/", **query):
    return list(client.get(url, query).context["page"])


def hit_a_limit(world, **report):
    """Ten agents with 33 beads, of which the first two agents' six have unpushed work."""
    held = [bead(f"app-{n}", "31m", f"agent{min(n // 3, 9)}") for n in range(33)]
    world.enter(*held)
    for n in range(10):
        world.beat(f"agent{n}", note=f"usage limit, resets in {n}m", unpushed=n < 2, **report)
    world.patrol()


def test_an_incident_is_one_row_and_its_safe_beads_are_recovered_at_once(client, world, mailoutbox):
    hit_a_limit(world, state="exited")

    [row] = rows(client)
    assert (row.title, row.row.size) == ("10 agents exited together", 33)
    assert row.why == "Common cause: usage limit, resets in 0m"
    assert row.offer.label == "Recover the 27 that are safe"
    assert world.project.counts["inbox"] == 1
    [mail] = mailoutbox
    assert mail.subject == "[shop] 10 agents exited together: 33 stale beads"
    assert (mail.body.count("usage limit"), mail.body.count("- app-")) == (1, 33)
    link = next(line for line in mail.body.splitlines() if "/group/" in line)
    assert "Recover the 27 that are safe" in client.get(link).text

    confirmation = client.get(row.offer.url, headers=HTMX)
    world.beat("agent2")
    assert "Accepted 24 proposals" in submit(client, confirmation).text
    kept = world.project.beads.exclude(assignee="").values_list("assignee", flat=True)
    assert sorted(kept) == 3 * ["agent0"] + 3 * ["agent1"] + 3 * ["agent2"]
    world.patrol()
    assert [each.title for each in rows(client)][:2] == [
        "3 beads held by agent0",
        "3 beads held by agent1",
    ]


def test_a_question_leaves_its_incident_for_a_row_of_its_own(client, world):
    hit_a_limit(world, state="exited")
    world.beat("agent5", state="waiting", bead="app-15", note="Which account?")
    assert Escalation.objects.get(subject="app-15").bundle == ""
    assert "Which account?" in client.get("/").text


def test_the_beads_of_agents_that_paused_together_are_one_line_and_no_escalation(client, world):
    hit_a_limit(world, state="paused", until=timezone.now() + timedelta(hours=3))

    page = client.get("/")

    assert (page.context["unescalated"], world.escalations()) == ([], [])
    [(_, incident, url)] = page.context["unescalated_incidents"]
    assert (incident.title, incident.unescalated) == ("10 agents paused together", 33)
    assert "All clear" not in page.text
    assert "Recover" not in client.get(url).text


def test_runs_that_stay_paused_together_are_told_to_go_on_at_once(client, world):
    world.configure(patrol__max_pause="4m")
    runs = [holding(world, f"r{n}", f"app-{n}", can_wake=True) for n in range(3)]
    for each in runs:
        each.become("paused", error="rate_limit")
    live(world, "5m", *runs)

    [row] = rows(client)
    assert (row.title, row.why, row.offer) == (
        "3 agents paused together",
        "Common cause: rate limit",
        None,
    )
    client.post(f"/projects/shop/incidents/{row.incident.key}/wake/")
    assert [len(each.collect()) for each in runs] == [1, 1, 1]


def test_a_backlog_is_one_row_and_one_mail_with_no_reminders(client, world, mailoutbox):
    world.enter(*(bead(f"old-{n}", "8d", f"agent{n % 2}", priority=n) for n in range(5)))
    stale_gap(world.project, phase="marker", first_seen_at=ago("9d"))
    world.patrol()
    world.live("2d", every="12h")

    assert [each.subject for each in mailoutbox] == ["[shop] Backlog: 1 stale gap, 5 stale beads"]
    assert "/backlog/?project=shop" in mailoutbox[0].body
    listed = api_client(world.project).get("escalations/", state="open").json()["results"]
    assert [each["backlog"] for each in listed] == 6 * [True]
    world.enter(bead("new", "6d", "agent0", priority=4))
    world.patrol()
    new, backlog = rows(client)
    assert (new.row.subjects, backlog.title) == (["new"], "A backlog of 6 items")
    assert len(rows(client, backlog.url)) == 6
    assert [each.row.subjects for each in rows(client, q="old-3")] == [["old-3"]]

    client.post("/escalations/act/", {"action": "snooze", "group": backlog.group})
    assert Escalation.objects.open().get().subject == "new"


def test_the_clean_up_is_sorted_by_proposal_and_accepts_a_section(client, world):
    world.enter(*(bead(key, "8d", key) for key in ("think", "free-1", "free-2")))
    world.beat("free-1", state="exited"), world.beat("free-2", state="exited")
    world.configure(patrol__actions=[])
    world.patrol()

    page = client.get("/backlog/")

    release, rest = page.context["sections"]
    assert [(each["suggestion"], each["size"]) for each in (release, rest)] == [
        ("release", 2),
        ("", 1),
    ]
    submit(client, client.get(release["url"], headers=HTMX))
    assert [each.subject for each in world.escalations()] == ["think"]


def test_what_stalls_under_watch_is_no_backlog_however_long_it_takes(world):
    stale_gap(world.project, phase="marker")
    world.skip("9d")
    world.patrol()
    assert [each.bundle for each in world.escalations()] == [""]


def test_a_question_takes_a_bead_out_of_the_backlog_and_is_mailed(world, reviewer, mailoutbox):
    world.enter(bead("a", "8d"), bead("b", "8d", ""))
    world.patrol()
    world.beat(state="waiting", note="May I?")
    world.patrol()
    assert [each.bundle for each in world.escalations()] == ["", "backlog"]
    assert "May I?" in mailoutbox[1].body


def test_an_assignment_in_the_backlog_is_told_by_itself(world, reviewer, mailoutbox):
    world.enter(bead("a", "8d"), bead("b", "8d"))
    world.patrol()
    decisions.assign(world.escalations(), to=reviewer, by="lead", now=timezone.now())
    world.patrol()
    assert mailoutbox[1].subject == "[shop] Assigned to you: 2 stale beads"


def test_escalations_from_before_there_was_a_backlog_stay_as_they_are(client, world):
    world.enter(bead("a", "8d", ""), bead("b", "8d", ""))
    world.patrol()
    Escalation.objects.update(bundle="")
    world.project.beads.update(due_at=timezone.now())
    world.patrol()
    assert (len(rows(client)), Alert.objects.count()) == (2, 2)
