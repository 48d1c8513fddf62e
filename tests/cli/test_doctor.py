# ruff: noqa: F811
import json
import sys

import pytest
from filelock import FileLock

from stalework.connect import machine, spool
from tests.support.connecting import desk  # noqa: F401


@pytest.fixture
def connected(desk, live_server):
    desk.write(desk.home / "base_url", live_server.url)
    desk.run("connect")
    return desk


def test_a_folder_that_is_not_connected_is_a_fault(desk):
    assert "Run `stalework connect`" in desk.run("doctor", status=1)


def test_a_sound_path_passes_and_its_trial_event_goes_nowhere(connected):
    before = set(machine.folder().rglob("*")) | {machine.folder() / spool.LOCK_FILE}
    said = connected.run("doctor")
    for words in ("recorded a trial event", "accepts this machine's token", "no approval is seen"):
        assert words in said
    assert set(machine.folder().rglob("*")) == before


def test_a_site_that_is_not_running_is_a_fault(desk):
    desk.run("connect")
    assert "stalework serve" in desk.run("doctor", status=1)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("hook_main", "other", "has none of Stalework's hooks"),
        (sys.executable, "/gone/python", "/gone/python, which is not there"),
        ('"Stop"', '"Halt"', "missing or out of date: Stop"),
    ],
)
def test_damaged_hooks_are_named_and_connecting_mends_them(connected, old, new, said):
    connected.codex.write_text(connected.codex.read_text().replace(old, new))
    assert said in connected.run("doctor", status=1)
    connected.run("connect"), connected.run("doctor")


def test_old_events_are_a_fault_with_or_without_a_watcher(connected):
    files = spool.Spool(str(machine.folder()), connected.checkouts[0].id)
    files.make()
    files.add({"at": 1})
    assert "not running, and 1 event waits" in connected.run("doctor", status=1)
    with FileLock(machine.folder() / spool.LOCK_FILE):
        assert "is running, but 1 event waits" in connected.run("doctor", status=1)


def test_a_tracker_that_needs_bd_is_a_fault_until_the_watcher_has_it(connected):
    (connected.repository / ".beads").mkdir()
    assert "Put `bd` on PATH" in connected.run("doctor", status=1)
    connected.install("bd")
    connected.run("doctor")


@pytest.mark.parametrize(
    ("name", "file", "trusting"),
    [
        (
            "claude",
            ".claude.json",
            lambda root: {"projects": {root: {"hasTrustDialogAccepted": True}}},
        ),
        ("gemini", ".gemini/trustedFolders.json", lambda root: {root: "TRUST_PARENT"}),
    ],
)
def test_trust_is_read_from_the_programs_own_files(connected, name, file, trusting):
    connected.run(f"connect --agent {name}")
    assert "has not been told to trust" in connected.run("doctor")
    connected.write(connected.home / file, json.dumps(trusting(str(connected.repository))))
    assert "its trust step is done" in connected.run("doctor")


def test_hooks_that_are_switched_off_are_a_fault(connected):
    connected.write(connected.codex.with_name("config.toml"), "[features]\nhooks = false\n")
    assert "Take features.hooks out of" in connected.run("doctor", status=1)
