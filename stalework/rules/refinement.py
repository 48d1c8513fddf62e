"""A sharper form of a question whose answers have fallen short."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_CHECKLISTS = {
    r"error|fail|declin|reject|invalid|crash|exception|unavailable|outage": (
        "The exact message, and where it appears",
        "What happens to the user's input and to work already done",
        "How many retries are allowed, and what follows the last",
    ),
    r"limit|max|min\b|minimum|size|how many|how much|quota|concurren|scale|volume": (
        "The number and its unit",
        "What it is counted for: a user, an account or the whole system",
        "What happens at the limit, and past it",
    ),
    r"permission|role|access|who\b|auth|admin|log ?in|sign.?in|owner": (
        "Which roles may do it, and which may not",
        "What someone without the right sees",
        "Who grants and revokes the right, and when that takes effect",
    ),
    r"retain|retention|delet|expir|archiv|how long|purge|keep|kept": (
        "The period, and the event that starts it",
        "Whether the data is then erased, anonymised or archived",
        "Whether backups and legal holds are exceptions",
    ),
    r"fast|slow|latency|performan|timeout|throughput|response time": (
        "The target, as a percentile and a number",
        "The load and the size of data at which it holds",
        "What happens when it is missed",
    ),
    r"notif|email|alert|remind": (
        "Who is told, and through which channel",
        "What triggers it, and how often it may repeat",
        "What happens when delivery fails",
    ),
    r"format|import|export|api\b|integrat|schema|migrat|rollout": (
        "The formats and versions that are supported, with an example",
        "What happens to data that does not fit",
        "The order of the steps, and how to undo them",
    ),
}
_GENERAL = (
    "One concrete example, with its input and its expected result",
    "The exceptions, and what happens in each",
    "How a test would tell that the requirement is met",
)
MOST_SUGGESTIONS = 6


@dataclass(frozen=True)
class Refinement:
    question: str
    attempt: int
    of: int
    previous_answer: str
    shortfall: str
    suggestions: tuple[str, ...]
    by_model: bool = False


def checklist(question: str) -> tuple[str, ...]:
    """Things to state, chosen by the question's subject."""
    matching = [
        line
        for subject, lines in _CHECKLISTS.items()
        if re.search(rf"\b(?:{subject})", question, re.IGNORECASE)
        for line in lines
    ]
    return tuple(matching[:MOST_SUGGESTIONS]) or _GENERAL


def refine(
    *,
    question: str,
    stale_count: int,
    stale_threshold: int,
    previous_answer: str,
    shortfall: str,
    model_suggestions: Sequence[str] = (),
) -> Refinement:
    unexplained = "The gap stayed open after it" if previous_answer else "It has no answer yet"
    return Refinement(
        question=question,
        attempt=max(1, min(stale_count, stale_threshold)),
        of=stale_threshold,
        previous_answer=previous_answer,
        shortfall=shortfall or unexplained,
        suggestions=tuple(model_suggestions) or checklist(question),
        by_model=bool(model_suggestions),
    )


def likely_causes(answers: Sequence[str]) -> list[str]:
    """Why a gap may have gone stale, the likeliest first."""
    rephrase = "The question may need rephrasing"
    detail = "The answers may need more detail"
    ambiguous = "It may be a real ambiguity, to be documented as a known gap"
    if not answers:
        return ["Nobody has answered it yet", rephrase, ambiguous]
    if len({answer.casefold() for answer in answers}) < len(answers):
        return [f"{rephrase}: the same answer was given twice", detail, ambiguous]
    return [detail, rephrase, ambiguous]
