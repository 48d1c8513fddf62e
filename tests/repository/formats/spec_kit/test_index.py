from datetime import UTC, datetime

import pytest

from tests.support.checkout import INDEX, INDEX_PATH, SPEC, Checkout


def queue(*rows, columns="Gap ID | Status"):
    rule = "|".join("---" for _ in columns.split("|"))
    lines = [f"| {row} |" for row in (columns, rule, *rows)]
    state = "## Priority Loop State\n|Field|Value|\n|-|-|\n|Current Iteration|5/10|\n"
    return state + "## Gap Priority Queue\n" + "\n".join(lines) + "\n"


def history(*rows):
    header = "## Gap Resolution History\n|Gap ID|Iteration|Action|Details|Timestamp|\n|-|-|-|-|-|\n"
    return header + "".join(f"| {row} |\n" for row in rows)


def test_the_loops_state_and_queue_are_read(tmp_path):
    spec = Checkout(tmp_path, spec=SPEC, index=INDEX).spec()
    assert (spec.id, spec.title, spec.loop_status) == ("001-login", "Sign-in", "clarifying")
    assert (spec.iteration, spec.max_iterations, spec.complete) == (4, 10, True)
    assert spec.last_activity_at == datetime(2026, 1, 15, 10, 30, tzinfo=UTC)
    assert [(g.id, g.priority, g.status, g.first_iteration, g.line) for g in spec.gaps[:2]] == [
        ("G-001", "critical", "clarifying", 1, 15),
        ("G-002", "important", "pending", 2, 16),
    ]


def test_a_missing_question_is_the_requirement_or_else_the_references(tmp_path):
    gaps = Checkout(tmp_path, spec=SPEC, index=INDEX).gaps()
    assert gaps["G-001"].question == "Failed sign-ins are handled"
    assert gaps["G-002"].question == "FR-009, CHK022"


def test_columns_are_found_by_name_whatever_their_markup(tmp_path):
    index = queue(
        r"`pending` | a \| b? | **G-7** | 🔴 CRITICAL",
        columns="STATUS | **Question** | `gap id` | 🎯 Priority",
    )
    gap = Checkout(tmp_path, index=index).gaps()["G-7"]
    assert (gap.question, gap.priority, gap.status) == ("a | b?", "critical", "pending")


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        ("✅ **Resolved** (Iter 2)", "resolved"),
        ("✅", "resolved"),
        ("Known Gap", "known_gap"),
        ("known-gap", "known_gap"),
        ("~~pending~~ deferred", "deferred"),
        ("not resolved", "pending"),
        ("{{status}}", "pending"),
    ],
)
def test_statuses_are_normalised(tmp_path, cell, status):
    checkout = Checkout(tmp_path, index=queue(f"G-1 | {cell}"))
    assert (checkout.gaps()["G-1"].status, checkout.specs().problems) == (status, [])


def test_an_unknown_status_stays_open_with_a_warning(tmp_path):
    checkout = Checkout(tmp_path, index=queue("G-1 | parked"))
    (problem,) = checkout.specs().problems
    assert checkout.gaps()["G-1"].status == "pending"
    assert (problem.line, problem.warning, "parked" in problem.message) == (8, True, True)


def test_the_first_iteration_comes_from_the_surest_column(tmp_path):
    rows = ("G-1 | Iter 2 | 1", "G-2 | - | 1", "G-3 | | ", "G-4 | 2026-01-02 |")
    index = queue(*rows, columns="Gap ID | First Seen | Stale") + history("G-3 | 3 | Found | |")
    checkout = Checkout(tmp_path, index=index)
    assert [gap.first_iteration for gap in checkout.spec().gaps] == [2, 4, 3, None]
    assert checkout.specs().problems == []


def test_answers_in_the_history_are_attempts(tmp_path):
    index = queue("G-1 | pending") + history(
        "G-1 | 1 | Identified | From the checklist | 2026-01-01",
        'G-1 | 2 | Answered | "Show an error" - too vague | 2026-01-02T08:00:00+02:00',
        "G-1 | 3 | Awaiting answer | Asked again | 2026-01-03",
    )
    (attempt,) = Checkout(tmp_path, index=index).gaps()["G-1"].attempts
    assert (attempt.answer, attempt.shortfall) == ("Show an error", "too vague")
    assert (attempt.iteration, attempt.at) == (2, datetime(2026, 1, 2, 6, tzinfo=UTC))


def test_a_plan_gap_has_its_own_iteration_and_keeps_a_reused_id_apart(tmp_path):
    plan = (
        "## Plan Phase State\n|Field|Value|\n|-|-|\n|**Total Iterations**|2|\n"
        "### Plan Gap Queue\n|Gap ID|Description|Status|\n|-|-|-|\n|G-1|Which store?|pending|\n"
    )
    gaps = Checkout(tmp_path, index=queue("G-1 | resolved") + plan).gaps()
    planned = gaps["plan:G-1"]
    assert (planned.phase, planned.iteration, planned.question) == ("plan", 2, "Which store?")
    assert gaps["G-1"].status == "resolved"


@pytest.mark.parametrize(
    "row", [" | pending | 1", "G-9 | pending | 99999999999", "G-9", "G" * 300 + " | pending | 1"]
)
def test_a_bad_row_is_reported_and_loses_no_other(tmp_path, row):
    index = queue(row, "G-2 | pending | 1", columns="Gap ID | Status | First Seen")
    checkout = Checkout(tmp_path, index=index)
    assert [(p.path, p.line) for p in checkout.specs().problems] == [(INDEX_PATH, 8)]
    assert "G-2" in checkout.gaps()
    assert not checkout.spec().complete


@pytest.mark.parametrize(
    "index",
    [
        "",
        " \n",
        "# Workflow\n",
        "## Gap Priority Queue\n|Name|Status|\n|-|-|\n|x|pending|\n",
        "## Gap Priority Queue\n- G-001: pending\n",
        "## Gap Priority Queue\n".encode("utf-16-le"),
    ],
)
def test_an_index_that_gives_nothing_proves_nothing(tmp_path, index):
    checkout = Checkout(tmp_path, spec=SPEC, index=index)
    assert [problem.path for problem in checkout.specs().problems] == [INDEX_PATH]
    assert not checkout.spec().complete


def test_an_unfilled_template_is_no_problem(tmp_path):
    index = queue("{{gap_id}} | {{status}}", "- | -", "_No gaps yet_ | ").replace("5/", "{{n}} /")
    checkout = Checkout(tmp_path, index=index)
    assert (checkout.spec().gaps, checkout.spec().iteration) == ((), None)
    assert checkout.specs().problems == []


def test_another_document_named_index_is_left_alone(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC)
    checkout.put("specs/001-login/index.md", "# Contents\n- [Spec](spec.md)\n")
    assert (checkout.spec().index_path, checkout.specs().problems) == ("", [])


def test_rows_after_a_blank_line_count_and_commented_ones_do_not(tmp_path):
    index = queue("G-1 | pending") + "\n| G-2 | pending |\n<!-- | G-3 | pending | -->\n"
    assert list(Checkout(tmp_path, index=index).gaps()) == ["G-1", "G-2"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_encoding_and_line_endings_change_nothing(tmp_path, encoding, ending):
    texts = {"spec": SPEC.replace("session?", "café visit?"), "index": INDEX}
    saved = {name: text.replace("\n", ending).encode(encoding) for name, text in texts.items()}
    assert Checkout(tmp_path / "a", **saved).spec() == Checkout(tmp_path / "b", **texts).spec()


@pytest.mark.parametrize(
    ("heading", "complete"), [("Priority Loop State", True), ("Gap Priority Queue", False)]
)
def test_a_misspelled_heading_is_reported(tmp_path, heading, complete):
    checkout = Checkout(tmp_path, index=INDEX.replace(heading, "Other"))
    (problem,) = checkout.specs().problems
    assert (heading in problem.message, checkout.spec().complete) == (True, complete)
