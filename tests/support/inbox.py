"""Stalled work for the inbox to show, judged by the real rules."""

from datetime import timedelta

from django.utils import timezone

from stalework.models import Bead, Gap, Goal, Iteration, Project, Spec
from stalework.services.beads.verdicts import review_beads
from stalework.services.gaps.verdicts import review_gaps
from stalework.services.goals.verdicts import review_goals


def idle_beads(project, *keys, holder="", idle=timedelta(hours=2), **fields):
    now = timezone.now()
    beads = Bead.objects.bulk_create(
        Bead(
            project=project,
            key=key,
            assignee=holder,
            updated_at=now - idle,
            **{"title": f"Work on {key}", **fields},
        )
        for key in keys
    )
    review_beads(beads, now=now)
    return beads


def stale_gap(project, key="G-004", question="What happens when a card is declined?", **fields):
    spec, _ = Spec.objects.get_or_create(project=project, key="012-checkout", iteration=5)
    gap = Gap.objects.create(
        project=project, spec=spec, key=key, question=question, first_iteration=2, **fields
    )
    review_gaps([gap], now=timezone.now())
    return gap


def stuck_goal(project, key="P3-queries"):
    goal = Goal.objects.create(
        project=project, key=key, summary="Remove unbounded queries", iteration=4, target=0
    )
    Iteration.objects.bulk_create(
        Iteration(goal=goal, number=number, result="partial", value=value)
        for number, value in enumerate([31, 9, 9, 9], start=1)
    )
    review_goals([goal], now=timezone.now())
    return goal


def patrolled(project):
    Project.objects.filter(pk=project.pk).update(patrolled_at=timezone.now())
    project.refresh_from_db()
