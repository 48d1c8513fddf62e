"""Starts consultations: for the ladder, for a loop that asks, and for a reviewer."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from stalework.consult.consultants import PERSON
from stalework.consult.prompt import suggestions_prompt
from stalework.consult.redaction import redact
from stalework.models import Consultation, Gap, Goal
from stalework.models.carriers import CONSULTATION
from stalework.queries.consultations import Choice, choose_consultant, gap_case, prompt_for
from stalework.queries.goals import awaited_consultation, ladder_step
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.consultations.steps import (
    alert_people,
    count_decision,
    supersede,
    wake_patrol,
)
from stalework.services.escalations.under_way import set_under_way
from stalework.services.refusals import RefusedError, lock_project, lock_unchanged

State, Purpose = Consultation.State, Consultation.Purpose
_FRUITLESS = (State.FAILED, State.UNPARSED)
_UNDER_WAY = "A consultation is already under way"
_WAITING = "A consultation is already waiting for a person"


@dataclass(frozen=True)
class Asked:
    reason: str
    consultation: Consultation | None = None
    was_waiting: bool = False
    """Nobody was asked anew: `consultation` is the one that a person already has."""


@transaction.atomic
def consult_unattended(goal: Goal, *, now: datetime) -> Consultation | None:
    """The ladder's own step. One that failed or was cancelled waits for the next iteration."""
    lock_project(goal.project_id)
    if goal.has_ended or awaited_consultation(goal):
        return None
    if goal.consultations.filter(
        Q(iteration=goal.iteration) | Q(settled_iteration=goal.iteration)
    ).exists():
        return None
    choice = choose_consultant(goal.project, now)
    return _start(goal, prompt_for(goal), choice, by=history.PATROL, now=now)


@transaction.atomic
def consult_if_allowed(
    goal: Goal,
    *,
    by: object,
    now: datetime,
    stuck_threshold: int | None = None,
    skip_codex: bool = False,
    force: bool = False,
) -> Asked:
    """Consult now if the ladder allows it, and say why if it does not."""
    goal = lock_unchanged(goal, None)
    step = ladder_step(goal, now, stuck_threshold=stuck_threshold, force=force)
    if step.action != "consult":
        return Asked(step.reason)
    if _is_under_way(goal):
        return Asked(_UNDER_WAY)
    choice = choose_consultant(goal.project, now, skip_codex=skip_codex)
    if not choice.is_model and (waiting := _waiting(goal)):
        return Asked(_WAITING, waiting, was_waiting=True)
    consultation = _start(goal, prompt_for(goal), choice, by=by, now=now)
    wake_patrol(consultation, now)
    return Asked(step.reason, consultation)


@transaction.atomic
def request_consultation(
    item: Goal | Gap,
    *,
    prompt: str,
    by: object,
    now: datetime,
    ask_person: bool = False,
    seen_version: int | None = None,
) -> Consultation:
    """A reviewer's request, with the prompt as they left it. The ladder does not hold it back."""
    item = lock_unchanged(item, seen_version)
    if item.has_ended:
        raise RefusedError(f"{item.key} is no longer open, so there is nothing to ask.")
    if _is_under_way(item):
        raise RefusedError(f"{_UNDER_WAY}. Wait for its reply, or cancel it.")
    if not prompt.strip():
        raise RefusedError("The prompt is empty.", field="prompt")
    choice = Choice(PERSON) if ask_person else choose_consultant(item.project, now)
    waiting = _waiting(item)
    if waiting and waiting.requested_by != history.PATROL and not choice.is_model:
        raise RefusedError(f"{_WAITING}, asked by {waiting.requested_by}. Answer it, or cancel it.")
    consultation = _start(item, redact(prompt), choice, by=by, now=now)
    count_decision(item)
    set_under_way(CONSULTATION, {item: consultation}, by=by, now=now)
    wake_patrol(consultation, now)
    return consultation


@transaction.atomic
def request_suggestions(gap: Gap, *, now: datetime) -> Consultation | None:
    """Queue a model's suggestions for a refined question, once for each iteration."""
    choice = choose_consultant(gap.project, now)
    if not choice.is_model:
        return None
    lock_project(gap.project_id)
    iteration = gap.iteration or 0
    if gap.consultations.filter(purpose=Purpose.SUGGESTIONS, iteration=iteration).exists():
        return None
    return gap.consultations.create(
        project_id=gap.project_id,
        purpose=Purpose.SUGGESTIONS,
        iteration=iteration,
        consultant=choice.consultant,
        state=State.QUEUED,
        requested_by=history.PATROL,
        requested_at=now,
        prompt=suggestions_prompt(gap_case(gap)),
    )


def _is_under_way(item: Goal | Gap) -> bool:
    return item.consultations.under_way().filter(purpose=Purpose.ADVICE).exists()


def _waiting(item: Goal | Gap) -> Consultation | None:
    return item.consultations.filter(state=State.WAITING).order_by("pk").last()


def _start(
    item: Goal | Gap, prompt: str, choice: Choice, *, by: object, now: datetime
) -> Consultation:
    """One that waits for a person is brought up to date, so that requests never pile up."""
    supersede(item.consultations.unsettled().filter(state__in=_FRUITLESS), now=now)
    waiting = _waiting(item)
    consultation = waiting or Consultation(project_id=item.project_id, **{item.kind: item})
    assign(
        consultation,
        iteration=item.iteration or 0,
        consultant=choice.consultant,
        state=State.QUEUED if choice.is_model else State.WAITING,
        requested_by=str(by),
        requested_at=now,
        prompt=prompt,
        error=choice.why_no_model,
        tries=0,
        superseded=False,
    )
    consultation.save()
    whom = choice.consultant if choice.is_model else "a person"
    text = f"Asked {whom} at iteration {consultation.iteration}. {choice.why_no_model}"
    history.record(item, "consultation requested", text.strip(), by=by, now=now)
    if not (choice.is_model or waiting):
        alert_people(consultation, now)
    return consultation
