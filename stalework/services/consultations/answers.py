"""How a consultation ends: with advice, in a person's hands, or called off."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from django.db import transaction
from django.db.models import Q

from stalework.consult.advice import TRUSTED, Advice
from stalework.consult.consultants import PERSON
from stalework.models import Consultation, Gap, Goal
from stalework.models.carriers import CONSULTATION
from stalework.queries.consultations import choose_consultant
from stalework.services import history
from stalework.services.consultations.guidance import give_advice
from stalework.services.consultations.outcomes import keep_current
from stalework.services.consultations.steps import alert_people, close, lock_in_state, wake_patrol
from stalework.services.escalations.under_way import set_under_way
from stalework.services.refusals import RefusedError

State, Use = Consultation.State, Consultation.Use
_UNFINISHED = (*Consultation.UNDER_WAY, *Consultation.NEEDS_PERSON)


@transaction.atomic
def answer_consultation(
    consultation: Consultation,
    *,
    advice: Advice,
    by: object,
    now: datetime,
    seen_version: int | None = None,
) -> Consultation:
    """A person's answer, also in place of a model that failed or could not be understood."""
    consultation = _lock_for_person(consultation, Consultation.NEEDS_PERSON, seen_version)
    if not advice.approach.strip():
        raise RefusedError("Say which approach you recommend.", field="approach")
    consultation.consultant = PERSON
    if seen_version is not None:
        consultation.superseded = False  # They saw the newer guidance, and chose to replace it.
    take_advice(consultation, advice, by=by, now=now)
    return consultation


def take_advice(consultation: Consultation, advice: Advice, *, by: object, now: datetime) -> None:
    """Confident advice on a goal becomes its guidance, unless that is newer. The rest is held."""
    consultation.state, consultation.error = State.ANSWERED, ""
    consultation.advice = msgspec.to_builtins(advice)
    consultation.confidence = advice.confidence
    consultation.answered_by, consultation.answered_at = str(by)[:255], now
    consultation.save()
    text = f"{(advice.confidence or 'unstated').capitalize()} confidence: {advice.approach}"
    history.record(
        consultation.topic, "advice received", text, by=consultation.answered_by, now=now
    )
    if consultation.run_id:
        return
    goal = consultation.goal
    if goal and not goal.has_ended:
        if advice.confidence in TRUSTED and not consultation.superseded:
            give_advice(consultation, by=consultation.answered_by, now=now)
        else:
            consultation.use = Use.HELD
            consultation.save(update_fields=["use"])
            alert_people(consultation, now)
            keep_current([goal], now=now)
    wake_patrol(consultation, now)


@transaction.atomic
def retry_consultation(
    consultation: Consultation, *, by: object, now: datetime, seen_version: int | None = None
) -> Consultation:
    consultation = _lock_for_person(consultation, (State.FAILED, State.UNPARSED), seen_version)
    choice = choose_consultant(consultation.project, now)
    if not choice.is_model:
        why = choice.why_no_model or "No model is configured."
        raise RefusedError(f"{why} Pass the consultation to a person instead.")
    consultation.state, consultation.consultant = State.QUEUED, choice.consultant
    consultation.tries, consultation.error = 0, ""
    consultation.save()
    history.record(consultation.item, "consultation retried", by=by, now=now)
    set_under_way(CONSULTATION, {consultation.item: consultation}, by=by, now=now)
    wake_patrol(consultation, now)
    return consultation


@transaction.atomic
def pass_to_person(
    consultation: Consultation, *, by: object, now: datetime, seen_version: int | None = None
) -> Consultation:
    consultation = _lock_for_person(
        consultation, (State.QUEUED, State.FAILED, State.UNPARSED), seen_version
    )
    hand_to_person(consultation, by=by, now=now)
    return consultation


def hand_to_person(consultation: Consultation, *, by: object, now: datetime) -> None:
    consultation.state, consultation.consultant = State.WAITING, PERSON
    consultation.save()
    action = "consultation passed to a person"
    history.record(consultation.item, action, consultation.error, by=by, now=now)
    alert_people(consultation, now)
    wake_patrol(consultation, now)


@transaction.atomic
def cancel_consultation(
    consultation: Consultation, *, by: object, now: datetime, seen_version: int | None = None
) -> Consultation:
    consultation = lock_in_state(consultation, _UNFINISHED, seen_version)
    close(consultation)
    history.record(consultation.item, "consultation cancelled", by=by, now=now)
    wake_patrol(consultation, now)
    return consultation


@transaction.atomic
def cancel_obsolete(items: Sequence[Goal] | Sequence[Gap], *, now: datetime) -> None:
    """Nobody should be left advising on a goal that has ended, or a gap that is settled."""
    if not (ended := [item for item in items if item.has_ended]):
        return
    about = Consultation.objects.filter(**{f"{ended[0].kind}__in": ended})
    unsettled = about.filter(Q(state__in=_UNFINISHED) | Q(use=Use.HELD))
    events = []
    for consultation in unsettled.select_related(ended[0].kind):
        close(consultation)
        if consultation.purpose == Consultation.Purpose.ADVICE:
            text = f"The {consultation.item.kind} is no longer open."
            events.append(history.event(consultation.item, "consultation closed", text, now=now))
    history.record_all(events)


def _lock_for_person(
    consultation: Consultation, states: Sequence[str], seen_version: int | None
) -> Consultation:
    if consultation.purpose != Consultation.Purpose.ADVICE:
        raise RefusedError("Suggestions come from a model or from the checklists, not a person.")
    return lock_in_state(consultation, states, seen_version)
