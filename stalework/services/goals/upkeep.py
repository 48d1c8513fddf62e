"""What the patrol does about goals."""

from datetime import datetime

from stalework.models import Goal, Project
from stalework.queries.sources import judge_sources
from stalework.services import consultations
from stalework.services.escalations.ledger import reconcile
from stalework.services.escalations.review import each_due
from stalework.services.goals.verdicts import judge_goals


def sweep_goals(project: Project, now: datetime) -> int:
    return each_due(project, project.goals.all(), _sweep, now)


def _sweep(project: Project, goals: list[Goal], now: datetime) -> None:
    findings, steps = judge_goals(project, goals, now=now)
    reconcile(findings, now=now)
    judged = judge_sources(project.sources.all(), now=now)
    late = {health.source.pk for health in judged if health.is_late}
    for goal, step in zip(goals, steps, strict=True):
        if step.action == "consult" and goal.source_id not in late:
            consultations.consult_unattended(goal, now=now)
    consultations.after_review(project, goals, now=now)
