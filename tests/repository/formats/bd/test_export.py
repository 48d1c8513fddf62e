import codecs
import json
from datetime import UTC, datetime
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.repository.formats.bd import export as export_module
from stalework.repository.formats.bd import stream
from stalework.repository.formats.bd.export import read_export
from stalework.repository.formats.bd.facts import bead_from_record
from stalework.repository.formats.bd.summary import summaries_from_lines, summary_from_record
from tests.support.bd import as_lines, record

RECORDS = [record("a-1", title="Café 日本 😀 \u2028"), record("a-2"), record("a-3")]
TEXT = "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in RECORDS)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def read(data, **options):
    return read_export(BytesIO(data), "issues.jsonl", bead_from_record, **options)


@pytest.mark.parametrize("block", [64, 65, 2**18])
@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("\n", "\n \n").encode(),
        TEXT.encode() + b"\x1a",
        TEXT.rstrip().encode(),
        json.dumps(RECORDS).encode(),
        json.dumps(RECORDS, indent=2).encode("utf-16"),
        json.dumps({"schema_version": 1, "data": RECORDS}).encode(),
        json.dumps({"data": RECORDS, "schema_version": 1}, indent=2).encode(),
        "\n".join(json.dumps(r, indent=2) for r in RECORDS).encode(),
    ],
    ids=range(12),
)
def test_every_way_of_saving_gives_the_same_beads(data, block, monkeypatch):
    expected = read(TEXT.encode())
    monkeypatch.setattr(stream, "BLOCK", block)
    assert read(data) == expected
    assert (len(expected.beads), expected.problems) == (3, [])


def test_a_line_ending_split_between_blocks_counts_once(monkeypatch):
    line = json.dumps(record()).encode()
    monkeypatch.setattr(stream, "BLOCK", len(line) + 1)
    assert [problem.line for problem in read(line + b"\r\nbad\r\n").problems] == [2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "a-9", oops}', "Not valid JSON: expecting property name"),
        (b"42", "must be a JSON object"),
        (record(None), "id: is missing"),
        (record("a-9", status=None), "'a-9': status: is missing"),
        (record("a-9", updated_at="Tuesday"), "updated_at: 'Tuesday' is not a time"),
        (record("x" * 256), "longer than 255"),
        (record(assignee="x" * 256), "assignee"),
        (b'{"a":' + b"[" * 100_000, "nested too deeply"),
        (b'"' + b"x" * stream.LONGEST_LINE + b'"', "longer than 16 MiB"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_named_and_costs_no_other(line, cause):
    export = read(as_lines(record("a-1"), line, record("a-2")))
    [problem] = export.problems
    assert list(export.beads) == ["a-1", "a-2"]
    assert (problem.line, problem.warning, export.cut_short) == (2, False, False)
    assert cause in problem.message


def test_a_broken_record_in_an_array_costs_no_other():
    export = read(json.dumps(RECORDS, indent=2).replace('"a-2"', "a-2").encode())
    assert list(export.beads) == ["a-1", "a-3"]
    assert [problem.line for problem in export.problems] == [11]


@pytest.mark.parametrize("whole", [as_lines(*RECORDS), json.dumps(RECORDS, indent=2).encode()])
def test_an_export_that_stops_midway_is_cut_short(whole):
    export = read(whole[:-30])
    assert (list(export.beads), export.cut_short, export.complete) == (["a-1", "a-2"], True, False)


def test_problems_past_the_first_hundred_are_counted():
    problems = read(as_lines(record(), *[b"bad"] * 350)).problems
    assert len(problems) == 101
    assert "250" in problems[-1].message


def test_an_export_past_the_size_limit_is_refused_whole(monkeypatch):
    monkeypatch.setattr(stream, "LARGEST_EXPORT", 100)
    export = read(as_lines(*RECORDS))
    assert not export.beads
    assert "larger than the limit" in export.problems[0].message


def test_both_sides_of_conflicts_are_read_with_one_warning():
    conflict = [b"<<<<<<< HEAD", record("a-1"), b"=======", record("a-2"), b">>>>>>> topic"]
    export = read(as_lines(*conflict, *conflict))
    assert list(export.beads) == ["a-1", "a-2"]
    assert [(problem.line, problem.warning) for problem in export.problems] == [(1, True)]


def test_the_newest_row_of_an_id_wins_and_the_later_on_a_tie():
    rows = [
        record(title="first", updated_at="2026-01-03T02:00:00Z"),
        record(title="tie", updated_at="2026-01-02T18:00:00.000000000-08:00"),
        record(title="older", updated_at="2026-01-03T05:00:00+09:00"),
    ]
    bead = read(as_lines(*rows)).beads["app-1"]
    assert (bead.title, bead.updated_at) == ("tie", datetime(2026, 1, 3, 2, tzinfo=UTC))


def test_memories_are_not_beads():
    export = read(as_lines({"_type": "memory", "key": "k"}, record(_type="issue")))
    assert (list(export.beads), export.problems) == (["app-1"], [])


def test_stray_bytes_and_unstorable_characters_keep_the_bead():
    line = as_lines(record(title="caf# \x00 \ud800")).replace(b"#", b"\xe9\x1b")
    assert read(line).beads["app-1"].title == "café\x1b \ufffd \ufffd"


def test_progress_counts_rows(monkeypatch):
    monkeypatch.setattr(export_module, "PROGRESS_STEP", 2)
    counts = []
    read(as_lines(*[record()] * 5), progress=counts.append)
    assert counts == [2, 4]


texts = st.text(st.characters() | st.sampled_from("\x00\ud800 \n"), max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "id", "author", "created_at"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
OPTIONAL = ["title", "priority", "issue_type", "assignee", "created_at", "labels", "comments"]
OPTIONAL += ["dependencies", "description", "wisp", "heartbeat_at", "unknown"]


@seeded
@given(st.dictionaries(st.sampled_from(OPTIONAL), values, max_size=4))
def test_no_optional_value_loses_the_bead_or_yields_unstorable_text(fields):
    export = read(as_lines(record(**fields)))
    bead = export.beads["app-1"]
    assert not export.problems
    stored = "".join([bead.title, bead.assignee, bead.issue_type, bead.description, *bead.labels])
    assert b"\x00" not in stored.encode()


@seeded
@given(
    st.dictionaries(st.sampled_from([*record(), "assignee", "_type"]), texts | values, max_size=2)
)
def test_the_fast_reader_agrees_with_the_full_one(fields):
    data = as_lines(record() | fields)
    fast = read_export(BytesIO(data), "f", summary_from_record, shortcut=summaries_from_lines)
    assert fast == read_export(BytesIO(data), "f", summary_from_record)


@seeded
@given(st.binary(max_size=60) | values.map(lambda value: json.dumps(value).encode()))
def test_no_rubbish_between_two_beads_hides_either(rubbish):
    assert list(read(as_lines(record("a-1"), rubbish, record("a-2"))).beads) == ["a-1", "a-2"]


@seeded
@given(st.sampled_from([None, 2]), st.data())
def test_an_array_cut_anywhere_is_never_complete(indent, data):
    whole = json.dumps(RECORDS, indent=indent).encode()
    assert not read(whole[: data.draw(st.integers(1, len(whole) - 1))]).complete


def test_the_fast_reader_places_a_bad_line_that_follows_blocks_of_good_ones():
    good = [record(f"a-{n}") for n in range(6000)]
    data = as_lines(*good[:5000], b"{oops", *good[5000:])
    assert len(data) > 2 * stream.BLOCK
    export = read_export(BytesIO(data), "f", summary_from_record, shortcut=summaries_from_lines)
    assert (len(export.beads), [problem.line for problem in export.problems]) == (6000, [5001])
