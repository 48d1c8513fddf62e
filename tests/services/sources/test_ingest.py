"""What is stored from files that are partly broken, out of date, or begun again."""

import shutil

import pytest
from django.utils import timezone
from msgspec.structs import replace

from stalework.models import Gap
from stalework.repository.read import read_repository
from stalework.repository.snapshot import Checkout as GitState
from stalework.services.changes.decisions import retry_change
from stalework.services.sources import sync
from tests.support.bd import write_export
from tests.support.checkout import (
    GOAL,
    GOAL_PATH,
    INDEX,
    INDEX_PATH,
    PROGRESS_PATH,
    SPEC,
    SPEC_PATH,
    Checkout,
)
from tests.support.gaps import accept, answer, gap, signed
from tests.support.work import ago, bead


def index(active="1h"):
    return INDEX.replace("2026-01-15T10:30:00Z", ago(active).isoformat())


@pytest.fixture
def checkout(world):
    return Checkout(world.root, spec=SPEC, index=index())


def push(world, branch="main"):
    git = GitState(branch=branch, default_branch="main", commit="c", committed_at=ago("1h"))
    snapshot = replace(read_repository(world.root), checkout=git)
    sync.receive_snapshot(world.project, snapshot, now=timezone.now(), watch=False, write=False)


def progress(count, **first):
    steps = [{"number": number + 1, "result": "failed"} for number in range(count)]
    return {"goalId": "lint", "iterations": [steps[0] | first, *steps[1:]]}


def test_a_goal_with_one_bad_value_goes_on_and_is_found_stuck(world, checkout):
    world.watch()
    for count in (2, 4):
        checkout.put(PROGRESS_PATH, progress(count, timestamp="yesterday"))
        world.patrol()
    goal = world.project.goals.get()
    assert (goal.iteration, goal.level) == (4, "stale")


@pytest.mark.parametrize("broken", [GOAL_PATH, PROGRESS_PATH])
def test_half_a_goal_does_not_replace_the_whole(world, checkout, broken):
    world.watch()
    checkout.put(GOAL_PATH, GOAL)
    checkout.put(PROGRESS_PATH, progress(2))
    world.patrol()
    whole = world.project.goals.values("digest", "gone_at").get()
    checkout.put(broken, "{")
    world.patrol()
    assert world.project.goals.values("digest", "gone_at").get() == whole


def test_a_broken_file_keeps_its_own_item_but_not_a_deleted_one(world, checkout):
    world.watch()
    for name in ("broken", "deleted"):
        checkout.put(f"specs/{name}/spec.md", SPEC)
        checkout.put(f"docs/acis/goals/{name}.json", GOAL | {"id": name})
    checkout.put(GOAL_PATH, GOAL)
    world.patrol()
    checkout.put("specs/broken/spec.md", "")
    checkout.put("docs/acis/goals/broken.json", "{")
    shutil.rmtree(world.root / "specs/deleted")
    (world.root / "docs/acis/goals/deleted.json").unlink()
    world.patrol()
    for items in (world.project.specs, world.project.goals):
        assert [each.key for each in items.exclude(gone_at=None)] == ["deleted"]


def test_a_clone_without_the_index_adds_markers_and_keeps_the_queue(world, checkout):
    push(world)
    (world.root / INDEX_PATH).unlink()
    checkout.change(SPEC_PATH, "The end.", "[NEEDS CLARIFICATION: Who may sign in?]")
    push(world)
    assert Gap.objects.filter(question="Who may sign in?").exists()
    assert (gap().level, gap().gone_at, gap().spec.iteration) == ("stale", None, 4)


def test_a_date_in_the_future_does_not_outrank_later_pushes(world, checkout):
    checkout.put(INDEX_PATH, INDEX.replace("2026-01-15", "2062-01-15"))
    push(world)
    checkout.put(INDEX_PATH, index().replace("4 / 10", "5 / 10"))
    push(world)
    assert gap("G-002").level == "stale"


def test_another_branch_that_cannot_read_its_beads_does_not_count_as_a_sync(world):
    write_export(world.root, bead())
    push(world)
    world.skip("2d")
    (world.root / ".beads/issues.jsonl").write_text("not an export\n")
    push(world, branch="topic")
    assert world.project.sources.get(key="repository").is_late(timezone.now())


def test_a_loop_that_begins_again_is_counted_from_its_new_start(world, checkout):
    world.watch()
    world.patrol()
    answer()
    for iteration in (1, 4):
        world.skip("1h")
        checkout.put(INDEX_PATH, index("1m").replace("4 / 10", f"{iteration} / 10"))
        world.patrol()
    assert (gap().level, gap().stale_count) == ("stale", 3)


@pytest.mark.parametrize("remedy", ["retry", "restore"])
def test_a_marker_that_the_files_lose_is_shown_as_refused_until_it_is_back(world, checkout, remedy):
    def show(files):
        for path, content in files.items():
            path.write_bytes(content)
        world.patrol()
        change.refresh_from_db()

    world.watch(write=True)
    world.patrol()
    old = checkout.files()
    (change,) = accept()
    world.live("10m")
    new = checkout.files()
    show(old)
    assert (gap().status, change.state) == ("known_gap", "refused")
    assert "[KNOWN GAP" not in checkout.text(SPEC_PATH)
    if remedy == "retry":
        retry_change(change, **signed())
    show(new if remedy == "restore" else {})
    assert change.state == "applied"
    assert "[KNOWN GAP: G-001]" in checkout.text(SPEC_PATH)
