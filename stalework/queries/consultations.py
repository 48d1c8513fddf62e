"""What a consultant would be sent, and who that would be."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import singledispatch

from django.conf import settings
from django.db.models import Sum

from stalework.consult.cases import GapCase, GoalCase, LoopCase, Tried
from stalework.consult.consultants import PERSON
from stalework.consult.prompt import gap_prompt, goal_prompt, loop_prompt
from stalework.models import Gap, Goal, Project, Run, Step
from stalework.rules.looping import WINDOW
from stalework.rules.run_verdicts import describe_loop
from stalework.rules.verdict import counted


@dataclass(frozen=True)
class Choice:
    consultant: str
    why_no_model: str = ""
    """Set when a model is configured, but may not be called."""

    @property
    def is_model(self) -> bool:
        return self.consultant != PERSON


def choose_consultant(project: Project, now: datetime, *, skip_codex: bool = False) -> Choice:
    policy = project.policy.goals
    if settings.STALEWORK_CONSULTANT == PERSON:
        return Choice(PERSON)
    if skip_codex or policy.skip_codex:
        return Choice(PERSON, "Model calls are switched off (skip_codex).")
    if calls_today(project, now) >= policy.daily_cap:
        cap = counted(policy.daily_cap, "model call")
        return Choice(PERSON, f"The project's daily cap of {cap} is used up.")
    return Choice(settings.STALEWORK_CONSULTANT[:32])


def start_of_day(now: datetime) -> datetime:
    return now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def calls_today(project: Project, now: datetime) -> int:
    called = project.consultations.filter(called_at__gte=start_of_day(now))
    return called.aggregate(total=Sum("calls"))["total"] or 0


@singledispatch
def prompt_for(item: Goal | Gap | Run) -> str:
    raise LookupError(f"Nobody can be consulted about a {item.kind}.")


@prompt_for.register
def _(goal: Goal) -> str:
    return goal_prompt(goal_case(goal))


@prompt_for.register
def _(gap: Gap) -> str:
    return gap_prompt(gap_case(gap))


@prompt_for.register
def _(run: Run) -> str:
    policy = run.project.policy.goals
    calls = run.steps.filter(kind=Step.Kind.TOOL, subagent=run.loop_subagent).order_by("-pk")
    case = LoopCase(
        key=run.key,
        title="; ".join(run.held_beads.values_list("title", flat=True)),
        loop=describe_loop(run.run_state(is_known=True)),
        history=[
            Tried(iteration=None, approach=str(call), why=call.failure)
            for call in reversed(calls[:WINDOW])
        ],
        context=policy.context,
        constraints=policy.constraints,
    )
    return loop_prompt(case)


def goal_case(goal: Goal) -> GoalCase:
    policy = goal.project.policy.goals
    history = [
        Tried(
            iteration=each.number,
            approach=each.approach,
            result=each.result,
            value=each.value,
            why=each.why,
        )
        for each in goal.iterations.all()
    ]
    return GoalCase(
        key=goal.key,
        title=goal.summary,
        severity=goal.source_severity,
        iteration=goal.iteration,
        history=history,
        context=policy.context,
        constraints=policy.constraints,
        earlier_advice=goal.guidance["approach"] if goal.guidance else _last_advice(goal),
        command=goal.command,
        metric=goal.metric and f"{goal.metric} ({goal.direction or 'lower'} is better)",
        target=goal.target,
        current=goal.current,
        pattern=goal.state().pattern,
        five_whys=goal.five_whys,
        convergence=goal.convergence,
        blockers=goal.blockers,
        snippets=goal.snippets,
    )


def gap_case(gap: Gap) -> GapCase:
    policy = gap.project.policy.goals
    return GapCase(
        key=gap.key,
        title=gap.question,
        severity=gap.priority,
        iteration=gap.iteration or 0,
        history=[
            Tried(iteration=each.iteration, approach=each.answer, why=each.shortfall)
            for each in gap.attempts.all()
        ],
        context=policy.context,
        constraints=policy.constraints,
        earlier_advice=_last_advice(gap),
        spec=gap.spec.title or gap.spec.key,
        references=gap.references,
        why_open=gap.why_open,
    )


def _last_advice(item: Goal | Gap) -> str:
    advised = item.consultations.filter(advice__isnull=False)
    advised = advised.counted() if isinstance(item, Goal) else advised
    last = advised.order_by("iteration", "pk").last()
    return str(last.advice["approach"]) if last and last.advice else ""
