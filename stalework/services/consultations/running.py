"""Calls the model. The call is outside any transaction, so a slow one holds nothing up."""

import logging
from datetime import datetime

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from stalework.consult.advice import Advice
from stalework.consult.consultants import ConsultantError, Reply, find_consultant
from stalework.consult.redaction import redact
from stalework.consult.reply import (
    CutOffReplyError,
    UnreadableReplyError,
    parse_reply,
    parse_suggestions,
)
from stalework.locks import exclusive
from stalework.models import Consultation, Gap, Run
from stalework.queries.consultations import choose_consultant, start_of_day
from stalework.repository.files import clean
from stalework.services import history
from stalework.services.consultations.answers import hand_to_person, take_advice
from stalework.services.consultations.steps import alert_people, wake_patrol
from stalework.services.refusals import lock_project

logger = logging.getLogger(__name__)
State, Purpose = Consultation.State, Consultation.Purpose
MOST_TRIES = 2
"""One that takes its worker down with it is not started for ever."""
LONGEST_PARSED = 100_000


def due_consultations(now: datetime) -> list[int]:
    """Those that are queued, and those whose worker died. Advice comes before suggestions."""
    rows = Consultation.objects.under_way().order_by("purpose", "pk")
    return [
        pk
        for pk, state in rows.values_list("pk", "state")
        if state == State.QUEUED or _is_orphaned(pk)
    ]


def run_consultation(pk: int) -> None:
    """Safe to repeat. It returns at once if another process is running this one."""
    with exclusive(f"consultation-{pk}") as acquired:
        if not acquired or not (consultation := _claim(pk, timezone.now())):
            return
        try:
            reply = find_consultant(
                consultation.consultant,
                model=settings.STALEWORK_MODEL,
                timeout=settings.STALEWORK_CONSULT_TIMEOUT,
                should_stop=lambda: _is_called_off(pk),
            ).ask(consultation.prompt)
        except ConsultantError as error:
            _finish(pk, error, timezone.now())
        except Exception as error:
            logger.exception("%s failed unexpectedly.", consultation)
            unexpected = ConsultantError(f"The call failed unexpectedly: {error!r}")
            _finish(pk, unexpected, timezone.now())
        else:
            _finish(pk, reply, timezone.now())


def _is_called_off(pk: int) -> bool:
    return not Consultation.objects.filter(pk=pk, state=State.RUNNING).exists()


def _is_orphaned(pk: int) -> bool:
    with exclusive(f"consultation-{pk}") as acquired:
        return acquired


def _lock(pk: int) -> Consultation | None:
    rows = Consultation.objects.filter(pk=pk)
    for project_id in rows.values_list("project_id", flat=True):
        lock_project(project_id)
    return rows.first()


@transaction.atomic
def _claim(pk: int, now: datetime) -> Consultation | None:
    """Count the call, unless what allowed it when it was queued no longer holds."""
    consultation = _lock(pk)
    if not consultation or consultation.state not in Consultation.UNDER_WAY:
        return None
    history.touch(consultation.project_id)
    _wake_run(consultation, now)
    choice = choose_consultant(consultation.project, now)
    if consultation.topic.has_ended:
        consultation.state = State.CANCELLED
        consultation.save()
    elif consultation.tries >= MOST_TRIES:
        _fail(consultation, State.FAILED, "Its worker stopped twice before the reply came.", now)
    elif not choice.is_model:
        consultation.error = choice.why_no_model or "The worker has no model configured."
        _go_without_model(consultation, now)
    else:
        if not consultation.called_at or consultation.called_at < start_of_day(now):
            consultation.calls = 0
        consultation.calls += 1
        consultation.tries += 1
        consultation.called_at = now
        consultation.state, consultation.consultant = State.RUNNING, choice.consultant
        consultation.save()
        return consultation
    return None


@transaction.atomic
def _finish(pk: int, result: Reply | ConsultantError | None, now: datetime) -> None:
    if not (consultation := _lock(pk)):
        return
    if isinstance(result, Reply):
        consultation.reply = clean(result.text)
        consultation.prompt_tokens = _sum(consultation.prompt_tokens, result.prompt_tokens)
        consultation.reply_tokens = _sum(consultation.reply_tokens, result.reply_tokens)
        consultation.save()
    if consultation.state != State.RUNNING:
        return
    history.touch(consultation.project_id)
    _wake_run(consultation, now)
    if result is None:
        _go_without_model(consultation, now)
    elif isinstance(result, ConsultantError):
        _fail(consultation, State.FAILED, redact(clean(str(result)))[:1000], now)
    else:
        try:
            _read_reply(consultation, result, now)
        except UnreadableReplyError as error:
            _fail(consultation, State.UNPARSED, str(error), now)


def _wake_run(consultation: Consultation, now: datetime) -> None:
    """A looping run's ladder delivers the advice, or goes to people without it."""
    if consultation.run_id:
        Run.objects.filter(pk=consultation.run_id).update(due_at=now)


def _read_reply(consultation: Consultation, result: Reply, now: datetime) -> None:
    reply, model = consultation.reply, result.model
    if result.is_cut_off:
        raise CutOffReplyError
    if len(reply) > LONGEST_PARSED:
        raise UnreadableReplyError(
            f"The reply has over {LONGEST_PARSED:,} characters, so it was not taken as advice."
        )
    if consultation.purpose != Purpose.SUGGESTIONS:
        take_advice(consultation, _storable(parse_reply(reply)), by=model, now=now)
        return
    Gap.objects.filter(pk=consultation.item.pk).update(
        suggestions=parse_suggestions(reply), refined_count=None, due_at=now
    )
    consultation.state = State.ANSWERED
    consultation.answered_by, consultation.answered_at = model[:255], now
    consultation.save()
    wake_patrol(consultation, now)


def _storable(advice: Advice) -> Advice:
    """Escapes in a JSON reply can spell characters that a database refuses."""
    cleaned = {
        name: clean(value) if isinstance(value, str) else [clean(each) for each in value]
        for name, value in msgspec.structs.asdict(advice).items()
    }
    return msgspec.convert(cleaned, Advice)


def _go_without_model(consultation: Consultation, now: datetime) -> None:
    if consultation.purpose == Purpose.ADVICE:
        hand_to_person(consultation, by=history.PATROL, now=now)
    else:
        consultation.state = State.CANCELLED
        consultation.save()


def _fail(consultation: Consultation, state: str, cause: str, now: datetime) -> None:
    """A refined question falls back on the checklists, so only advice needs a person."""
    consultation.state, consultation.error = state, cause
    consultation.save()
    if consultation.purpose == Purpose.ADVICE:
        action = "consultation failed" if state == State.FAILED else "reply not understood"
        history.record(consultation.item, action, cause, now=now)
        alert_people(consultation, now)
        wake_patrol(consultation, now)


def _sum(before: int | None, more: int | None) -> int | None:
    return before if more is None else min((before or 0) + more, 2**31 - 1)
