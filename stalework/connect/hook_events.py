"""What the programs' events mean, as far as the hook itself has to know."""

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOMENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "PreToolUse": "before_tool",
    "BeforeTool": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "AfterTool": "after_tool",
    "PermissionRequest": "permission",
    "Notification": "notice",
    "Elicitation": "elicitation",
    "Stop": "turn_end",
    "AfterAgent": "turn_end",
    "Interrupt": "interrupt",
    "StopFailure": "api_error",
    "PostModelRequest": "api_error",
    "SessionEnd": "end",
}
OF_SUBAGENTS = ("before_tool", "after_tool", "permission", "elicitation")
"""A subagent's other moments say nothing about the run."""
QUESTION_TOOLS = ("AskUserQuestion", "request_user_input", "ask_user")
SHELL_TOOLS = ("Bash", "run_shell_command", "shell", "exec_command")
SAME_PROCESS = ("clear", "resume")
"""The reasons for a session's end after which its process goes on."""
LONGEST_TEXT = 24_000
LARGEST_VALUE = 200_000
MOST_ITEMS = 100


def text_of(event: object, *keys: str) -> str:
    """The first of these fields that holds text."""
    values = (event.get(key) for key in keys) if isinstance(event, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def moment_of(event: "dict[str, Any]") -> str:
    """Empty for an event that is of no interest."""
    name = text_of(event, "hook_event_name")
    moment = MOMENTS.get(name, "")
    if name == "PostModelRequest" and event.get("status") != "failed":
        return ""
    return "" if subagent_of(event) and moment not in OF_SUBAGENTS else moment


def subagent_of(event: "dict[str, Any]") -> str:
    found = text_of(event, "agent_id", "thread_id")
    return "" if found == event.get("session_id") else found


def command_of(event: "dict[str, Any]") -> str:
    is_shell = event.get("tool_name") in SHELL_TOOLS
    return text_of(event.get("tool_input"), "command", "cmd") if is_shell else ""


def outcome_of(event: "dict[str, Any]") -> tuple[object, bool | None]:
    """A tool's output, as text or as JSON, and whether it failed, if the program says."""
    response = event.get("tool_response")
    if event["hook_event_name"] == "PostToolUseFailure":
        return text_of(event, "error"), None if event.get("is_interrupt") else True
    if isinstance(response, str):
        return response, None
    if not isinstance(response, dict) or not response.keys() & {"stdout", "llmContent"}:
        return response, False
    if "stdout" in response:
        return f"{text_of(response, 'stdout')}\n{text_of(response, 'stderr')}".strip(), False
    if error := response.get("error"):
        return text_of(error, "message") or str(error), True
    output = text_of(response, "llmContent") or json.dumps(response["llmContent"])
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if not command_of(event):
        return output, False
    ending = output[-200:].splitlines()[-3:]
    failed = any(line.startswith("Exit Code: ") and line[11:12] not in "0(" for line in ending)
    return output.removeprefix("Output: "), failed


def last_message(event: "dict[str, Any]") -> str:
    return text_of(event, "last_assistant_message", "prompt_response").strip()


def asks(message: str) -> bool:
    """Its last paragraph has a question, or the one that leads to a closing list of choices."""
    prose = "".join(message.split("```")[::2])[-2000:].strip()
    for paragraph in reversed(prose.split("\n\n")):
        if re.search("[?\uff1f][*_\"')]*(?:\\s|$)|\uff1f", paragraph):
            return True
        if not re.match(r"\s*(?:[-*]|\w[.)]) ", paragraph):
            break
    return False


def wakes_itself(event: "dict[str, Any]") -> bool:
    return bool(event.get("background_tasks") or event.get("session_crons"))


def whole_request(event: "dict[str, Any]") -> str:
    """All that an approval would allow."""
    given = event.get("tool_input")
    if isinstance(given, dict) and given.keys() <= {"command", "description", "timeout"}:
        command = text_of(given, "command")
        if command and command.replace("\n", "").replace("\t", "").isprintable():
            return command
    # Characters that a page would hide, or that would reorder what it shows, are spelled out.
    readable = json.dumps(given, indent=2, ensure_ascii=False)
    return readable if readable.replace("\n", "").isprintable() else json.dumps(given, indent=2)


def shortened(value: object) -> object:
    """The same value with the middle of each long text left out, and of a bounded size."""
    short = _shortened(value, depth=6)
    written = json.dumps(short)
    return short if len(written) <= LARGEST_VALUE else _shortened(written, depth=0)


def _shortened(value: object, depth: int) -> object:
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        half = LONGEST_TEXT // 2
        return f"{value[:half]}\n...\n{value[-half:]}"
    if isinstance(value, dict):
        items = list(value.items())[:MOST_ITEMS] if depth else []
        return {key: _shortened(each, depth - 1) for key, each in items}
    if isinstance(value, list):
        return [_shortened(each, depth - 1) for each in value[:MOST_ITEMS] if depth]
    return value
