import re
from datetime import timedelta

import pytest

from stalework.alerts import outbox
from stalework.connect import wire
from stalework.services.patrol import patrol
from tests.support.bead_pages import queries_for, report
from tests.support.run_pages import start, tell, watcher_of

pytestmark = pytest.mark.usefixtures("clock")

STUCK = {
    "Needs permission": (wire.AskedPermission, {"text": "rm -r build", "request": "r1"}),
    "Waiting on you": (wire.TurnEnded, {"message": "Which port?", "asks": True}),
    "Dead": (wire.Died, {}),
    "Idle with a bead": (wire.TurnEnded, {}),
}


def board(client, query=""):
    found = client.get(f"/agents/{query}").context["board"]
    return [[each.wording.tag for each in part] for part in (found.current, found.ended)]


def test_those_that_need_a_person_come_first_and_the_ended_fold_away(lead, project):
    watcher = watcher_of(project)
    tell(start(watcher, "ready")[0], wire.TurnEnded)
    tell(start(watcher, "over")[0], wire.Exited)
    start(watcher, "busy")
    for number, (kind, fields) in enumerate(reversed(STUCK.values())):
        tell(start(watcher, f"stuck-{number}", bead=f"app-{number}")[0], kind, **fields)

    assert board(lead) == [[*STUCK, "Working", "Ready"], ["Exited"]]


def test_a_row_names_the_work_and_the_current_step(lead, project, clock):
    session, run = start(watcher_of(project), "fix-cart", bead="app-1", program="codex")
    tell(session, wire.ToolBegan, tool="Bash", line="make <test>")
    clock.shift(timedelta(seconds=12))

    [row] = re.findall(rf'(?s)<tr id="run-{run.pk}".*?</tr>', lead.get("/agents/").text)

    for shown in ("Codex", project.name, "app-1", "fix-cart", "Working", "make &lt;test&gt;"):
        assert shown in row
    assert re.search(r"running for <time[^>]*>12s<", row)


def test_a_silent_machines_runs_are_unknown_and_say_why(lead, project, clock):
    tell(start(watcher_of(project, "laptop"))[0], wire.AskedQuestion, text="Which port?")
    lapses_at = lead.get("/agents/").context["board"].lapses_at
    clock.move_to(lapses_at + timedelta(seconds=1))

    assert board(lead) == board(lead, "?state=unknown") == [["Unknown"], []]
    assert board(lead, "?state=waiting") == [[], []]
    assert "laptop is out of touch" in lead.get("/agents/").text


@pytest.mark.parametrize(
    "query", ["program=gemini", "state=ready", "q=docs", "q=gemini-builder+docs"]
)
def test_filters_narrow_the_board(lead, project, query):
    watcher = watcher_of(project)
    start(watcher, "cart", bead="app-1")
    tell(start(watcher, "docs", program="gemini")[0], wire.TurnEnded)

    assert board(lead, f"?{query}") == [["Ready"], []]
    assert board(lead, "?q=app-1") == [["Working"], []]


def test_another_projects_runs_are_not_shown(lead, other_project):
    start(watcher_of(other_project))
    assert board(lead) == board(lead, f"?project={other_project.slug}") == [[], []]


def test_an_empty_board_gives_the_command_and_keeps_those_that_send_heartbeats(lead, project):
    report(project, "PinkHill")
    assert "stalework connect</pre>" in lead.get("/agents/").text
    start(watcher_of(project))
    page = lead.get("/agents/")
    assert "stalework connect</pre>" not in page.text
    assert [agent.name for agent, *_ in page.context["rows"]] == ["PinkHill"]


@pytest.mark.parametrize("address", ["/agents/", "/beads/", "/"])
def test_more_runs_take_no_more_queries(lead, project, clock, address):
    def add(numbers):
        for number in numbers:
            watcher = watcher_of(project, f"machine-{number}")
            tell(start(watcher, f"a{number}", bead=f"app-{number}")[0], wire.Died)
            tell(start(watcher, f"b{number}")[0], wire.Exited)
        clock.shift(timedelta(minutes=3))
        patrol(project, now=watcher.stage.now)

    add(range(4))  # Enough for an incident, whose row has queries of its own.
    few = queries_for(lead, address)
    add(range(4, 8))
    assert queries_for(lead, address) == few


@pytest.mark.parametrize("tag", STUCK)
def test_every_page_and_the_email_use_the_same_words(lead, project, clock, mailoutbox, tag):
    project.settings = {"patrol.max_reassignments": 0}
    project.save()
    watcher = watcher_of(project)
    kind, fields = STUCK[tag]
    tell(start(watcher, bead="app-1")[0], kind, **fields)
    for _ in range(2):
        clock.shift(timedelta(minutes=40))
        watcher.report()
        patrol(project, now=watcher.stage.now)
    outbox.deliver(now=watcher.stage.now + timedelta(minutes=10))

    for address in ("/agents/", "/beads/", "/", f"/beads/{project.beads.get().pk}/"):
        assert f">{tag}</span>" in lead.get(address).text, address
    assert tag in mailoutbox[-1].body
    assert tag in mailoutbox[-1].alternatives[0].content
