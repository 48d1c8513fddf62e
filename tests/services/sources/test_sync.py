"""What a sync may conclude from what it read, here or from a clone elsewhere."""

import shutil
from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from stalework.models import Change, Gap
from stalework.repository.formats.base import Round
from stalework.repository.read import read_repository
from stalework.repository.snapshot import Checkout as GitState
from stalework.repository.write import apply_orders
from stalework.services.beads.decisions import reassign
from stalework.services.consultations import edit_guidance
from stalework.services.gaps import decisions
from stalework.services.gaps.by_name import Decision, decide
from stalework.services.gaps.loops import resume_loop
from stalework.services.projects.settings import register
from stalework.services.refusals import RefusedError
from stalework.services.sources import sync
from tests.support.checkout import GOAL, GOAL_PATH, INDEX, INDEX_PATH, SPEC, SPEC_PATH, Checkout
from tests.support.work import ago, bead, link

pytestmark = pytest.mark.usefixtures("reviewer")


@pytest.fixture
def checkout(world):
    return Checkout(world.root, spec=SPEC, index=INDEX.replace("2026-01-15", "2026-03-02"))


def push(world, *, branch="main", age="1h", watch=False, write=False):
    git = GitState(branch=branch, default_branch="main", commit="c", committed_at=ago(age))
    snapshot = replace(read_repository(world.root), checkout=git)
    now = timezone.now()
    receipt = sync.receive_snapshot(world.project, snapshot, now=now, watch=watch, write=write)
    outcomes = apply_orders(Round(world.root, write), receipt.orders)
    sync.receive_outcomes(world.project, outcomes, checkout=git, now=now)
    return receipt


def accept(by):
    stale = [Gap.objects.get(key="G-001")]
    decisions.accept_as_known(stale, reason="Later", decision="Build it", by=by, now=timezone.now())


def test_all_three_kinds_are_found_and_mailed_together(world, checkout, mailoutbox):
    checkout.put(GOAL_PATH, GOAL | {"progress": {"status": "in_progress", "iterations": 4}})
    world.export(bead(idle="2h"))
    world.patrol()
    assert [each.subject for each in world.escalations()] == ["G-001", "lint", "app-1"]
    assert len(mailoutbox) == 1


def test_an_epic_is_fresh_while_its_child_moves(world):
    child = {"dependencies": link("app-2", "app-1", "parent-child"), "status": "closed"}
    epic = bead(idle="1d", issue_type="epic")
    world.export(epic, bead("app-2", "3h", **child))
    world.patrol()
    assert world.bead().level == "stale"
    world.export(epic, bead("app-2", "5m", **child))
    world.patrol()
    assert (world.bead().level, world.escalations()) == ("ok", [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-400]),
        lambda path: path.write_bytes(path.read_bytes().splitlines(keepends=True)[0]),
        lambda path: path.write_bytes(b"<html>Not found</html>\n"),
        lambda path: path.unlink(),
        lambda path: shutil.rmtree(path.parent.parent),
    ],
    ids=["empty", "cut mid-line", "cut between lines", "garbage", "deleted", "folder gone"],
)
def test_a_damaged_source_raises_one_escalation_and_holds_its_items(world, damage):
    records = [bead(f"app-{n}", "2h") for n in range(8)]
    path = world.export(*records)
    world.watch(write=True)
    world.patrol()
    damage(path)
    world.patrol()
    world.beat(state="exited")
    world.live("10m")
    assert (len(world.escalations(kind="source")), len(world.escalations(kind="bead"))) == (1, 8)
    assert (world.project.beads.filter(gone_at=None).count(), Change.objects.count()) == (8, 0)
    world.export(*records)
    world.patrol()
    assert world.escalations(kind="source") == []


def test_a_reviewer_can_say_that_a_source_really_is_empty(world, reviewer):
    path = world.export(bead(idle="2h"))
    world.patrol()
    path.write_bytes(b"")
    world.patrol()
    sync.accept_loss(world.project.sources.get(key="beads"), by=reviewer, now=timezone.now())
    world.patrol()
    assert (world.escalations(), bool(world.bead().gone_at)) == ([], True)


def test_a_bad_line_holds_nothing_and_marks_nothing_gone(world):
    world.export(bead("app-1"), bead("app-2"))
    world.patrol()
    world.export(b"{oops", bead("app-2", "2h"))
    (problem,) = world.patrol().problems
    assert (problem.line, world.bead().gone_at) == (1, None)
    assert [each.subject for each in world.escalations()] == ["app-2"]


def test_a_missing_bead_is_gone_with_its_history_and_can_return(world):
    stalled = bead(idle="2h")
    world.export(stalled, bead("app-2"))
    world.patrol()
    world.export(bead("app-2"))
    world.patrol()
    assert world.escalations() == []
    assert {"escalated", "gone", "resolved"} <= {e.action for e in world.bead().event_set.all()}
    world.export(stalled, bead("app-2"))
    world.patrol()
    assert [each.subject for each in world.escalations()] == ["app-1"]


def test_an_old_export_does_not_undo_a_reassignment(world, reviewer):
    old = bead(idle="2h")
    world.export(old)
    world.patrol()
    reassign([world.bead()], assignee="Blue", by=reviewer, now=timezone.now())
    assert world.escalations()[0].under_way.what == "Reassignment to Blue"
    for exported in (bead(idle="1s", assignee="Blue"), old):
        world.export(exported)
        world.patrol()
        assert (world.bead().assignee, Change.objects.get().state) == ("Blue", "applied")


def test_a_blank_index_resolves_none_of_its_gaps(world, checkout):
    world.watch()
    world.patrol()
    checkout.put(INDEX_PATH, "")
    assert world.patrol().problems
    assert [each.subject for each in world.escalations()] == ["G-001"]


def test_a_gap_that_its_source_resolves_is_no_longer_escalated(world, checkout):
    world.watch()
    world.patrol()
    checkout.change(INDEX_PATH, "FR-003 | clarifying", "FR-003 | resolved")
    world.patrol()
    assert world.escalations() == []


def test_the_file_wins_over_the_page_and_outlasts_being_broken(world, checkout):
    world.configure(patrol__stale_threshold="10m")
    world.export(bead(idle="1h"))
    for text in ("patrol:\n  stale_threshold: 2h\n", "patrol: [\n"):
        checkout.put("stalework.yaml", text)
        world.patrol()
        assert world.bead().level == "ok"


def test_a_pushed_source_is_measured_to_its_last_sync_and_turns_late(world):
    world.export(bead(idle="20m"))
    push(world, watch=True, write=True)
    world.beat(state="exited")
    world.live("2h")
    (escalation,) = world.escalations()
    assert (escalation.cause, escalation.get_severity_display()) == ("late", "Low")
    assert (world.bead().level, Change.objects.count()) == ("ok", 0)
    push(world, watch=True)
    world.patrol()
    assert [each.subject for each in world.escalations()] == ["app-1"]


@pytest.mark.parametrize("clone", [{"age": "1d"}, {"branch": "feature"}], ids=["behind", "branch"])
def test_another_clone_adds_news_but_rolls_nothing_back(world, checkout, clone):
    world.export(bead(idle="5m"), bead("app-2"))
    push(world)
    world.export(bead(idle="5h"), bead("app-3"))
    checkout.put(INDEX_PATH, INDEX.replace("4 / 10", "2 / 10").split("| Important")[0])
    assert "nothing was marked gone" in push(world, **clone).notice
    assert (world.bead().updated_at, world.project.specs.get().iteration) == (ago("5m"), 4)
    assert world.project.beads.filter(gone_at=None).count() == 3
    assert not Gap.objects.exclude(gone_at=None)


def test_a_throwaway_checkout_cannot_swallow_a_decision(world, checkout, reviewer):
    push(world)
    before = checkout.files()
    accept(reviewer)
    decision = Change.objects.filter(action="accept")
    push(world, write=True)
    for path, content in before.items():
        path.write_bytes(content)
    push(world, write=True)
    assert "[KNOWN GAP: G-001]" in checkout.text(SPEC_PATH)
    assert decision.get().state == "pending"
    push(world)
    assert decision.get().state == "applied"


def test_a_branch_that_is_never_merged_cannot_swallow_a_decision(world, checkout, reviewer):
    checkout.put(GOAL_PATH, GOAL)
    push(world)
    on_main = checkout.files()
    accept(reviewer)
    edit_guidance(world.project.goals.get(), approach="Page it", by=reviewer, now=timezone.now())
    decision = Change.objects.filter(action="accept")
    for _ in range(2):
        assert "until main has them" in push(world, branch="feature", write=True).notice
    assert Change.objects.get(action="advice").state == "pending"
    assert decision.get().state == "pending"
    assert "feature has it; waiting for main" in decision.get().reason
    for path, content in on_main.items():
        path.write_bytes(content)
    for _ in range(2):
        push(world, write=True)
    assert "[KNOWN GAP: G-001]" in checkout.text(SPEC_PATH)
    assert decision.get().state == "applied"


@pytest.mark.parametrize(
    "actions", ["answer accept reopen accept", "accept reopen", "edit resume answer", "resolve"]
)
def test_decisions_that_wait_for_a_merge_are_written_once(world, checkout, reviewer, actions):
    push(world)
    texts = {"answer": "Five", "reason": "Later", "decision": "Build it", "note": "Done"}
    for action in actions.split():
        world.clock.shift(timedelta(minutes=1))
        gap, act = Gap.objects.get(key="G-001"), {"by": reviewer, "now": timezone.now()}
        if action == "resume":
            resume_loop(gap.spec, **act)
        else:
            decide([gap], Decision(action=action, **texts), **act)
        push(world, branch="feature", write=True)
    checkout.change(INDEX_PATH, "4 / 10", "5 / 10")
    written = checkout.files()
    push(world, branch="feature", write=True)
    assert checkout.files() == written
    push(world)
    assert set(Change.objects.filter(automatic=False).values_list("state")) == {("applied",)}


def test_a_sync_from_ci_leaves_a_watchers_write_back_on(world):
    world.export(bead())
    push(world, watch=True, write=True)
    push(world)
    assert world.project.write_back
    push(world, watch=True)
    assert not world.project.write_back


@pytest.mark.parametrize("before", [True, False])
def test_a_push_can_leave_write_back_as_it_is(world, before):
    world.export(bead())
    push(world, watch=True, write=before)
    push(world, watch=True, write=None)
    assert world.project.write_back is before


def test_a_sync_judges_and_leaves_the_escalating_to_the_patrol(world):
    world.export(bead(idle="2h"))
    sync.sync_local(world.project, now=timezone.now())
    assert (world.bead().level, world.escalations()) == ("stale", [])
    world.patrol()
    assert len(world.escalations()) == 1
    world.project.refresh_from_db()
    assert world.project.next_patrol_at == timezone.now() + timedelta(minutes=5)


def test_two_folders_of_one_name_are_not_confused(world, tmp_path):
    world.watch()
    (tmp_path / "other" / "shop").mkdir(parents=True)
    assert register(world.root, write=False, now=timezone.now()) == world.project
    with pytest.raises(RefusedError, match="--project"):
        register(tmp_path / "other" / "shop", write=False, now=timezone.now())
