"""Puts right what was stored while the server's clock ran ahead."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from stalework.models import Bead, Claim, Project
from stalework.queries.projects.health import clock_was_set_back
from stalework.rules.durations import format_duration
from stalework.services import history
from stalework.services.refusals import lock_project
from stalework.services.schedule import reconsider


@transaction.atomic
def follow_clock(project: Project, *, now: datetime) -> None:
    """Nothing has happened in the future, and every deadline is worked out again."""
    if not (project.patrolled_at and clock_was_set_back(project, now)):
        return
    lock_project(project.pk)
    jump = project.patrolled_at - now
    decided_ahead = project.escalations.filter(carried_at__gt=now)
    decided_ahead.update(carried_until=F("carried_until") - jump)
    stamps: dict[QuerySet[Any], tuple[str, ...]] = {
        Project.objects.filter(pk=project.pk): ("patrolled_at", "watching_since", "grace_until"),
        project.sources.all(): ("synced_at", "read_at"),
        project.agents.all(): ("heartbeat_at", "state_since", "probed_at", "probe_since"),
        project.beads.unfinished(): ("pinged_at", "notified_at", "replied_at", "reassigned_at"),
        Bead.objects.in_progress(project): ("run_worked_at",),
        project.runs.all(): ("state_since", "worked_at", "loop_since", "told_at"),
        Claim.objects.standing().filter(run__project=project): ("at",),
        project.escalations.unresolved(): (
            "opened_at",
            "stalled_since",
            "timed_from",
            "carried_at",
        ),
        project.changes.pending(): ("at", "retried_at"),
    }
    for rows, names in stamps.items():
        for name in names:
            rows.filter(**{f"{name}__gt": now}).update(**{name: now})
    # Some were set by the true time and now come early, which loses nothing.
    project.escalations.unresolved().update(due_at=F("due_at") - jump)
    project.refresh_from_db()
    reconsider(project, now=now)
    history.record(project, "clock set back", f"By at least {format_duration(jump)}", now=now)
