"""Loops that the patrol follows in their own files."""

import pytest
from django.urls import reverse
from django.utils import timezone

from stalework.models import Gap, Goal
from stalework.services.consultations.guidance import edit_guidance
from stalework.services.gaps.decisions import accept_as_known
from stalework.services.goals.decisions import defer_goal
from tests.support.goals import attempt
from tests.support.hooked import Hooked
from tests.support.loop_files import RALPH, prd, put, ralph, ralph_status, results, tasks
from tests.support.under_way import signed


@pytest.fixture
def loop(world):
    """Writes files after a while, patrols, and gives the causes that are in the inbox."""
    world.watch(write=True)

    def step(files=(), after="5m"):
        world.skip(after)
        for path, text in dict(files).items():
            put(world.root, path, text)
        world.patrol()
        return [each.cause for each in world.escalations()]

    return step


def goal():
    return Goal.objects.present().get()


def test_a_ralph_loop_is_advised_stopped_and_ends(world, loop, reviewer, client):
    file = world.root / RALPH
    assert loop({RALPH: ralph(1)}) == []
    assert loop({RALPH: ralph(40), "a.py": "1"}) == []
    assert loop({RALPH: ralph(43)}) == []
    assert loop({RALPH: ralph(44)}) == ["stuck"]
    assert goal().consultations.count() == 1

    edit_guidance(goal(), approach="Read the failure", **signed(reviewer))
    loop()
    assert "Read the failure" in file.read_text()
    loop({RALPH: ralph(45)})  # The hook had read the file before the advice came.
    loop()
    assert "Read the failure" in file.read_text()
    assert list(goal().iterations.values_list("value", flat=True)) == [0, 0, 3, 4, 5]

    client.force_login(reviewer)
    page = client.get(reverse("goal", args=[goal().pk])).text
    assert "action=stop" in page
    assert 'class="chart"' in page
    put(world.root, RALPH, file.read_text().replace("iteration: 45", "iteration: 50"))
    stop = {"action": "stop", "version": goal().version}
    assert client.post(reverse("goal-decide", args=[goal().pk]), stop).status_code == 302
    loop()
    assert "max_iterations: 1\n" in file.read_text()
    assert loop() == []

    file.unlink()
    assert loop() == []
    assert not Goal.objects.present().exists()


def test_a_decision_that_stalework_writes_is_not_the_loops_progress(world, loop, reviewer):
    spec = "specs/001-cart/spec.md"
    loop({RALPH: ralph(1), spec: "# Cart\n\nHold it for [NEEDS CLARIFICATION: how long?]\n"})
    accept_as_known(Gap.objects.all(), reason="Later", decision="A day", **signed(reviewer))
    loop()
    assert "KNOWN GAP" in (world.root / spec).read_text()
    assert loop({RALPH: ralph(5)}) == ["stuck"]
    assert loop({RALPH: ralph(9), spec: "# Cart\n"}) == []


def test_a_new_run_starts_afresh_and_an_earlier_one_keeps_its_decision(world, loop, reviewer):
    loop({"prd.json": prd("xxx."), "progress.txt": "Log\n"})
    edit_guidance(goal(), approach="Split the story", **signed(reviewer))
    assert loop(after="2h") == ["quiet"]
    first = defer_goal(goal(), note="Later", **signed(reviewer))

    assert loop({"prd.json": prd("x..", "ralph/search")}) == []
    assert (goal().iteration, goal().guidance, goal().status) == (1, None, "in_progress")
    loop()
    assert "Split the story" not in (world.root / "progress.txt").read_text()

    loop({"prd.json": prd("xxx.")})
    assert (goal().pk, goal().key, goal().status) == (first.pk, "prd.json", "deferred")


def test_a_list_is_quiet_after_three_of_its_intervals(loop):
    for passes in ("x...", "xx..", "xxx."):
        assert loop({"prd.json": prd(passes)}, "40m") == []
    assert loop(after="119m") == []
    assert loop(after="2m") == ["quiet"]
    assert not goal().consultations.exists()
    assert loop({"progress.txt": "Started again"}) == []
    assert loop({"prd.json": prd("xxxx")}, "9h") == []


def test_a_list_whose_loop_works_on_and_finishes_nothing_is_stuck(loop):
    loop({"prd.json": prd("x.")})
    found = [loop({"progress.txt": f"Try {n}"}, "25m") for n in range(4)]
    assert found == [[], [], ["stuck"], ["stuck"]]
    assert goal().consultations.count() == 1


def test_ticks_are_the_progress_of_the_ralph_folder(world, loop):
    def at(count, ticks):
        files = {".ralph/status.json": ralph_status(count), ".ralph/fix_plan.md": tasks(ticks)}
        return loop(files, "1m")

    assert [at(1, "..."), at(4, "x.."), at(7, "x.."), at(8, "x..")] == [[], [], [], ["stuck"]]
    assert at(1, "x..") == []


def test_what_was_dormant_is_backlog_and_a_log_that_was_watched_stays_escalated(world, loop):
    put(world.root, "specs/a/tasks.md", tasks("x."), "30d")
    put(world.root, "old/results.tsv", results((1, "keep"), discards=20), "30d")
    assert loop({"results.tsv": results((1, "keep"))}) == ["idle"]
    assert loop(after="2h") == ["idle", "quiet"]
    assert loop({"results.tsv": results((1, "keep"), discards=1)}) == ["idle"]
    assert loop(after="9d") == ["idle", "quiet"]
    assert [each.in_backlog for each in world.escalations()] == [True, False]


@pytest.mark.parametrize("length", [0, -5])
def test_a_broken_list_holds_its_goal(loop, length):
    loop({"prd.json": prd("x."), "progress.txt": "Log"})
    assert loop(after="2h") == ["quiet"]
    assert loop({"prd.json": prd("x.")[:length]}) == ["quiet", "unreadable"]


def test_advice_with_no_assured_place_goes_to_the_connected_run(world, loop, reviewer, client):
    client.force_login(reviewer)
    loop({"results.tsv": results((1, "keep"))})
    edit_guidance(goal(), approach="Go wider", **signed(reviewer))
    loop()
    assert goal().guidance_read_iteration is None
    assert "Add a step to program.md" in client.get(reverse("goal", args=[goal().pk])).text

    hooked = Hooked(world, folder=goal().folder)
    loop({"results.tsv": results((1, "keep"), discards=1)}, "1s")
    edit_guidance(goal(), approach="Go deeper", **signed(reviewer))
    assert ["Go deeper" in each.text for each in hooked.collect()] == [True]

    world.skip("2h")
    hooked.work()
    assert loop(after="1s") == []


def test_a_reported_goal_falls_quiet_unless_its_loop_has_ended(world, loop):
    for value in (9, 7, 5):
        world.skip("30m")
        attempt(world.project, value)
        attempt(world.project, value, key="ended")
    Goal.objects.filter(key="ended").update(running_at=None)
    assert loop(after="89m") == []
    assert loop(after="2m") == ["quiet"]
    assert world.escalations()[0].stalled_since < timezone.now()
    attempt(world.project, 3)
    assert loop() == []


def test_the_projects_page_says_what_was_found_and_what_was_looked_for(
    world, loop, reviewer, client
):
    loop({"scripts/ralph/prd.json": prd("x.")})
    client.force_login(reviewer)
    page = client.get(reverse("project", args=[world.project.slug])).text
    found, sought = page.split('id="sought"')
    assert "scripts/ralph/prd.json" in found
    assert "Story lists" not in sought
    assert RALPH in sought
