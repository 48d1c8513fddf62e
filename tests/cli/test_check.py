import json

import pytest
from click.testing import CliRunner

from stalework.cli.main import cli
from tests.support.bd import record, write_export
from tests.support.checkout import GOAL, GOAL_PATH, INDEX, SPEC, Checkout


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
