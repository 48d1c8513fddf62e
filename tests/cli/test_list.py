import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from stalework.cli import output
from stalework.cli.main import COMMANDS, cli
from tests.support.bd import as_lines, record, write_export
from tests.support.samples import SAMPLES, needs_samples

NOW = "2026-01-03T02:15:00Z"
BEADS = [
    record("a-45m", assignee="Ann"),
    record("a-30m", updated_at="2026-01-03T01:45:00Z"),
    record("a-2d", updated_at="2025-12-31T15:15:00-08:00"),
    record("a-hooked", status="hooked", assignee="Ann"),
]


def run(*arguments, beads=BEADS):
    return CliRunner().invoke(cli, ["list", "--now", NOW, *arguments], input=as_lines(*beads))


def ids(result):
    return [row["id"] for row in json.loads(result.stdout)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["a-2d", "a-45m", "a-hooked", "a-30m"]),
        (["--stale", "30m"], ["a-2d", "a-45m", "a-hooked"]),
        (["--stale", "0s"], ["a-2d", "a-45m", "a-hooked", "a-30m"]),
        (["--stale", "30m", "--status", "hooked"], ["a-hooked"]),
        (["--assignee", "Ann"], ["a-45m", "a-hooked"]),
        (["--assignee", ""], ["a-2d", "a-30m"]),
    ],
)
def test_filters_list_the_longest_idle_first(options, expected):
    result = run("-", "--json", *options)
    assert (ids(result), result.exit_code) == (expected, 0)


def test_stale_leaves_out_a_deferral_and_a_hooked_bead_that_nobody_holds():
    beads = [
        record("later", defer_until="2026-04-01T00:00:00Z"),
        record("lapsed", defer_until="2026-01-02T00:00:00Z"),
        record("unset", defer_until="0001-01-01T00:00:00Z"),
        record("unheld", status="hooked"),
    ]
    assert ids(run("-", "--json", "--stale", "30m", beads=beads)) == ["lapsed", "unset"]


def test_json_has_the_published_shape():
    assert json.loads(run("-", "--json", "--stale", "1d").stdout) == [
        {
            "id": "a-2d",
            "title": "Work on a-2d",
            "status": "in_progress",
            "assignee": "",
            "updated_at": "2025-12-31T23:15:00Z",
            "stale_duration": "2d3h",
        }
    ]


@pytest.mark.parametrize("place", [".", ".beads", ".beads/issues.jsonl"])
def test_it_says_which_source_it_read(tmp_path, place):
    write_export(tmp_path, *BEADS)
    result = run(str(tmp_path / place), "--stale", "1d")
    assert "a-2d" in result.stdout
    assert "Listed 1 of 4" in result.stderr
    assert ".beads/issues.jsonl" in result.stderr


@pytest.mark.parametrize(("line", "status"), [(b"{oops", 2), (b"=======", 0)])
def test_only_a_lost_line_fails_and_the_rest_is_still_listed(line, status):
    result = run("-", "--json", beads=[record(), line])
    assert (ids(result), result.exit_code) == (["app-1"], status)
    assert "standard input:2: " in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-", "--stale", "30"], "not a duration"),
        (["-", "--now", "noon"], "not a time"),
        (["missing.jsonl"], "missing.jsonl: Cannot be read: no such file"),
        (["."], "looked for"),
    ],
)
def test_a_wrong_call_prints_no_result(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = run("--json", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_titles_cannot_control_the_terminal():
    title = "[bold]a\x1b[2Jb\u202e\nc\x9b"
    assert r"[bold]a\x1b[2Jb\u202e c\x9b" in run("-", beads=[record(title=title)]).stdout
    printed = run("-", "--json", beads=[record(title=title)]).stdout
    assert printed.isascii()
    assert json.loads(printed)[0]["title"] == title


@pytest.mark.parametrize("columns", ["20", "100"])
def test_a_terminal_never_cuts_an_id(capsys, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output.print_table(["ID", "Title"], [["x" * 60, "[red]word " * 30]])
    printed = capsys.readouterr().out
    assert "x" * 60 in printed
    assert printed.count("[red]word") == 30


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [sys.executable, "-m", "stalework", "list", "-"]
    done = subprocess.run(arguments, input=as_lines(*BEADS), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_help_names_every_command():
    printed = CliRunner().invoke(cli, ["--help"]).stdout
    assert all(f"\n  {name} " in printed for name in COMMANDS)


@pytest.mark.parametrize("command", ["--help", "list", "check"])
def test_it_starts_without_django(tmp_path, command):
    write_export(tmp_path, record(status="closed"))
    arguments = [sys.executable, "-X", "importtime", "-m", "stalework", command]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert " click" in done.stderr
    assert "django" not in done.stderr


@needs_samples
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("beads/*")), ids=lambda path: path.name)
def test_real_exports(path):
    expected = json.loads((SAMPLES / "expected.json").read_text())["beads"][path.name]

    def found(*options):
        result = run(str(path), "--json", "--now", expected["now"], *options)
        assert result.exit_code == 0
        return sorted(ids(result))

    assert len(found()) == expected["distinct_ids"]
    assert found("--stale", "30m") == expected["stale_30m"]
    assert found("--stale", "24h") == expected["stale_24h"]
    assert len(found("--stale", "30m", "--status", "hooked")) == expected["hooked_stale_30m_count"]
