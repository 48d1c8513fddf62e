"""When patrols run, and what they look at."""

from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from stalework.alerts.timing import CLOCK_SLACK
from stalework.locks import exclusive
from stalework.models import WATCHED, Bead, Escalation, Project, Source
from stalework.rules.run_states import ENDED
from stalework.rules.unattended import HUMAN


def request_patrol(project_id: int, *, now: datetime) -> None:
    """Bring the next patrol forward. Stored, so that a restart cannot lose the request."""
    Project.objects.filter(pk=project_id, next_patrol_at__gt=now).update(next_patrol_at=now)


def due_projects(now: datetime, *, only: int | None = None) -> QuerySet[Project]:
    projects = Project.objects.filter(pk=only) if only else Project.objects.all()
    far_off = projects.filter(next_patrol_at__gt=now + CLOCK_SLACK)
    stranded = [project.pk for project in far_off if is_out_of_reach(project, now)]
    # A decision that has failed or is overdue is mailed now. A failing patrol keeps its own pace.
    returning = Q(pk__in=Escalation.objects.past_carrier(now).values("project"))
    woken = Q(returning | _has_new_deadline(now), patrol_error="")
    return projects.filter(Q(next_patrol_at__lte=now) | Q(pk__in=stranded) | woken)


def _has_new_deadline(now: datetime) -> Q:
    """One that passed after the last patrol began. What that patrol left due wakes no other."""
    passed = {"project": OuterRef("pk"), "due_at__gt": OuterRef("patrolled_at"), "due_at__lte": now}
    timed: list[QuerySet[Any]] = [
        *(model.objects.all() for model in WATCHED),
        Escalation.objects.all(),
        Source.objects.pushed().annotate(due_at=F("synced_at") + F("period")),
    ]
    grace_is_over = Q(grace_until__gte=F("patrolled_at"), grace_until__lt=now)
    return Q(grace_is_over, *(Exists(rows.filter(**passed)) for rows in timed), _connector=Q.OR)


def is_out_of_reach(project: Project, now: datetime) -> bool:
    """Whether the next patrol is more than an interval away, as after the clock was set back."""
    return project.next_patrol_at - now > project.policy.patrol.interval + CLOCK_SLACK


def reconsider(project: Project, *, now: datetime) -> None:
    """Make every item that could be stalled due, since what its verdict rests on has changed."""
    project.escalations.unresolved().retime(project.policy.alerts)
    project.gaps.present().update(due_at=now)
    project.goals.present().update(due_at=now)
    labelled = project.beads.present().unfinished().filter(labels__icontains=f'"{HUMAN}"')
    (Bead.objects.begun(project) | labelled).update(due_at=now)
    project.runs.filter(Q(held_beads__isnull=False) | ~Q(state__in=ENDED)).update(due_at=now)
    project.beads.flagged().update(due_at=now)
    Project.objects.filter(pk=project.pk).update(relations_outdated=True)


def turn_at(project: Project, *, wait: bool) -> AbstractContextManager[bool]:
    """A project has one sync or patrol at a time, whichever process or machine runs it."""
    return exclusive(f"project-{project.pk}", wait=wait)
