import pytest

from stalework.repository import files
from stalework.repository.beads import read_beads
from stalework.repository.formats.bd import program
from tests.support.bd import as_lines, name_a_database, record, stand_in_for_bd, write_export


def test_a_folder_without_beads_says_what_was_sought(tmp_path):
    reading = read_beads(tmp_path)
    assert reading.state == "absent"
    assert ".beads/issues.jsonl" in reading.origin


def test_the_older_name_is_read_too(tmp_path):
    write_export(tmp_path, record("old-1"), name="beads.jsonl")
    assert read_beads(tmp_path).origin == ".beads/beads.jsonl"
    write_export(tmp_path, record("new-1"))
    assert [bead.id for bead in read_beads(tmp_path).items] == ["new-1", "old-1"]


@pytest.mark.parametrize(("lines", "state"), [([], "read"), ([b"nonsense"], "unreadable")])
def test_an_export_without_beads(tmp_path, lines, state):
    write_export(tmp_path, *lines)
    reading = read_beads(tmp_path)
    assert (reading.state, reading.items) == (state, [])


def test_a_known_file_is_not_parsed_again_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SETTLING_NANOSECONDS", 0)
    write_export(tmp_path, record())
    known = read_beads(tmp_path).fingerprint
    assert read_beads(tmp_path, known=known).state == "unchanged"
    write_export(tmp_path, record(), record("app-2"))
    assert len(read_beads(tmp_path, known=known).items) == 2


def test_a_link_out_of_the_repository_is_not_followed(tmp_path):
    (tmp_path / "inner/.beads").mkdir(parents=True)
    (tmp_path / "inner/.beads/issues.jsonl").symlink_to(write_export(tmp_path, record()))
    reading = read_beads(tmp_path / "inner")
    assert reading.state == "unreadable"
    assert "leads out" in reading.problems[0].message


def test_a_database_without_bd_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    name_a_database(tmp_path)
    assert read_beads(tmp_path).state == "unreadable"
    write_export(tmp_path, record())
    reading = read_beads(tmp_path)
    assert (reading.state, [problem.warning for problem in reading.problems]) == ("read", [True])
    assert "bd is not installed" in reading.origin


def test_damaged_metadata_is_no_silent_reason_to_trust_the_file(tmp_path):
    write_export(tmp_path, record()).with_name("metadata.json").write_text('{"backend": ')
    reading = read_beads(tmp_path)
    assert (len(reading.items), reading.complete) == (1, False)


@pytest.mark.parametrize(
    ("code", "timeout", "cause"),
    [("sys.exit('database is locked')", 30, "locked"), ("time.sleep(60)", 0.1, "did not finish")],
)
def test_a_failing_bd_never_falls_back_to_the_file(tmp_path, monkeypatch, code, timeout, cause):
    monkeypatch.setattr(program, "EXPORT_TIMEOUT", timeout)
    stand_in_for_bd(monkeypatch, tmp_path, code)
    name_a_database(tmp_path)
    write_export(tmp_path, record())
    reading = read_beads(tmp_path)
    assert (reading.state, reading.origin, reading.items) == ("unreadable", "bd export", [])
    assert cause in reading.problems[0].message


@pytest.mark.parametrize(
    ("answer", "state"), [("sys.exit(1)", "unreadable"), ("print([])", "read")]
)
def test_comments_that_cannot_be_fetched_are_reported(tmp_path, monkeypatch, answer, state):
    export = as_lines(record(comment_count=1)).decode()
    stand_in_for_bd(
        monkeypatch, tmp_path, f"print({export!r}) if 'export' in arguments else {answer}"
    )
    name_a_database(tmp_path)
    reading = read_beads(tmp_path)
    assert (reading.state, reading.complete, reading.fingerprint) == (state, False, "")
