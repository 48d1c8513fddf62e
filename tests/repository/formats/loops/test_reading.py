"""What one look at a loop's files says."""

import json

import pytest

from stalework.repository.read import read_repository
from tests.support.loop_files import (
    HEADER,
    RALPH,
    ago,
    judged,
    prd,
    put,
    ralph,
    ralph_status,
    results,
    tasks,
)

pytestmark = pytest.mark.usefixtures("clock")
FALLING = ((3, "keep"), (2, "keep"))
TASKS, PLAN, STATUS = "specs/001-cart/tasks.md", ".ralph/fix_plan.md", ".ralph/status.json"
BREAKER = ".ralph/.circuit_breaker_state"


def pi(*entries):
    config = {"type": "config", "name": "Speed", "metricName": "ops", "bestDirection": "higher"}
    at = int(ago("5m").timestamp() * 1000)
    lines = (
        {"metric": each[0], "status": each[1], "timestamp": at} if each else config
        for each in entries
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def only(root):
    [(goal, verdict)] = judged(root).values()
    return goal.iteration, goal.current, verdict.cause


@pytest.mark.parametrize(
    ("path", "text", "age", "expected"),
    [
        (RALPH, ralph(4), "1m", (4, None, "")),
        (RALPH, ralph(5), "1m", (5, None, "stuck")),
        (RALPH, ralph(2), "61m", (2, None, "quiet")),
        (RALPH, ralph(2).replace("true", "false"), "61m", (2, None, "")),
        ("prd.json", prd("x.."), "59m", (1, 2, "")),
        ("prd.json", prd("x.."), "61m", (1, 2, "quiet")),
        ("prd.json", prd("..."), "6d", (0, 3, "")),
        ("prd.json", prd("..."), "8d", (0, 3, "idle")),
        ("scripts/ralph/prd.json", prd("xx"), "30d", (2, 0, "")),
        ("prd.json", '[{"description": "A", "complete": true}]', "2h", (1, 0, "")),
        ("prd.json", prd("x.").replace("false", '"false"'), "1m", (1, 1, "")),
        (
            "prd.json",
            '{"phases": [{"tasks": [{"passes": true}]}, {"tasks": [{"passes": false}]}]}',
            "1m",
            (1, 1, ""),
        ),
        ("feature_list.json", '[{"passes": true}, {"passes": false}]', "2h", (1, 1, "quiet")),
        (
            "feature_list.json",
            '{"features": [{"name": "A", "status": "done"}, {"name": "B", "status": "pending"}]}',
            "2h",
            (1, 1, ""),
        ),
        (TASKS, tasks("xX."), "6d", (2, 1, "")),
        (TASKS, tasks("xX."), "8d", (2, 1, "idle")),
        (PLAN, tasks("x.") + "## Optional\n### Later\n- [ ] Themes\n", "2h", (1, 1, "")),
        ("results.tsv", results(*FALLING, discards=11), "1m", (13, 2, "")),
        ("results.tsv", results(*FALLING, discards=12), "1m", (14, 2, "stuck")),
        ("results.tsv", results(*FALLING, *[(2, "keep")] * 12), "1m", (14, 2, "stuck")),
        ("results.tsv", results(*FALLING, (0, "crash"), (1, "discard")), "1m", (4, 2, "")),
        (
            "results.tsv",
            results((1, "keep"), (2, "accepted"), (3, "KEEP (best)")),
            "1m",
            (3, 3, ""),
        ),
        ("results.tsv", results(*FALLING).replace("\t", ","), "1m", (2, 2, "")),
        ("results.tsv", results(*FALLING) + results((7, "keep")), "1m", (1, 7, "")),
        ("results.tsv", results(*FALLING, discards=12, header=""), "1m", (14, None, "stuck")),
        ("results.tsv", "run\tscore\tstatus\n1\t8\tkeep\n2\t5\tkeep\n", "1m", (2, 5, "")),
        ("results.tsv", results(*FALLING), "2h", (2, 2, "quiet")),
        ("results.tsv", results(*FALLING, discards=20), "2d", (22, 2, "")),
        ("results.tsv", HEADER, "2h", (0, None, "")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_is_judged(tmp_path, path, text, age, expected):
    put(tmp_path, path, text, age)
    assert only(tmp_path) == expected


@pytest.mark.parametrize("path", ["autoresearch.jsonl", ".auto/log.jsonl"])
def test_pi_goes_by_its_last_segment_and_its_own_times(tmp_path, path):
    log = pi((), (99, "keep"), (), (5, "keep"), (7, "keep"), *[(8, "checks_failed")] * 12)
    put(tmp_path, path, log + '{"type": "hook", "status": "ok"}\n{"run": 1', "30d")
    assert only(tmp_path) == (14, 7, "stuck")


@pytest.mark.parametrize(
    ("ticks", "status", "breaker", "later", "cause"),
    [
        ("x.", "running", "CLOSED", "5m", ""),
        ("x.", "running", "CLOSED", "61m", "quiet"),
        ("x.", "running", "OPEN", "1s", "blocked"),
        ("x.", "halted", "CLOSED", "1s", "blocked"),
        ("x.", "paused", "CLOSED", "90m", ""),
        ("x.", "stopped", "CLOSED", "3h", ""),
        ("x.", "completed", "CLOSED", "30d", ""),
        ("xx", "running", "CLOSED", "4d", ""),
    ],
)
def test_the_ralph_folder(tmp_path, clock, ticks, status, breaker, later, cause):
    put(tmp_path, PLAN, tasks(ticks))
    put(tmp_path, STATUS, ralph_status(3, status)[:-1] + ', "exit_reason": "\x1b[1m"a"\nb"}')
    put(tmp_path, BREAKER, json.dumps({"state": breaker, "current_loop": 2}))
    clock.shift(ago("0s") - ago(later))
    assert only(tmp_path) == (3, ticks.count("."), cause)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("results.tsv", "commit\tstatus\tms\nabc\tpassed\t3\n"),
        ("results.tsv", "word\tcount\nkeep\t3\nthe\t9\nof\t7\n"),
        ("results.tsv", "commit\ttest\tstatus\n"),
        ("results.tsv", b"\0\0\0\1"),
        ("prd.json", '{"host": "example.com", "replicas": [{"name": "a", "status": "open"}]}'),
        ("prd.json", "not JSON"),
        ("feature_list.json", '["age", "income"]'),
        (TASKS, tasks("..")),
        (STATUS, '{"phase": "work", "loop_count": 2}'),
    ],
)
def test_something_else_is_passed_over_in_silence(tmp_path, path, text):
    put(tmp_path, path, text)
    assert judged(tmp_path) == {}


@pytest.mark.parametrize(("path", "text"), [(RALPH, "# Notes\n"), ("prd.json", prd("x.")[:-9])])
@pytest.mark.parametrize(("age", "is_warning"), [("1h", False), ("8d", True)])
def test_a_broken_file_is_reported_and_fails_only_if_it_is_new(
    tmp_path, path, text, age, is_warning
):
    put(tmp_path, path, text, age)
    [problem] = read_repository(tmp_path).problems
    assert (problem.path, problem.warning) == (path, is_warning)


@pytest.mark.parametrize(
    ("path", "text"),
    [(RALPH, ralph(9)), ("prd.json", prd("x.")), ("results.tsv", results(*FALLING))],
    ids=["ralph", "prd", "results"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, path, text, encoding):
    put(tmp_path, path, text)
    clean = judged(tmp_path)
    put(tmp_path, path, text.replace("\n", " \r\n").encode(encoding))
    assert judged(tmp_path) == clean


@pytest.mark.parametrize(("ticks", "cause"), [("..", "stuck"), ("x.", "")])
def test_a_plan_with_no_tick_shows_that_no_iteration_made_one(tmp_path, ticks, cause):
    put(tmp_path, PLAN, tasks(ticks))
    put(tmp_path, STATUS, ralph_status(30, "running"))
    assert only(tmp_path) == (30, ticks.count("."), cause)


@pytest.mark.parametrize("folder", ["scripts", "docs", "web/scripts/ralph"])
def test_a_story_list_lies_beside_its_script(tmp_path, folder):
    put(tmp_path, f"{folder}/prd.json", '[{"title": "Pay", "passes": false}]')
    assert only(tmp_path) == (0, 1, "")


def test_experiments_may_run_in_a_package(tmp_path):
    put(tmp_path, "parser/.auto/log.jsonl", pi((), (5, "keep")))
    assert only(tmp_path) == (1, 5, "")


def test_open_stories_are_in_the_order_that_the_loop_takes_them(tmp_path):
    ranks = {"Last": "high", "Second": 10, "First": 2}
    items = [{"title": title, "priority": rank, "passes": False} for title, rank in ranks.items()]
    put(tmp_path, "prd.json", json.dumps(items))
    [(goal, _)] = judged(tmp_path).values()
    assert goal.snippets[0].code == "First\nSecond\nLast"
