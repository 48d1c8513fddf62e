"""A consultant's advice, and the guidance that a fix loop gets from it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

ASSESSMENTS = ("agree", "partially_agree", "disagree")
CONFIDENCES = ("high", "medium", "low")
TRUSTED = ("high", "medium")


class Advice(Struct, kw_only=True):
    """Each text is Markdown. An assessment or a confidence that was not given is empty."""

    approach: str
    assessment: str = ""
    diagnosis: str = ""
    root_cause: str = ""
    why_it_works: str = ""
    why_failed: str = ""
    steps: list[str] = []
    pattern: str = ""
    pattern_use: str = ""
    architecture: str = ""
    constraints: str = ""
    confidence: str = ""
    rationale: str = ""
    risks: list[str] = []


def loop_advice_text(advice: Advice) -> str:
    lines = ["Stalework asked a consultant about this session's loop. Its advice:", advice.approach]
    if advice.root_cause:
        lines.append(f"The likely cause: {advice.root_cause}")
    lines += [f"{number}. {step}" for number, step in enumerate(advice.steps, 1)]
    return "\n".join(lines)


def guidance_text(goal: str, guidance: Mapping[str, Any]) -> str:
    """The guidance as a message to an agent."""
    lines = [f"Guidance for the next iteration of goal {goal}:", guidance["approach"]]
    lines += [f"{number}. {step}" for number, step in enumerate(guidance["steps"], 1)]
    if guidance["pattern"]:
        lines.append(f"Pattern: {guidance['pattern']}")
    return "\n".join(lines)
