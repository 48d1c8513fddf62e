"""Turns a hook's record into the events that may leave the machine."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from stalework.connect import hook_events, programs, steps, wire
from stalework.connect.hook_events import text_of
from stalework.connect.watcher_state import Asking, Record, Run
from stalework.consult.redaction import redact

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_EXIT = re.compile(r"Exit [Cc]ode:? -?\d+|Process Group PGID: \d+|\(empty\)")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_SHOWS_FILES = re.compile(
    r"(?:^|[;&\n(]\s*)(?:cat|sed|head|tail|nl|grep|rg|diff|git (?:diff|show))\s"
)
"""What such a command prints first is a file's content, which is not for sending."""
_ERRORS = {
    "rate_limit": re.compile(r"\b429\b|rate.?limit|usage limit|quota", re.IGNORECASE),
    "authentication_failed": re.compile(r"\b40[13]\b"),
    "server_error": re.compile(r"\b5\d\d\b"),
}


def about(session: str, at: float) -> dict[str, Any]:
    """The fields that every event has. It is given its number when it is sent."""
    return {"number": 0, "run": session, "at": datetime.fromtimestamp(at, UTC)}


def first_line(text: str) -> str:
    """It is cut only after redaction, since half a secret is not recognised."""
    line = _COLOUR.sub("", text).strip().partition("\n")[0].strip()
    return redact(line[: wire.LONGEST_MESSAGE])[: wire.LONGEST_LINE]


def read(record: Record, run: Run) -> Iterator[wire.Event]:
    """Also notes on `run` whether it is now idle or waiting."""
    base, event = about(run.session, record.at / 1e9), record.event
    if record.moment == "notice":
        yield from _notice(record, run, base)
        return
    subagent = hook_events.subagent_of(event)
    is_aside = subagent not in ("", run.asker) and (run.is_idle or run.is_waiting)
    if record.moment != "start" and not (is_aside and record.moment.endswith("_tool")):
        run.is_waiting, run.asking, run.asker = False, None, subagent
        run.is_idle &= bool(subagent)
    tool = _tool(event)
    match record.moment:
        case "prompt" | "woken":
            yield wire.Prompted(**base, by_person=record.by_person)
        case "before_tool" | "permission" if tool in hook_events.QUESTION_TOOLS:
            run.is_waiting, run.asker = True, subagent
            yield wire.AskedQuestion(**base, text=_question(event.get("tool_input")))
        case "before_tool" if not is_aside:
            run.last_tool = tool
            yield wire.ToolBegan(**base, tool=tool, line=_line(event))
        case "after_tool":
            yield _tool_ended(record, base, is_aside)
        case "permission":
            yield _permission(record, run, base, tool, _line(event))
        case "elicitation":
            run.is_waiting = True
            yield wire.AskedQuestion(**base, text=_message(text_of(event, "message")))
        case "turn_end" if record.nudged:
            yield wire.Nudged(**base, beads=tuple(record.nudged))
        case "turn_end" if record.delivered:
            yield wire.Prompted(**base)
        case "turn_end" | "interrupt":
            run.is_idle = True
            message, wakes = _message(record.message), hook_events.wakes_itself(event)
            yield wire.TurnEnded(**base, message=message, asks=record.asks, wakes_itself=wakes)
        case "api_error":
            run.is_idle = True
            line = first_line(text_of(event, "error_details", "error"))
            yield wire.Paused(**base, error=_error_code(text_of(event, "error")), line=line)


def _notice(record: Record, run: Run, base: dict[str, Any]) -> Iterator[wire.Event]:
    """Claude Code's notices mostly repeat what an event has said. Gemini's are all there is."""
    event = record.event
    kind, details = event.get("notification_type"), event.get("details")
    is_question = kind == "elicitation_dialog" or text_of(details, "type") == "ask_user"
    if is_question:
        if not run.is_waiting:
            run.is_waiting = True
            text = _question(details) or _message(text_of(event, "message"))
            yield wire.AskedQuestion(**base, text=text)
    elif kind == "ToolPermission" or (kind == "permission_prompt" and not run.is_waiting):
        line = text_of(details, "command", "filePath", "fileName", "toolName")
        line = first_line(line or text_of(event, "message"))
        yield _permission(record, run, base, run.last_tool, line)
    elif kind == "idle_prompt" and not run.is_idle and (run.asking or not run.is_waiting):
        # The only sign of a turn that a person interrupted, or ended by refusing.
        run.is_idle, run.is_waiting, run.asking = True, False, None
        yield wire.TurnEnded(**base)


def _permission(record: Record, run: Run, base: dict[str, Any], tool: str, line: str) -> wire.Event:
    run.is_waiting, run.asking = True, Asking(tool=tool, line=line, since=record.at / 1e9)
    if request := record.request:
        request.asking, request.asker = run.asking, run.asker
        run.requests.append(request)
        return wire.AskedPermission(**base, tool=tool, text=request.text, request=request.name)
    return wire.AskedPermission(**base, tool=tool, text=line)


def _tool_ended(record: Record, base: dict[str, Any], is_aside: bool) -> wire.ToolEnded:
    event, failed = record.event, record.failed
    if failed is None:
        failed = programs.driving(record.program).has_failed(event)
    return wire.ToolEnded(
        **base,
        tool=_tool(event),
        line=_line(event),
        input_hash=steps.input_hash(event.get("tool_input")),
        output_hash=steps.output_hash(record.output, failed=failed),
        failed=failed,
        failure=_failure(str(record.output), hook_events.command_of(event), failed),
        subagent=hook_events.subagent_of(event)[:100],
        is_aside=is_aside,
        claimed=tuple(bead for bead, is_held in record.beads.items() if is_held),
        let_go=tuple(bead for bead, is_held in record.beads.items() if not is_held),
    )


def _tool(event: dict[str, Any]) -> str:
    return text_of(event, "tool_name")[:100]


def _line(event: dict[str, Any]) -> str:
    given = event.get("tool_input")
    if patched := _tool(event) == "apply_patch" and _PATCHED.search(text_of(given, "command")):
        return first_line(patched[1])
    path = text_of(given, "file_path", "notebook_path", "absolute_path", "dir_path", "path")
    return first_line(hook_events.command_of(event) or path)


def _failure(output: str, command: str, failed: bool | None) -> str:
    if failed is None and command and not _SHOWS_FILES.search(command):
        return first_line(steps.failure_line(output))
    if not failed:
        return ""
    if found := steps.failure_line(output):
        return first_line(found)
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [line for line in lines if not _EXIT.fullmatch(line)]
    status = [line for line in lines if line.startswith("Exit")]
    return first_line(next(iter(status if _SHOWS_FILES.search(command) else telling + status), ""))


def _message(text: str) -> str:
    """A long one keeps its end, where the question is."""
    return redact(text)[-wire.LONGEST_MESSAGE :]


def _question(given: object) -> str:
    lines = []
    for question in _listed(given, "questions"):
        lines.append(text_of(question, "question"))
        lines += [f"- {text_of(option, 'label')}" for option in _listed(question, "options")]
    return _message("\n".join(lines) or text_of(given, "question"))


def _listed(holder: object, key: str) -> list[object]:
    found = holder.get(key) if isinstance(holder, dict) else None
    return found if isinstance(found, list) else []


def _error_code(error: str) -> str:
    if re.fullmatch(r"[a-z_]{1,40}", error):
        return error
    return next((code for code, words in _ERRORS.items() if words.search(error)), "unknown")
