import pytest

from stalework.connect import wire
from stalework.connect.hook_mail import signed
from tests.support.machines import git, until

REQUEST = {"tool_name": "Bash", "tool_input": {"command": "make\nrm -r build"}}


def post(rig, text="Use Redis."):
    rig.server.mail.append(wire.Mail(id=len(rig.server.mail) + 1, run="s1", text=text))
    return rig.step()


def asked(rig, agent):
    agent.begin("PermissionRequest", **REQUEST)
    return until(lambda: rig.step(1).of(wire.AskedPermission))[0]


def test_mail_reaches_the_main_agent_once_at_its_next_tool_call(rig, agent):
    assert post(rig).of(wire.Delivered) == []
    assert agent.ran("ls", agent_id="helper") is None
    given = {"hookEventName": "PostToolUse", "additionalContext": signed("Use Redis.")}
    assert agent.ran("ls") == {"hookSpecificOutput": given}
    assert agent.ran("ls") is None
    assert [each.message for each in rig.step().of(wire.Delivered)] == [1]


def test_mail_keeps_a_turn_from_ending(rig, agent):
    post(rig)
    assert agent.fire("Stop") == {"decision": "block", "reason": signed("Use Redis.")}
    assert rig.step().of(wire.TurnEnded) == []


def test_mail_that_was_withdrawn_after_the_run_ended_is_not_handed_over(rig, agent):
    post(rig)
    agent.fire("SessionEnd", reason="other")
    rig.server.mail.clear()
    rig.step()
    assert agent.fire("SessionStart", source="resume") is None


def test_the_waiting_hook_wakes_claude_code(rig, agent):
    agent.fire("Stop")
    agent.begin("Stop", wakes=True)
    post(rig)
    assert agent.finish() == (2, "", signed("Use Redis."))
    assert rig.step().kinds()[-3:] == ["TurnEnded", "Prompted", "Delivered"]


def test_the_waiting_hook_leaves_when_the_agent_works_again(rig, agent):
    waiter = rig.agent()
    waiter.begin("Stop", wakes=True)
    until(lambda: list(rig.folder.glob("*/runs/s1/waiter")))
    agent.fire("UserPromptSubmit", prompt="Go on")
    assert waiter.finish() == (0, "", "")


def test_codex_is_woken_and_queued_is_not_delivered(rig):
    calls, agent = rig.program("codex"), rig.agent("codex")
    agent.fire("UserPromptSubmit", prompt="Begin")
    agent.fire("Stop")
    assert post(rig, "--help {x}").of(wire.Delivered) == []
    text = signed("--help {x}")
    assert [call[0] for call in calls()] == [["queue", "--thread", "s1", "--message", text]]
    assert agent.fire("UserPromptSubmit", prompt=text) is None
    assert rig.step().kinds()[-1] == "Delivered"
    assert not rig.server.of(wire.Prompted)[-1].by_person


def test_mail_that_codex_would_not_queue_waits_for_its_next_hook(rig):
    rig.program("codex", then="sys.exit(1)")
    agent = rig.agent("codex")
    agent.fire("Stop")
    post(rig)
    assert "Use Redis." in str(agent.ran("ls"))


@pytest.mark.parametrize(
    ("program", "words", "can_wake"),
    [
        ("claude", [], True),
        ("claude", ["-p"], False),
        ("codex", ["exec"], False),
        ("gemini", [], False),
    ],
)
def test_it_says_whether_a_run_can_be_woken(rig, program, words, can_wake):
    rig.agent(program, words=words).fire("SessionStart")
    located = rig.step().events[0]
    assert located.can_wake is can_wake
    assert located.attach.endswith("resume s1")


@pytest.mark.parametrize("action", ["stop", "resume", "start", "approve", "deny"])
def test_nothing_is_done_that_the_owner_has_not_allowed(rig, agent, action):
    calls = rig.program("claude")
    rig.allow(*{"stop", "resume", "start", "approve"} - {action.replace("deny", "approve")})
    assert "--allow" in rig.order(action, run="s1")
    assert (agent.process.poll(), calls()) == (None, [])


def test_a_stopped_run_has_exited_and_not_died(rig, agent):
    rig.allow("stop")
    assert rig.order("stop", run="s1") == ""
    until(agent.process.poll)
    assert rig.step().kinds()[-1] == "Exited"


def test_resume_happens_once_in_its_own_folder_with_the_text_as_input(rig):
    (folder := rig.root / "src").mkdir()
    calls, agent = rig.program("codex"), rig.agent("codex", cwd=folder)
    rig.allow("resume")
    agent.fire("SessionStart", source="startup")
    assert "not ended" in rig.order("resume", run="s1")
    assert "not know" in rig.order("resume", run="--last")
    agent.fire("SessionEnd", reason="other")
    assert rig.order("resume", run="s1", text="--yolo") == ""
    rig.server.events.clear()
    rig.restart()
    assert len(rig.step().of(wire.Obeyed)) == 3
    assert calls() == [[["exec", "resume", "s1", "-"], str(folder), signed("--yolo")]]


def test_a_resumed_run_whose_hooks_are_not_trusted_is_still_alive(rig, agent):
    rig.program("claude", then="time.sleep(60)")
    rig.allow("resume")
    agent.fire("SessionEnd", reason="other")
    rig.server.commands.append(wire.Command(id=1, action="resume", run="s1"))
    assert rig.step(7).reports[-1].followed == ["s1"]


def test_start_works_in_the_beads_worktree_with_a_connected_program(rig, tmp_path):
    for bead in ("shop-70", "shop-7"):
        git(rig.root, "worktree", "add", tmp_path / bead, "-b", f"fix/{bead}-cart")
    calls = rig.program("claude")
    rig.allow("start")
    assert "not connected" in rig.order("start", bead="shop-7", program="/bin/sh")
    assert rig.order("start", bead="shop-7", text="Take over.") == ""
    assert calls() == [[["-p"], str(tmp_path / "shop-7"), signed("Take over.")]]


def test_a_start_that_fails_says_why(rig):
    rig.program("gemini", then="sys.exit('This folder is not trusted.')")
    rig.allow("start")
    assert rig.order("start") == "It exited with status 1. This folder is not trusted."


@pytest.mark.parametrize(("action", "behavior"), [("approve", "allow"), ("deny", "deny")])
def test_a_request_is_sent_whole_and_decided(rig, agent, action, behavior):
    rig.allow("approve")
    request = asked(rig, agent)
    assert request.text == "make\nrm -r build"
    assert "no longer" in rig.order(action, run="s1", request="../another")
    assert rig.order(action, run="s1", request=request.request) == ""
    status, output, _ = agent.finish()
    assert (status, f'"behavior": "{behavior}"' in output) == (0, True)
    assert rig.step().of(wire.PermissionLapsed) == []


def test_a_request_lapses_when_its_hook_stops_waiting(rig, agent):
    rig.allow("approve")
    request = asked(rig, agent)
    next(rig.folder.glob("*/runs/s1/request-*")).unlink()
    assert agent.finish() == (0, "", "")
    assert rig.step().events[-1].request == request.request
    assert "no longer" in rig.order("approve", run="s1", request=request.request)


@pytest.mark.parametrize("why", ["too long", "attended"])
def test_when_the_terminal_asks_straight_away(rig, agent, why):
    rig.allow("approve")
    if why == "attended":
        agent.fire("UserPromptSubmit", prompt="Go on")
    command = "x" * (wire.LONGEST_REQUEST + (why == "too long"))
    agent.fire("PermissionRequest", tool_name="Bash", tool_input={"command": command})
    assert rig.step().of(wire.AskedPermission)[0].request == ""


def test_a_request_behind_another_is_shown_once_that_is_decided(rig, agent):
    rig.allow("approve")
    first = asked(rig, agent)
    rig.agent().begin("PermissionRequest", **REQUEST, agent_id="helper")
    [second] = until(lambda: rig.step(1).of(wire.AskedPermission)[1:])
    rig.order("deny", run="s1", request=second.request)
    last = rig.step().of(wire.AskedPermission)[-1]
    assert (last.request, last.text, last.tool) == (first.request, first.text, "Bash")


@pytest.mark.parametrize(
    ("name", "fields", "is_aside"),
    [
        ("Stop", {"last_assistant_message": "Which?"}, True),
        ("PermissionRequest", REQUEST, True),
        ("PermissionRequest", REQUEST | {"agent_id": "helper"}, False),
    ],
)
def test_a_subagent_at_work_ends_no_wait_but_its_own(rig, agent, name, fields, is_aside):
    agent.fire(name, **fields)
    agent.fire("PreToolUse", **REQUEST, agent_id="helper")
    agent.ran("ls", agent_id="helper")
    heard = rig.step()
    assert heard.of(wire.ToolEnded)[0].is_aside is is_aside
    assert bool(heard.of(wire.ToolBegan)) is not is_aside
