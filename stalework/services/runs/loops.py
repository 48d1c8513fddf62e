"""Takes a looping run up its ladder."""

from datetime import datetime
from functools import partial

import msgspec
from django.db.models import Q

from stalework.consult.advice import TRUSTED, Advice, loop_advice_text
from stalework.models import Consultation, Message, Run, Step
from stalework.queries.consultations import choose_consultant, prompt_for
from stalework.rules.loop_ladder import Climb, next_rung
from stalework.rules.run_states import AT_WORK
from stalework.rules.run_verdicts import describe_loop
from stalework.services import history

Asked = Consultation.State


def climb(run: Run, now: datetime) -> str:
    """Take the next step for its loop. If none is left, say why it needs a person."""
    if run.state not in AT_WORK or not run.loop_since:
        if run.told_at and not run.loop_since:
            run.consultations.under_way().update(state=Asked.CANCELLED)
        return ""
    if run.attended:
        return ""
    consultation = run.consultations.filter(iteration=run.loops).first()
    rung = next_rung(_progress(run, run.loop_since, consultation, now))
    if not run.is_known(now):
        return rung.reason
    if rung.action == "tell":
        _tell(run, now)
    elif rung.action == "consult":
        _consult(run, now)
    elif rung.action == "advise" and consultation:
        _advise(run, consultation, now)
    return rung.reason


def _progress(run: Run, since: datetime, asked: Consultation | None, now: datetime) -> Climb:
    may_tell, is_told = run.project.policy.agents.nudge, run.told_loop == run.loops
    if is_told and (last := _own_mail(run)):
        # Mail that is never collected cannot hold the ladder up.
        since = last.delivered_at or last.at + run.project.policy.agents.waiting_threshold
    alike = Q(failure=run.loop_failure) if run.loop_failure else Q(line=run.loop_line)
    repeats = run.steps.filter(alike, kind=Step.Kind.TOOL, at__gt=since).count()
    so_far = partial(Climb, may_tell=may_tell, is_told=is_told, repeats=repeats)
    if not asked:
        return so_far(why_no_advice=_why_no_model(run, now))
    if asked.state in Consultation.UNDER_WAY:
        return so_far(advice="awaited")
    if asked.state == Asked.ANSWERED and asked.confidence in TRUSTED:
        return so_far(advice="given" if asked.use else "ready")
    if asked.advice:
        return so_far(why_no_advice=f"A model is unsure: {asked.advice['approach']}")
    return so_far(why_no_advice=f"No advice came. {asked.error}".strip())


def _own_mail(run: Run) -> Message | None:
    sent = run.messages.filter(by=history.STALEWORK, at__gte=run.told_at)
    return sent.order_by("pk").last()


def _why_no_model(run: Run, now: datetime) -> str:
    if not run.project.policy.goals.max_consultations:
        return "The project allows no consultations"
    choice = choose_consultant(run.project, now)
    return "" if choice.is_model else choice.why_no_model.rstrip(".") or "No model is configured"


def _tell(run: Run, now: datetime) -> None:
    facts = describe_loop(run.run_state(is_known=True))
    text = (
        f"Stalework, which watches this session, has found a loop: {facts}. The attempts in "
        "between have not changed that result. A different approach may, and so may a question "
        "to a person."
    )
    _send(run, Message.Kind.NOTICE, text, now)
    run.told_loop, run.told_at = run.loops, now
    run.save(update_fields=["told_loop", "told_at"])
    history.record(run, "told of its loop", facts, now=now)


def _consult(run: Run, now: datetime) -> None:
    consultant = choose_consultant(run.project, now).consultant
    run.consultations.create(
        project=run.project,
        purpose=Consultation.Purpose.LOOP,
        iteration=run.loops,
        consultant=consultant,
        state=Asked.QUEUED,
        requested_by=history.PATROL,
        requested_at=now,
        prompt=prompt_for(run),
    )
    history.record(run, "consultation requested", f"Asked {consultant}.", now=now)


def _advise(run: Run, consultation: Consultation, now: datetime) -> None:
    advice = msgspec.convert(consultation.advice, Advice)
    _send(run, Message.Kind.GUIDANCE, loop_advice_text(advice), now)
    consultation.use = Consultation.Use.GIVEN
    consultation.save(update_fields=["use"])


def _send(run: Run, kind: str, text: str, now: datetime) -> None:
    run.messages.create(agent=run.agent, kind=kind, text=text, by=history.STALEWORK, at=now)
    history.touch(run.project_id)
