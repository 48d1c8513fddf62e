"""How each thing that its hooks report moves a run's state."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any

from stalework.rules.run_states import AT_WORK, ENDED, State, Wait


class Move(Enum):
    STARTED = auto()
    RESUMED = auto()
    PROMPTED = auto()
    FOLLOWED_UP = auto()
    TOOL_BEGAN = auto()
    TOOL_ENDED = auto()
    PERMISSION = auto()
    LAPSED = auto()
    DECIDED = auto()
    QUESTION = auto()
    TURN_ENDED = auto()
    NUDGED = auto()
    PAUSED = auto()
    EXITED = auto()
    DIED = auto()


@dataclass(frozen=True)
class Happening:
    move: Move
    at: datetime
    tool: str = ""
    line: str = ""
    text: str = ""
    request: str = ""
    error: str = ""
    subagent: str = ""
    is_aside: bool = False
    asks: bool = False
    wakes_itself: bool = False
    in_loop: bool = False


@dataclass(frozen=True)
class Standing:
    """A run whose turn is over is ready here. Its beads may make that waiting."""

    state: str
    state_since: datetime
    waits_for: str = ""
    tool: str = ""
    line: str = ""
    tool_since: datetime | None = None
    question: str = ""
    question_number: int = 0
    request: str = ""
    last_message: str = ""
    error: str = ""
    error_line: str = ""
    attended: bool = False
    wakes_itself: bool = False

    @property
    def is_at_prompt(self) -> bool:
        """A tool call is held up until someone answers it."""
        return self.state == State.WAITING and self.tool_since is not None


def advance(was: Standing, event: Happening) -> Standing:
    if was.state in ENDED and _is_an_echo(was, event):
        return was
    at = event.at
    match event.move:
        case Move.STARTED if was.state in AT_WORK:
            return was
        case Move.STARTED | Move.RESUMED:
            return _become(was, State.READY, at)
        case Move.PROMPTED | Move.NUDGED:
            return _become(was, State.WORKING, at)
        case Move.FOLLOWED_UP:
            return _become(was, State.WORKING, at, attended=True)
        case Move.TOOL_BEGAN | Move.TOOL_ENDED:
            return _use_tool(was, event)
        case Move.PERMISSION:
            return _ask_permission(was, event)
        case Move.LAPSED:
            return replace(was, request="") if event.request == was.request else was
        case Move.DECIDED:
            return _become(was, State.WORKING, at) if event.request == was.request else was
        case Move.QUESTION:
            return _ask(was, Wait.ANSWER, event, tool_since=at)
        case Move.TURN_ENDED if event.asks:
            return _ask(was, Wait.ANSWER, event, last_message=event.text)
        case Move.TURN_ENDED:
            state = State.WORKING if event.wakes_itself else State.READY
            return _become(was, state, at, last_message=event.text, wakes_itself=event.wakes_itself)
        case Move.PAUSED:
            return _become(was, State.PAUSED, at, error=event.error, error_line=event.line)
        case Move.EXITED | Move.DIED:
            state = State.EXITED if event.move is Move.EXITED else State.DEAD
            left = was.question if was.waits_for == Wait.ANSWER else ""
            return _become(
                was, state, at, question=left, error=was.error, error_line=was.error_line
            )


def _is_an_echo(was: Standing, event: Happening) -> bool:
    """Whether it leaves an ended run as it is. Hooks in the background can outlast their run."""
    if event.move in (Move.EXITED, Move.DIED):
        return event.move is Move.DIED or was.state == State.EXITED
    return event.at < was.state_since and event.move not in (Move.STARTED, Move.RESUMED)


def _become(was: Standing, state: State, at: datetime, **values: Any) -> Standing:
    kept = Standing(
        state=state.value,
        state_since=was.state_since if state == was.state else at,
        question_number=was.question_number,
        last_message=was.last_message,
        attended=was.attended,
    )
    return replace(kept, **values)


def _use_tool(was: Standing, event: Happening) -> Standing:
    has_ended = event.move is Move.TOOL_ENDED
    is_another = was.waits_for == Wait.PERMISSION and was.tool not in ("", event.tool)
    if event.is_aside or (is_another and (has_ended or was.request)):
        return was  # Calls run side by side, and this one does not answer the prompt.
    if event.subagent and was.state not in AT_WORK and not was.is_at_prompt:
        return was  # No end of a turn would follow.
    if has_ended:
        return _become(was, State.LOOPING if event.in_loop else State.WORKING, event.at)
    state = State.LOOPING if was.state == State.LOOPING else State.WORKING
    return _become(was, state, event.at, tool=event.tool, line=event.line, tool_since=event.at)


def _ask_permission(was: Standing, event: Happening) -> Standing:
    # A program may announce one prompt twice, the second time with less to say.
    is_same = event.request in ("", was.request) and (not event.tool or event.text == was.question)
    if was.waits_for == Wait.PERMISSION and is_same:
        return was
    call = {"tool": event.tool or was.tool, "line": was.line, "tool_since": event.at}
    return _ask(was, Wait.PERMISSION, event, request=event.request, **call)


def _ask(was: Standing, wait: Wait, event: Happening, **values: Any) -> Standing:
    question = event.text or event.tool or "It did not say what it asks."
    if wait is Wait.ANSWER and (was.waits_for, was.question) == (wait, question):
        return was
    asking = {"question": question, "question_number": was.question_number + 1}
    return _become(
        was, State.WAITING, event.at, state_since=event.at, waits_for=wait.value, **asking, **values
    )
