"""Markers that the work has overtaken, and specs that only a worktree has."""

import shutil

import pytest
from django.urls import reverse
from django.utils import timezone

from stalework.models import Gap
from stalework.repository.read import read_repository
from stalework.services.gaps import decisions
from stalework.services.sources.sync import receive_snapshot
from tests.support.forms import forms_on
from tests.support.gaps import answer, signed
from tests.support.git import Repository

FOLDER = "specs/001-login"
MARKERS = "- [NEEDS CLARIFICATION: How long is a session?]\n- [NEEDS CLARIFICATION: Who pays?]\n"
HTMX = {"HX-Request": "true"}


@pytest.fixture
def stalled(world, client, reviewer):
    """Both markers have escalated."""
    client.force_login(reviewer)
    files = Repository(world.root)
    files.put(f"{FOLDER}/spec.md", MARKERS)
    world.watch(write=True)
    world.patrol()
    world.live("8d", every="8d")
    assert len(world.escalations()) == 2
    return files


def test_evidence_ends_an_escalation_and_one_click_writes_it(world, client, stalled):
    stalled.put(f"{FOLDER}/research.md", "## Session length\nDecision: 30 minutes\n")
    world.patrol()
    assert [each.title for each in world.escalations()] == ["Who pays?"]
    page = client.get(reverse("gaps"))
    (form,) = (each for each in forms_on(page) if each.action == reverse("gap-decide"))
    form.send(client)
    world.live("10m")
    written = (world.root / FOLDER / "spec.md").read_text()
    assert "How long is a session? → A: research.md answers it: 30 minutes" in written
    assert Gap.objects.get(question__startswith="How").source_status == "resolved"


def test_a_selection_accepts_only_what_is_proposed(world, client, stalled):
    stalled.put(f"{FOLDER}/research.md", "## Session length\nDecision: 30 minutes\n")
    world.patrol()
    both = {"gap": list(Gap.objects.values_list("pk", flat=True))}
    asked = client.get(reverse("gap-decide"), both | {"proposed": 1}, headers=HTMX)
    assert "1 with no proposal was left out" in asked.text
    refused = client.post(reverse("gap-decide"), both | {"action": "proposed"}, headers=HTMX)
    assert (refused.status_code, Gap.objects.open().count()) == (422, 2)

    stalled.put(f"{FOLDER}/tasks.md", "- [x] T001 Build it\n")
    world.patrol()
    client.post(reverse("gap-decide"), both | {"action": "proposed"}, headers=HTMX)
    assert sorted(each.edit.note for each in world.project.changes.decisions()) == [
        "Every task in tasks.md is done (1 of 1)",
        "research.md answers it: 30 minutes",
    ]


def test_a_reviewer_who_reopens_overrules_the_evidence(world, stalled):
    stalled.put(f"{FOLDER}/tasks.md", "- [x] T001 Build it\n")
    world.patrol()
    gap = Gap.objects.get(question="Who pays?")
    decisions.resolve_as_proposed([gap], **signed())
    decisions.reopen([gap], **signed())
    world.live("8d", every="8d")
    assert [each.title for each in world.escalations()] == ["Who pays?"]


@pytest.fixture
def side(world, tmp_path):
    side = Repository.start(world.root).worktree(tmp_path / "side", "side")
    side.put(f"{FOLDER}/spec.md", MARKERS)
    return side


def test_a_worktrees_spec_is_answered_there_and_goes_quietly_with_it(world, side):
    world.watch(write=True)
    world.patrol()
    answer(Gap.objects.get(question="Who pays?").key, "The buyer")
    world.patrol()
    assert "- The buyer\n" in (side.root / FOLDER / "spec.md").read_text()
    shutil.rmtree(side.root)
    world.patrol()
    assert (Gap.objects.present().count(), world.escalations()) == (0, [])


def test_only_the_clone_that_had_a_worktree_can_say_that_it_is_gone(world, side, tmp_path):
    def push(root):
        snapshot = read_repository(root)
        receive_snapshot(world.project, snapshot, now=timezone.now(), watch=False, write=False)
        return Gap.objects.present().count()

    side.git("clone", "-q", world.root, tmp_path / "ci")
    assert [push(world.root), push(tmp_path / "ci")] == [2, 2]
    shutil.rmtree(side.root)
    assert push(world.root) == 0
