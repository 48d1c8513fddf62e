import json
import os
import shutil
import subprocess
import sys

import pytest

from stalework.connect import hook, hook_claims, hook_events, hook_processes, spool, wire
from tests.support.machines import git, until

CLAIM = "bd update shop-1 --claim"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "[]",
        "\0\xff",
        "[" * 100_000,
        '{"hook_event_name": "Stop", "session_id": "../../x"}',
        '{"hook_event_name": "Stop", "session_id": "--yolo"}',
        '{"hook_event_name": ["Stop"], "session_id": "s1"}',
    ],
    ids=lambda text: repr(text[-24:]),
)
def test_garbage_is_passed_over_in_silence(rig, text):
    agent = rig.agent()
    agent.begin("", text=text)
    assert agent.finish() == (0, "", "")
    assert rig.step().events == []


def test_odd_and_huge_fields_still_make_a_small_event(rig, agent):
    agent.fire("PreToolUse", tool_name=7, tool_input=[None])
    agent.ran("echo \ud83d \0", "x" * 10_000_000)
    assert max(path.stat().st_size for path in rig.folder.glob("*/events/*")) < 100_000
    assert rig.step().of(wire.ToolEnded)[0].line == "echo \ufffd \ufffd"


def test_it_goes_on_when_it_cannot_write_or_its_files_are_gone(rig, agent):
    shutil.rmtree(rig.watch.files.events)
    spool.write(rig.watch.files.events, "not a folder")
    assert agent.ran(CLAIM) is None
    (rig.folder / "checkouts.json").unlink()
    assert agent.fire("Stop") is None


@pytest.mark.parametrize("wakes", [False, True])
def test_its_command_exits_0_once_stalework_is_uninstalled(tmp_path, monkeypatch, wakes):
    monkeypatch.setattr(hook, "MAIN", tmp_path / "gone.py")
    line = hook.command_line(tmp_path, "claude", wakes=wakes)
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 0


@pytest.mark.parametrize("words", [[], ["emacs"], ["claude", "--what"], ["claude"]])
def test_the_command_never_blocks_an_agent_with_a_usage_error(tmp_path, words):
    command = [sys.executable, "-m", "stalework", "hook", *words]
    ran = subprocess.run(command, input=b"{}", capture_output=True, env={"HOME": str(tmp_path)})
    assert (ran.returncode, ran.stdout, list(tmp_path.iterdir())) == (0, b"", [])


def test_it_imports_nothing_slow(rig):
    command = [sys.executable, "-I", "-S", "-X", "importtime", hook.MAIN, rig.folder, "claude"]
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(rig.root)}
    ran = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert rig.watch.files.unread()
    assert not imported & {"typing", "pathlib", "dataclasses", "subprocess", "socket", "datetime"}


def test_worktrees_and_subfolders_are_connected_and_other_folders_are_not(rig, tmp_path):
    git(rig.root, "worktree", "add", tmp_path / "tree", "-b", "shop-7")
    git(rig.root, "init", "vendored")
    folders = ["shop/src", "tree", "shop/vendored", "shopping"]
    for name in folders:
        (tmp_path / name).mkdir(exist_ok=True)
        rig.agent(session=name.replace("/", "-"), cwd=tmp_path / name).fire("SessionStart")
    located = [(each.run, each.branch, each.agent) for each in rig.step().of(wire.Located)]
    assert located == [("shop-src", "main", "Ada"), ("tree", "shop-7", "Ada")]


def test_its_files_are_private_and_hold_no_prompt(rig, agent):
    files = list((rig.folder / rig.checkout.id).rglob("*"))
    assert {path.stat().st_mode & 0o077 for path in files} == {0}
    assert not any(path.is_file() and b"checkout page" in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("program", "event", "decision"),
    [("claude", "Stop", "block"), ("codex", "Stop", "block"), ("gemini", "AfterAgent", "deny")],
)
def test_an_unfinished_claim_is_nudged_once_with_no_watcher(rig, program, event, decision):
    agent = rig.agent(program)
    agent.ran(CLAIM)
    answer = agent.fire(event)
    assert answer["decision"] == decision
    assert "Stalework" in answer["reason"]
    assert "shop-1" in answer["reason"]
    agent.ran(CLAIM)
    assert agent.fire(event) is None
    agent.ran("bd update shop-2 --claim")
    assert "shop-1" not in agent.fire(event)["reason"]
    assert [each.beads for each in rig.step().of(wire.Nudged)] == [("shop-1",), ("shop-2",)]


@pytest.mark.parametrize("why", ["attended", "asks", "closed", "off", "moved", "background"])
def test_when_there_is_no_nudge(rig, agent, why):
    agent.ran(CLAIM)
    if why == "attended":
        agent.fire("UserPromptSubmit", prompt="Use the other table")
    if why == "closed":
        agent.ran("bd close shop-1")
    rig.server.nudge = why != "off"
    rig.server.beads = {"s1": [] if why == "moved" else ["shop-1"]}
    rig.step()
    message = "Which table?" if why == "asks" else "Done."
    tasks = [{}] * (why == "background")
    assert agent.fire("Stop", last_assistant_message=message, background_tasks=tasks) is None


def test_a_claim_that_the_server_has_not_heard_of_is_nudged(rig, agent):
    rig.server.beads = {"s1": []}
    rig.step()
    agent.ran(CLAIM)
    assert agent.fire("Stop")["decision"] == "block"


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Shall I go on?", True),
        ("**Which one?** Tell me and I will go on.", True),
        ("Which one?\n\n1. Redis\n2. SQLite", True),
        ("Why did it fail? A typo.\n\nIt is mended.", False),
        ("See https://example.com/?q=1", False),
        ("Done:\n```\nx = a ? b : c\n```", False),
    ],
)
def test_whether_a_message_asks(message, asks):
    assert hook_events.asks(message) is asks


@pytest.mark.parametrize(
    ("command", "output", "found"),
    [
        ("cd x && BD_ACTOR=a /bin/bd --actor b update s-1 --claim 2>&1 | tail", "", {"s-1": True}),
        ("bd update --status=in_progress s-1 s-2.1 -p 1", "", {"s-1": True, "s-2.1": True}),
        ("bash -lc 'bd update s-1 -s in_progress'", "", {"s-1": True}),
        ("# it's mine\nbd update \\\n s-1 --claim", "", {"s-1": True}),
        ("bd update a --claim", "✓ Updated issue: s-a — a", {"s-a": True}),
        ('bd update "$ID" --claim --json', '[\n  {\n    "id": "s-c",', {"s-c": True}),
        ("bd update s-1 --claim; bd close s-1 -r 'done; s-2'", "", {"s-1": False}),
        ("bd update s-1 --status open", "", {"s-1": False}),
        (
            "bd close a --claim-next",
            "✓ Closed s-a — a: Closed\n✓ Auto-claimed next ready issue: s-b — b (P2)",
            {"s-a": False, "s-b": True},
        ),
        ("bd update s-1 --claim", "Error claiming s-1: issue already claimed by Ada", {}),
        ("bd close s-1", 'Error: resolving ID s-1: no issue found matching "s-1"', {}),
        ("echo bd update s-1 --claim", "", {}),
        ("git commit -m 'Mend\nbd close s-1'", "", {}),
        ("cat > notes <<'EOF'\nbd update s-1 --claim\nEOF\nbd close s-2", "", {"s-2": False}),
        ("bd update s-1 --notes --claim", "", {}),
        ("bd list --status in_progress", "", {}),
    ],
)
def test_claims_in_a_command(command, output, found):
    assert hook_claims.find(command, output, None) == found


def test_a_failure_costs_the_claim_only_if_it_was_the_claim_that_failed():
    assert hook_claims.find(CLAIM, "Exit code 1", True) == {}
    assert hook_claims.find(f"{CLAIM} && make", "Exit code 2", True) == {"shop-1": True}


@pytest.mark.parametrize("has_proc", [True, False])
def test_a_process_is_known_by_its_id_and_start_time(rig, monkeypatch, has_proc):
    monkeypatch.setattr(hook_processes, "HAS_PROC", has_proc)
    process = rig.agent().process
    parent, started = hook_processes.look_up(process.pid)
    assert parent == os.getpid()
    assert hook_processes.is_running(process.pid, started)
    assert not hook_processes.is_running(process.pid, "another time")
    process.kill()
    until(lambda: not hook_processes.is_running(process.pid, started))
