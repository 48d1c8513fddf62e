import json
import shlex
import subprocess
import time
from pathlib import Path

import msgspec
import pytest

from stalework.connect import hook, watcher_checkout, watcher_state, wire
from stalework.connect.hook_mail import HEADING
from tests.support.machines import until

SECRET = "sk-" + "a1" * 20


def test_a_turn_is_reported_without_prompts_contents_or_secrets(rig, agent):
    call = {"tool_name": "Bash", "tool_input": {"command": f"KEY={SECRET} pytest\necho private"}}
    agent.fire("PreToolUse", **call)
    agent.fire("PostToolUseFailure", **call, error=f"Exit code 1\nbad {SECRET}\nprivate")
    written = {"file_path": "/a.py", "content": "private"}
    agent.fire("PostToolUse", tool_name="Write", tool_input=written, tool_response=written)
    shown = {"command": "cat notes missing"}
    agent.fire(
        "PostToolUseFailure", tool_name="Bash", tool_input=shown, error="Exit code 1\nprivate"
    )
    agent.fire("Stop", last_assistant_message=f"Is {SECRET} right?")
    agent.fire("SessionEnd", reason="other")
    server = rig.step()
    assert server.kinds() == [
        "Started", "Prompted", "ToolBegan", "ToolEnded", "ToolEnded", "ToolEnded", "TurnEnded",
        "Exited",
    ]  # fmt: skip
    assert [(each.line, each.failure) for each in server.of(wire.ToolEnded)] == [
        ("KEY=[REDACTED] pytest", "bad [REDACTED]"),
        ("/a.py", ""),
        ("cat notes missing", "Exit code 1"),
    ]
    assert server.of(wire.TurnEnded)[0].asks
    sent = msgspec.json.encode(server.reports).decode()
    assert [word for word in (SECRET, "private", "checkout page") if word in sent] == []


def test_gemini_repeats_a_failure_whatever_its_process_group(rig):
    agent = rig.agent("gemini")
    for group in (8509, 8611):
        content = (
            "<untrusted_context>\nOutput: no\nExit Code: 2\n"
            f"Process Group PGID: {group}\n</untrusted_context>"
        )
        call = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
        agent.fire("AfterTool", **call, tool_response={"llmContent": content})
    first, second = rig.step().of(wire.ToolEnded)
    assert (first.failed, first.failure, first.output_hash) == (True, "no", second.output_hash)


def test_codex_fails_as_its_transcript_says_and_otherwise_it_is_unknown(rig, tmp_path):
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"payload": {"item": {"id": "c1", "exit_code": 2}}}))
    agent = rig.agent("codex")
    for call in ("c1", "c2"):
        agent.fire(
            "PostToolUse",
            tool_name="Bash",
            tool_input={"command": "make"},
            tool_response="no",
            tool_use_id=call,
            transcript_path=str(transcript),
        )
    assert [each.failed for each in rig.step().of(wire.ToolEnded)] == [True, None]


@pytest.mark.parametrize(
    ("name", "fields", "kind", "said"),
    [
        ("StopFailure", {"error": "overloaded"}, wire.Paused, {"error": "overloaded"}),
        (
            "PostModelRequest",
            {"status": "failed", "error": "last status: 429 Too Many Requests"},
            wire.Paused,
            {"error": "rate_limit"},
        ),
        (
            "PreToolUse",
            {
                "tool_name": "AskUserQuestion",
                "tool_input": {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]},
            },
            wire.AskedQuestion,
            {"text": "Which?\n- A"},
        ),
        (
            "PermissionRequest",
            {"tool_name": "Bash", "tool_input": {"command": "rm x\nrm y"}},
            wire.AskedPermission,
            {"text": "rm x", "request": ""},
        ),
        (
            "Notification",
            {"notification_type": "ToolPermission", "details": {"type": "exec", "command": "rm x"}},
            wire.AskedPermission,
            {"text": "rm x"},
        ),
        ("Notification", {"notification_type": "idle_prompt"}, wire.TurnEnded, {"asks": False}),
    ],
)
def test_why_it_waits(rig, agent, name, fields, kind, said):
    agent.fire(name, **fields)
    last = rig.step().events[-1]
    assert type(last) is kind
    assert {key: getattr(last, key) for key in said} == said


def test_a_later_notice_does_not_replace_the_question(rig, agent):
    agent.fire("PreToolUse", tool_name="AskUserQuestion", tool_input={"question": "Which?"})
    for kind in ("permission_prompt", "idle_prompt"):
        agent.fire("Notification", notification_type=kind)
    assert rig.step().kinds()[-1] == "AskedQuestion"


def test_a_command_that_was_approved_at_the_terminal_is_seen_running(rig, agent):
    agent.fire("PermissionRequest", tool_name="Bash", tool_input={"command": "sleep 2"})
    assert rig.step().kinds()[-1] == "AskedPermission"
    print(json.dumps(["echo; sleep 2", ""]), file=agent.process.stdin, flush=True)
    until(lambda: rig.step(1).kinds()[-1] == "ToolBegan")


def test_only_a_persons_later_prompt_is_a_follow_up(rig, agent):
    for prompt in ("<task-notification>done", f"{HEADING} Go on", "And the tests"):
        agent.fire("UserPromptSubmit", prompt=prompt)
    assert [each.by_person for each in rig.step().of(wire.Prompted)] == [False] * 3 + [True]


def test_a_killed_agent_dies_and_a_silent_one_does_not(rig, agent):
    server = rig.step(seconds=86400)
    assert (server.reports[-1].followed, server.of(wire.Died)) == (["s1"], [])
    agent.kill()
    assert rig.step().kinds()[-1] == "Died"
    assert server.reports[-1].followed == []


def test_an_exit_while_the_watcher_was_away_is_no_death(rig, agent):
    rig.step()
    agent.fire("SessionEnd", reason="other")
    agent.kill()
    rig.restart()
    assert rig.step().kinds() == ["Started", "Prompted", "Exited"]


def test_a_shared_daemon_proves_nothing(rig):
    daemon = rig.agent("codex", words=["app-server"])
    daemon.fire("SessionStart", source="startup")
    assert rig.step().reports[-1].followed == ["s1"]
    rig.allow("stop")
    assert "no process of its own" in rig.order("stop", run="s1")
    daemon.kill()
    assert rig.step().of(wire.Died) == []
    server = rig.step(seconds=4000)
    assert (server.reports[-1].followed, server.of(wire.Died)) == ([], [])


def test_a_script_that_only_ran_the_hook_does_not_die_for_the_agent(rig, tmp_path):
    event = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(rig.root)}
    script = tmp_path / "wrapper.sh"
    script.write_text(
        f"echo {shlex.quote(json.dumps(event))} | {hook.command_line(rig.folder, 'codex')}"
    )
    subprocess.run(["sh", script], check=True)
    assert rig.step().kinds() == ["Started"]


def test_clear_compaction_subagents_and_nested_runs_end_nothing(rig, agent):
    agent.ran("bd update shop-1 --claim")
    agent.fire("SessionStart", source="compact")
    agent.fire("Stop", agent_id="helper")
    nested = rig.agent(session="nested")
    nested.fire("SessionStart", source="startup")
    nested.fire("SessionEnd", reason="other")
    agent.fire("SessionEnd", reason="clear")
    agent.session = "s2"
    agent.fire("SessionStart", source="clear")
    assert "shop-1" in agent.fire("Stop")["reason"]
    server = rig.step()
    assert [each.run for each in server.of(wire.Started)] == ["s1", "nested"]
    assert [each.run for each in server.of(wire.Exited)] == ["nested"]
    assert {(each.run, each.continues) for each in server.of(wire.Located)} >= {("s2", "s1")}
    assert (server.reports[-1].followed, server.of(wire.TurnEnded)) == (["s2"], [])


def test_a_resumed_session_is_followed_in_its_new_process(rig, agent):
    rig.step()
    again = rig.agent()
    again.fire("SessionStart", source="resume")
    agent.fire("SessionEnd", reason="other")
    agent.kill()
    server = rig.step()
    assert (server.events[-1].resumed, server.reports[-1].followed) == (True, ["s1"])


def test_events_outlast_an_outage_and_the_watcher(rig, agent):
    rig.server.status = 503
    rig.step()
    rig.restart()
    agent.ran("make")
    rig.step(seconds=600)
    assert rig.watch.is_needed(rig.now)
    rig.server.status = 200
    assert rig.step().kinds() == ["Started", "Prompted", "ToolEnded"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
def test_numbers_go_on_after_the_state_is_lost(rig, agent, damage):
    rig.step()
    damage(rig.watch.file.path)
    rig.restart()
    agent.ran("make")
    assert rig.step().kinds()[-2:] == ["Started", "ToolEnded"]


def test_a_long_outage_costs_plain_steps_and_not_claims(rig, agent, monkeypatch):
    monkeypatch.setattr(watcher_state, "MOST_KEPT", 5)
    for command in ("bd update shop-1 --claim", "ls 1", "ls 2", "ls 3"):
        agent.ran(command)
    lines = [each.line for each in rig.step().of(wire.ToolEnded)]
    assert lines == ["bd update shop-1 --claim", "ls 3"]


def test_one_refused_event_holds_up_no_other(rig, agent):
    rig.step()
    rig.server.refuses = lambda event: getattr(event, "line", "") == "ls 2"
    for command in ("ls 1", "ls 2", "ls 3"):
        agent.ran(command)
    assert [each.line for each in rig.step(8).of(wire.ToolEnded)] == ["ls 1", "ls 3"]


def test_a_proxy_that_refuses_everything_costs_nothing(rig, agent):
    rig.step()
    rig.server.status = 400
    agent.ran("make")
    rig.step()
    rig.server.status = 200
    assert rig.step().kinds()[-1] == "ToolEnded"


@pytest.mark.parametrize(("allow", "stays"), [("stop", False), ("resume", True), ("start", True)])
def test_it_leaves_unless_a_person_could_still_ask_for_something(rig, agent, allow, stays):
    rig.allow(allow)
    agent.fire("SessionEnd", reason="other")
    assert rig.step(5).reports[-1].leaving is not stays
    assert rig.step(1, watcher_checkout.STANDBY_SECONDS).reports[-1].leaving


def test_a_tool_call_waits_for_the_next_poll_and_a_question_does_not(rig, agent):
    server = rig.step()
    agent.ran("pytest")
    soon = rig.watch.tried_at + 1
    rig.watch.step(soon)
    assert not server.of(wire.ToolEnded)

    agent.fire("Stop", last_assistant_message="Which port?")
    rig.watch.step(soon)
    assert server.kinds()[-2:] == ["ToolEnded", "TurnEnded"]


@pytest.mark.parametrize("is_waiting", [False, True])
def test_a_busy_machine_reports_less_often_unless_a_run_awaits_an_answer(rig, agent, is_waiting):
    server, watch = rig.step(), rig.watch
    watch.state.runs["s1"].is_waiting = is_waiting
    for _ in range(watcher_checkout.BUSY_EVENTS + 1):
        watch.state.send(wire.ToolBegan(number=0, run="s1", at=server.events[0].at, tool="Bash"))
    watch.step(watch.tried_at + 3)
    assert bool(server.of(wire.ToolBegan)) == is_waiting
    watch.step(watch.tried_at + 5)
    assert not watch.state.outbox


@pytest.mark.parametrize("change", ["ends its turn", "is prompted", "is answered"])
def test_a_change_of_state_waits_no_longer_on_a_busy_machine(rig, agent, change):
    if change != "ends its turn":
        agent.fire("Stop" if change == "is prompted" else "Elicitation")
    server, watch = rig.step(), rig.watch
    for _ in range(watcher_checkout.BUSY_EVENTS + 1):
        watch.state.send(wire.ToolBegan(number=0, run="s2", at=server.events[0].at, tool="Bash"))
    hooks = {"ends its turn": "Stop", "is prompted": "UserPromptSubmit"}
    agent.fire(hooks.get(change, "PreToolUse"), tool_name="Bash")
    watch.tried_at = changed_at = time.time()
    watch.step(changed_at + 1)
    assert watch.state.outbox
    watch.step(changed_at + watcher_checkout.POLL_SECONDS + 0.1)
    assert not watch.state.outbox
