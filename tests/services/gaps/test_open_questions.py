"""Open questions from their first sighting to their decision."""

import shutil

from stalework.models import Gap
from stalework.rules.verdict import Severity
from stalework.services.gaps.decisions import edit_by_hand
from tests.support.checkout import Checkout
from tests.support.gaps import accept, answer, signed
from tests.support.questions import REPORT, advocate_report

CHANGE = "openspec/changes/add-cache"
CACHE, PAYER, TAX = "Which cache holds the carts?", "Who pays for returns?", "Is tax included?"


def test_a_question_ages_at_low_severity_and_leaves_with_its_change(world):
    files = Checkout(world.root)
    files.put(f"{CHANGE}/design.md", f"## Open Questions\n\n- {CACHE}\n- {PAYER}\n")
    world.watch(write=True)
    world.patrol()
    world.live("8d", every="4d")
    assert [each.severity for each in world.escalations()] == [Severity.LOW] * 2
    answer(Gap.objects.get(question=CACHE).key, "Redis")
    world.live("10m")
    gap = Gap.objects.get(question=CACHE)
    assert (gap.status, gap.attempts.count()) == ("resolved", 1)
    assert [each.state for each in world.project.changes.all()] == ["applied"]
    shutil.rmtree(world.root / CHANGE)
    world.patrol()
    assert world.escalations() == []


def iterate(world, *asked):
    Checkout(world.root).put(REPORT, advocate_report(*asked))
    world.patrol()
    return {gap.question: (gap.key, gap.stale_count) for gap in Gap.objects.open()}


def test_a_reports_gap_is_counted_by_its_question_whatever_its_number(world):
    world.watch(write=True)
    iterate(world, 1, PAYER, CACHE)
    assert iterate(world, 2, TAX, CACHE) == {TAX: ("G1", 0), CACHE: ("G2", 1)}
    reworded = "Which cache should hold carts, exactly?"
    assert iterate(world, 3, reworded, "Can guests order?") == {
        reworded: ("G2", 2),
        "Can guests order?": ("G2.2", 0),
    }
    iterate(world, 4, reworded)
    assert [(each.subject, each.cause) for each in world.escalations()] == [("G2", "iterations")]

    edit_by_hand([Gap.objects.open().get()], **signed())
    accept("G2")
    world.patrol()
    assert iterate(world, 5, TAX, reworded).keys() == {TAX}
    assert [each.state for each in world.project.changes.all()] == ["applied"]
    assert Gap.objects.get(question=reworded).source_status == "known_gap"
