"""A decision about a marker stays with that marker, and is missed if the files lose it."""

from datetime import timedelta

import pytest
from django.core import mail

from stalework.models import Gap, KnownGap
from stalework.services.escalations.decisions import snooze
from tests.support.gaps import accept, answer, signed

pytestmark = pytest.mark.usefixtures("reviewer")

MARKER = " [NEEDS CLARIFICATION: Is it needed?]"
EXPORT, IMPORT = f"- **FR-001**: Export.{MARKER}\n", f"- **FR-002**: Import.{MARKER}\n"
DECIDE = {
    "accept": lambda gap: accept(gap.key),
    "answer": lambda gap: answer(gap.key, "No"),
    "snooze": lambda gap: snooze(gap.escalation_set.all(), duration=timedelta(days=30), **signed()),
}


def stalled(world, text, *, write=False):
    spec = world.root / "specs" / "001-orders" / "spec.md"
    spec.parent.mkdir(parents=True)
    spec.write_text(text)
    world.watch(write=write)
    world.patrol()
    world.live("8d", every="8d")
    return spec, Gap.objects.order_by("pk").first()


def inbox(world):
    return sorted(each.gap.references for each in world.project.escalations.open())


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize("decision", DECIDE)
def test_a_marker_inherits_nothing_from_a_twin_that_is_removed(world, decision, write):
    spec, first = stalled(world, EXPORT + IMPORT, write=write)
    DECIDE[decision](first)
    world.patrol()
    spec.write_text(spec.read_text().replace(EXPORT, ""))
    world.live("10m")
    assert inbox(world) == ["FR-002"]
    assert Gap.objects.get(pk=first.pk).references == "FR-001"


def test_a_marker_inherits_nothing_from_a_twin_that_it_is_put_before(world):
    spec, accepted = stalled(world, IMPORT)
    accept(accepted.key)
    spec.write_text(EXPORT + IMPORT)
    world.live("9d", every="8d")
    world.live("8d", every="8d")
    assert "FR-001" in inbox(world)
    spec.write_text(IMPORT)
    world.patrol()
    assert (inbox(world), KnownGap.objects.standing().get().gap.replaced_at) == ([], None)


def test_a_marker_that_is_only_renumbered_keeps_its_acceptance(world):
    spec, accepted = stalled(world, EXPORT)
    accept(accepted.key)
    spec.write_text(EXPORT.replace("FR-001", "FR-007"))
    world.patrol()
    assert (Gap.objects.get().status, inbox(world)) == ("known_gap", [])


def test_an_answer_that_the_files_lose_comes_back_until_they_have_it_again(world):
    spec, gap = stalled(world, EXPORT, write=True)
    answer(gap.key, "No", by="reviewer@example.com")
    world.live("10m")
    answered = spec.read_text()
    mail.outbox.clear()
    spec.write_text(EXPORT)
    world.live("10m")
    assert "was undone in the files" in world.project.escalations.open().get().reason
    assert len(mail.outbox) == 1
    spec.write_text(answered)
    world.live("10m")
    assert (inbox(world), gap.change_set.get().state) == ([], "applied")
