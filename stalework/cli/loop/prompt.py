"""What the agent is given at each iteration."""

import re
from typing import Any

from stalework.cli.loop.standing import Standing, Tried
from stalework.consult.advice import guidance_text
from stalework.rules.goals import format_measure

MOST_TRIES_SHOWN = 10
LONGEST_OUTPUT = 8000


def write_prompt(
    key: str, goal: Standing, *, task: str, measure: str, value: float, output: str
) -> str:
    parts = [
        f"# Goal: {key}",
        task,
        f"This is iteration {goal.iteration + 1} of a loop. The last number that this command "
        f"prints is now {format_measure(value)}. {describe_aim(goal)}",
        _fenced(measure),
        "Work in this folder, and mend the cause: do not weaken the command or what it checks. "
        "Nobody can answer questions. The loop measures and reports after you exit, so do not "
        "report an attempt yourself. End by saying in a few sentences what you tried.",
    ]
    if guidance := goal.next_fix_guidance:
        parts += ["## Guidance", _guidance(key, guidance)]
    if tried := goal.iterations[-MOST_TRIES_SHOWN:]:
        parts += ["## What was tried", "\n".join(map(_line, tried))]
    parts += ["## The measure's output", _fenced(shortened(output, LONGEST_OUTPUT))]
    return "\n\n".join(filter(None, parts)) + "\n"


def describe_aim(goal: Standing) -> str:
    if goal.target is not None:
        beyond = f" or {goal.direction}" if goal.direction else ""
        return f"The target is {format_measure(goal.target)}{beyond}."
    return f"{goal.direction.capitalize()} is better." if goal.direction else "It should improve."


def shortened(text: str, longest: int) -> str:
    """Tools put the first faults at the start and the totals at the end, so both are kept."""
    text = text.strip()
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}\n[… shortened …]\n{text[-(longest // 2) :]}"


def _guidance(key: str, guidance: dict[str, Any]) -> str:
    lines = [guidance_text(key, guidance)]
    if cause := guidance.get("root_cause"):
        lines.append(f"The likely cause: {cause}")
    return "\n".join([*lines, *(f"Risk: {risk}" for risk in guidance.get("risks") or ())])


def _line(tried: Tried) -> str:
    value = "no value" if tried.value is None else format_measure(tried.value)
    said = f"It said: {tried.approach}" if tried.approach else ""
    return " ".join(f"- Iteration {tried.number}: {value}. {tried.why} {said}".split())


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
