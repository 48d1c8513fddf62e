import json

import pytest
from click.testing import CliRunner

from stalework.cli.main import cli
from tests.support.bd import record, write_export
from tests.support.checkout import GOAL, GOAL_PATH, INDEX, SPEC, SPEC_PATH, Checkout
from tests.support.git import Repository


def check(root, *arguments, now="2026-01-15T11:00:00Z"):
    return CliRunner().invoke(cli, ["check", str(root), "--now", now, *arguments])


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC, index=INDEX)
    checkout.put(GOAL_PATH, GOAL)
    write_export(tmp_path, record(updated_at="2026-01-15T10:15:00Z", title="\x1b[2J[red]x"))
    return checkout


def test_it_lists_all_that_is_not_ok_and_exits_1(checkout):
    before = checkout.files()
    result = check(checkout.root, "--json")
    found = json.loads(result.stdout)
    assert [(g["id"], g["spec"], g["level"], g["stale_count"]) for g in found["gaps"]] == [
        ("G-001", "001-login", "stale", 3),
        ("G-002", "001-login", "warning", 2),
    ]
    assert [(b["stale_duration"], b["escalate"]) for b in found["beads"]] == [("45m", False)]
    assert (found["goals"], found["problems"], result.exit_code) == ([], [], 1)
    assert checkout.files() == before


def test_the_table_gives_reasons_and_no_escape_codes(checkout):
    result = check(checkout.root)
    assert "Unresolved after 3 iterations" in result.stdout
    assert ("[red]x" in result.stdout, "\x1b" in result.stdout) == (True, False)
    assert ".beads/issues.jsonl" in result.stderr


def test_the_flag_wins_over_the_file(checkout):
    checkout.put("stalework.yaml", "goals:\n  stuck_threshold: 2\n")
    assert json.loads(check(checkout.root, "--json").stdout)["goals"][0]["iteration"] == 2
    assert not json.loads(check(checkout.root, "--json", "--stuck-threshold=3").stdout)["goals"]


def test_a_bad_line_exits_2_with_its_place_and_never_an_all_clear(tmp_path):
    write_export(tmp_path, b"{oops", record(status="closed"))
    result = check(tmp_path)
    assert (result.exit_code, ".beads/issues.jsonl:1" in result.stderr) == (2, True)
    assert "Nothing is stale" not in result.stdout


def test_a_clean_repository_differs_from_an_empty_one(tmp_path):
    assert check(tmp_path).stdout == "There was nothing to judge.\n"
    write_export(tmp_path, record(status="closed"))
    result = check(tmp_path)
    assert (result.stdout, result.exit_code) == ("Nothing is stale.\n", 0)


def test_a_missing_folder_is_named(tmp_path):
    result = check(tmp_path / "nowhere")
    assert (result.exit_code, "nowhere" in result.stderr) == (2, True)


def test_it_says_how_many_open_gaps_it_cannot_date(checkout):
    assert "say when 1 open gap began" in check(checkout.root).stderr


def test_all_adds_what_is_ok_and_each_row_has_its_codes(checkout):
    history = [{"iteration": n, "count": count} for n, count in enumerate((9, 4, 6), 1)]
    checkout.put(GOAL_PATH, GOAL | {"progress": {"iterations": 3, "history": history}})
    write_export(checkout.root, record("app-1", status="closed"), record("app-2"))
    found = json.loads(check(checkout.root, "--json", "--all").stdout)
    assert [(g["cause"], g["suggestion"]) for g in found["gaps"]] == [
        ("iterations", None),
        ("iterations", None),
        (None, None),
    ]
    assert [(g["format"], g["value"]) for g in found["goals"]] == [("goals", 4)]
    assert [(b["id"], b["cause"], b["work"], b["work_known"]) for b in found["beads"]] == [
        ("app-2", "abandoned", "none", False),
        ("app-1", None, "none", False),
    ]


def test_it_says_where_a_beads_work_is_and_what_is_proposed(tmp_path):
    repository = Repository.start(tmp_path)
    first = repository.commit("Begin the export (app-1)", at="2026-01-10T00:00:00Z")
    second = repository.commit("Add CSV export (app-1)", at="2026-01-11T00:00:00Z")
    repository.commit("Add import (app-3)", at="2026-01-15T10:59:00Z")
    write_export(tmp_path, record("app-1"), record("app-2"), record("app-3"))
    beads = json.loads(check(tmp_path, "--json").stdout)["beads"]
    assert [(b["id"], b["work"], b["commits"], b["suggestion"]) for b in beads] == [
        ("app-2", "none", [], "release"),
        ("app-1", "landed", [second, first], "close"),
    ]
    lines = {line[:5]: line for line in check(tmp_path, "--all").stdout.splitlines()}
    assert (" close " in lines["app-1"], lines["app-1"].count("Landed on main")) == (True, 1)
    assert (" release " in lines["app-2"], "No work found" in lines["app-2"]) == (True, True)
    assert (" ok " in lines["app-3"], "Landed on main" in lines["app-3"]) == (True, True)


@pytest.mark.parametrize(
    ("status", "day", "dormant"),
    [("open", 3, True), ("open", 14, False), ("in_progress", 3, False)],
)
def test_a_bead_that_has_long_waited_for_a_person_fails_only_if_it_is_in_progress(
    tmp_path, status, day, dormant
):
    updated_at = f"2026-01-{day:02}T00:00:00Z"
    write_export(tmp_path, record(status=status, labels=["human"], updated_at=updated_at))
    [bead] = json.loads(check(tmp_path, "--json").stdout)["beads"]
    assert (bead["level"], bead["cause"]) == ("stale", "blocked_on_person")
    result = check(tmp_path)
    assert (bead["dormant"], result.exit_code) == (dormant, 0 if dormant else 1)
    assert result.stdout.endswith("leaves the exit status alone.\n" if dormant else "item stale.\n")


STORIES = json.dumps({"userStories": [{"id": "US-1", "title": "Pay", "passes": False}]})
LEFTOVERS = {
    "ralph-prd": {"prd.json": STORIES, "progress.txt": "## 2026-01-01 - US-0\n- Set up\n"},
    "openspec": {"openspec/changes/pay/design.md": "## Open Questions\n\n- Which currencies?\n"},
}


@pytest.mark.parametrize("format_", LEFTOVERS)
@pytest.mark.parametrize(("now", "status"), [("2026-01-02", 1), ("2026-01-15", 0)])
def test_a_dormant_item_of_a_newer_format_leaves_the_exit_status_alone(
    tmp_path, format_, now, status
):
    repository = Repository.start(tmp_path)
    repository.put("stalework.yaml", "gaps: {marker_stale: 2h}\ngoals: {idle_threshold: 2h}\n")
    for path, text in LEFTOVERS[format_].items():
        repository.put(path, text)
    repository.git("add", "-A")
    repository.git("commit", "-m", "Begin", at="2026-01-01T00:00:00Z")
    result = check(tmp_path, "--json", now=now)
    found = json.loads(result.stdout)
    [row] = found["goals"] + found["gaps"]
    assert (row["format"], row["level"], row["dormant"]) == (format_, "stale", not status)
    assert result.exit_code == status


def test_an_old_marker_fails_only_the_checkout_that_has_it(tmp_path):
    main = Repository.start(tmp_path / "main")
    side = main.worktree(tmp_path / "side", "001-login")
    side.put(SPEC_PATH, SPEC)
    side.commit("Specify", SPEC_PATH, at="2026-01-01T00:00:00Z")
    result = check(main.root)
    assert ("dormant" in result.stdout, result.exit_code, check(side.root).exit_code) == (
        True,
        0,
        1,
    )
