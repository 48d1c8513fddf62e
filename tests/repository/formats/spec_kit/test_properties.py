import codecs
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    RefineQuestion,
    ReopenGap,
)
from stalework.repository.markdown import escape_cell, fold, plain
from stalework.repository.page import Page
from tests.support.checkout import DECISIONS, INDEX, INDEX_PATH, SPEC, SPEC_PATH, Checkout

pytestmark = pytest.mark.slow

seeded = settings(derandomize=True, deadline=None, max_examples=60)

PIECES = [
    *'|\\`*_~[]<>&#-:"{} \n\r\x00',
    *("```", "~~", "**", "<!--", "-->", "&amp;", "<br>", "{{x}}", " → A: ", "\n- Q: ", "\n## "),
    *("[NEEDS CLARIFICATION: why?]", "[KNOWN GAP: G-002]", "[CLARIFICATION: G-002]", "Reason: "),
    *("G-001", "Iter 9", "2026-13-45", "9" * 12, "via Stalework"),
]
markdown = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)
typed = markdown.filter(fold)


def next_edit(checkout, kind, on_marker):
    """The edit, or the reopening that has to come before it."""
    gap = checkout.marker() if on_marker else checkout.gaps()["G-001"]
    if gap.status in ("known_gap", "resolved") and kind in DECISIONS[:4]:
        return checkout.edit(ReopenGap, gap.id, seen_status=gap.status)
    return checkout.edit(kind, gap.id)


@seeded
@given(markdown, st.binary(max_size=20), st.integers(0, len(INDEX)))
def test_any_damage_is_read_into_something_storable(text, data, position):
    def damaged(whole):
        return whole[:position].encode() + text.encode() + data + whole[position:].encode()

    with TemporaryDirectory() as folder:
        reading = Checkout(Path(folder), spec=damaged(SPEC), index=damaged(INDEX)).specs()
    assert b"\x00" not in msgspec.json.encode(reading).replace(b"\\u0000", b"\x00")
    assert reading.items or reading.problems


@seeded
@given(markdown)
def test_one_bad_row_loses_no_other(text):
    row = " ".join(text.split())
    index = INDEX.replace("| Important", f"| {row}\n| Important")
    with TemporaryDirectory() as folder:
        gaps = Checkout(Path(folder), index=index).gaps()
    assert (gaps["G-001"].first_iteration, gaps["G-002"].first_iteration) == (1, 2)


@settings(seeded, max_examples=500)
@given(markdown)
def test_escaped_text_reads_back_as_typed(text):
    assert plain(escape_cell(text)) == fold(text)


@seeded
@given(typed, typed)
def test_typed_text_stays_in_its_place(first, second):
    with TemporaryDirectory() as folder:
        checkout = Checkout(Path(folder), spec=SPEC, index=INDEX)
        before, marker = checkout.gaps(), checkout.marker().id
        edits = (
            checkout.edit(AnswerGap, answer=first, question=second, by=second),
            checkout.edit(RefineQuestion, shortfall=first, suggestions=(first, second)),
            checkout.edit(AcceptGap),
            checkout.edit(ReopenGap, note=first),
            checkout.edit(AcceptGap, reason=first, decision=second),
            checkout.edit(AnswerGap, marker, answer=second),
        )
        assert checkout.apply(*edits, *edits) == ["written"] * 6 + ["present"] * 6
        gaps, problems = checkout.gaps(), checkout.specs().problems
        page = Page(checkout.text(SPEC_PATH))
    gap = gaps["G-001"]
    assert (gap.acceptance.reason, gap.acceptance.decision) == (fold(first), fold(second))
    assert (gap.attempts[-1].answer, gap.why_open) == (fold(first), fold(first))
    assert gaps[marker].attempts[-1].answer == fold(second)
    assert (gaps.keys(), gaps["G-002"], problems) == (before.keys(), before["G-002"], [])
    assert (len(page.headings), page.visible) == (6, page.lines)


@seeded
@given(st.lists(st.tuples(st.sampled_from(DECISIONS), st.booleans()), min_size=1, max_size=8))
def test_offering_any_sequence_again_changes_nothing(steps):
    with TemporaryDirectory() as folder:
        checkout = Checkout(Path(folder), spec=SPEC, index=INDEX)
        edits = []
        for kind, on_marker in steps:
            edits.append(next_edit(checkout, kind, on_marker))
            assert checkout.apply(edits[-1]) in (["written"], ["present"])
        written = checkout.files()
        for write in (False, True):
            assert set(checkout.apply(*edits, write=write)) == {"present"}
        assert checkout.files() == written


@seeded
@given(
    st.sampled_from(DECISIONS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(
        [
            (b"", "utf-8", b"\xff\x92\x00"),
            (codecs.BOM_UTF8, "utf-8", b"\xc3"),
            (codecs.BOM_UTF16_LE, "utf-16-le", b"\x00\xd8"),
            (codecs.BOM_UTF16_BE, "utf-16-be", b"\xdc\x00"),
        ]
    ),
    markdown,
)
def test_a_write_keeps_every_other_byte(kind, ending, form, noise):
    """Saving oddly and then writing gives the same bytes as writing and then saving oddly."""
    mark, encoding, invalid = form

    def saved(text):
        opening = f"Note {' '.join(noise.split())}".encode(encoding) + invalid
        return mark + opening + f"\n\n{text}".replace("\n", ending).encode(encoding)

    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        plain_files = Checkout(Path(one), spec=SPEC, index=INDEX)
        odd_files = Checkout(Path(other), spec=saved(SPEC), index=saved(INDEX))
        edit = plain_files.edit(kind, "G-001")
        assert plain_files.apply(edit) == odd_files.apply(edit) == ["written"]
        for path in (SPEC_PATH, INDEX_PATH):
            assert (odd_files.root / path).read_bytes() == saved(plain_files.text(path))
