"""Whether an agent's latest tool calls go round in circles.

A loop tends to vary its input and repeat its result, so the rule looks at results first.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

WINDOW = 40
"""No earlier step is looked at."""
RECENT = 20
REPEATS = 5
CIRCLING = 8
LINGERING = 4
"""A loop stands until this many steps have passed without its failure."""

_WAITING_TOOL = re.compile(r"(?i)(^|_)(a?wait|sleep|poll|monitor|write_stdin)(_|$)|Output$")
_WAITING_COMMAND = re.compile(
    r"(^|[\s;&|(])(--)?(sleep|a?wait(-[a-z-]+)?|poll|watch)($|[\s;&|)])"
    r"|\b(gh (run (view|list)|pr (checks|status|view))|glab ci|kubectl (get|rollout|logs))\b"
    r"|\b(docker (compose )?(ps|logs)|systemctl status|squeue|bd ready|stalework heartbeat)\b"
    r"|^tail [^|;&]*$"
)
_LOOKING_TOOL = re.compile(r"(?i)read|grep|glob|search|list|view")
_LOOKING_COMMAND = re.compile(
    r"(git (status|diff|log|branch)|bd (show|list)|ls|pwd|cat|head|nl|sed -n|view|wc)\b[^;&]*"
)


class Step(NamedTuple):
    """A tool call that has ended."""

    tool: str
    line: str = ""
    input_hash: str = ""
    output_hash: str = ""
    """Empty for a result that says nothing, such as an edit's "ok"."""
    failed: bool | None = None
    """None where the program does not say."""
    failure: str = ""


class Loop(NamedTuple):
    step: Step
    """The latest of those that repeat."""
    times: int
    """How often its result came, within the window."""


def find_loop(steps: Sequence[Step]) -> Loop | None:
    """The loop that these steps end in. Give one agent's, oldest first, since a person's prompt."""
    whole = list(steps[-WINDOW:])
    if not _repeats_enough(whole):
        return None
    window = _since_progress(whole)
    waits = [index for index, step in enumerate(window) if is_waiting(step)]
    polls = {*waits, *(index + 1 for index in waits)}
    work = [step for index, step in enumerate(window) if index not in polls]
    since_waiting = window[waits[-1] + 1 :] if waits else window
    step = _same_failure(work[-RECENT:], since_waiting[-RECENT:]) or _circling(since_waiting)
    return step and Loop(step, sum(_repeats(each, step) for each in whole))


def is_waiting(step: Step) -> bool:
    return bool(_WAITING_TOOL.search(step.tool) or _WAITING_COMMAND.search(step.line))


def _repeats_enough(steps: list[Step]) -> bool:
    """A quick count that every loop passes, and most work does not."""
    results = Counter([step.output_hash for step in steps if step.output_hash])
    if max(results.values(), default=0) >= REPEATS:
        return True
    return results.total() - len(results) >= CIRCLING and any(map(_has_failed, steps))


def _since_progress(steps: list[Step]) -> list[Step]:
    """Progress is a call, made before, that gives a new result. A look at a file is not that."""
    start = 0
    calls, results = set(), set()
    for index, step in enumerate(steps):
        call = step.tool, step.input_hash
        is_new = step.output_hash and step.output_hash not in results
        if call in calls and is_new and not _is_looking(step):
            start = index
        calls.add(call)
        results.add(step.output_hash)
    return steps[start:]


def _same_failure(work: list[Step], since_waiting: list[Step]) -> Step | None:
    """One failure keeps coming back, whatever is tried in between."""
    later: list[Step] = []
    for step in reversed(work[-LINGERING:]):
        has_moved_on = any(_is_same_call(each, step) for each in later)
        if not has_moved_on and _may_have_failed(step):
            among = work if _has_failed(step) else since_waiting
            if sum(_repeats(each, step) for each in among) >= REPEATS:
                return step
        later.append(step)
    return None


def _circling(steps: list[Step]) -> Step | None:
    """Since anything new was learned, old failures and old calls have only come round again."""
    repeated: list[Step] = []
    unbroken: list[Step] = []
    for index, step in enumerate(steps):
        earlier = steps[:index]
        if any(_repeats(each, step) for each in earlier):
            repeated.append(step)
            unbroken.append(step)
        elif not any(_is_same_call(each, step) and not step.output_hash for each in earlier):
            unbroken = []
            is_known = any(each.output_hash == step.output_hash for each in earlier)
            if not (is_known or _has_failed(step)):
                repeated = []
    failures = [step for step in repeated if _has_failed(step)]
    if failures and len(repeated) >= CIRCLING:
        return _commonest(failures)
    if unbroken:
        step = _commonest(unbroken)
        if 1 + sum(_repeats(each, step) for each in unbroken) >= REPEATS:
            return step
    return None


def _commonest(steps: list[Step]) -> Step:
    return max(reversed(steps), key=lambda step: sum(_repeats(each, step) for each in steps))


def _repeats(earlier: Step, step: Step) -> bool:
    """A failure is the same whatever was tried. Different calls may well succeed alike."""
    if not step.output_hash or earlier.output_hash != step.output_hash:
        return False
    return _is_same_call(earlier, step) or (_has_failed(earlier) and _has_failed(step))


def _is_same_call(one: Step, other: Step) -> bool:
    return (one.tool, one.input_hash) == (other.tool, other.input_hash)


def _has_failed(step: Step) -> bool:
    return bool(step.failure) if step.failed is None else step.failed


def _may_have_failed(step: Step) -> bool:
    return _has_failed(step) or (step.failed is None and not _is_looking(step))


def _is_looking(step: Step) -> bool:
    return bool(_LOOKING_TOOL.match(step.tool) or _LOOKING_COMMAND.fullmatch(step.line))
