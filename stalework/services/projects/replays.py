"""Keeping a project's latest replay, and taking up what it suggests."""

import logging
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from stalework.models import Project, Source
from stalework.queries.projects.replays import THRESHOLD, Kept, find_obstacle, kept_replay
from stalework.queries.sources import projects_read_here
from stalework.repository.replay import ReplayError, replay_repository
from stalework.services.projects.settings import save_settings
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.sources.sync import is_read_here

EVERY = timedelta(days=1)

logger = logging.getLogger(__name__)


def due_replays(now: datetime) -> QuerySet[Project]:
    """Projects whose beads are read on this machine, the longest overdue first."""
    return (
        projects_read_here()
        .filter(next_replay_at__lte=now)
        .filter(pk__in=Source.objects.of_beads().values("project"))
        .order_by("next_replay_at")
    )


def run_replay(project: Project, *, now: datetime) -> None:
    """It can take a minute, so no request waits for it."""
    # First, so that a replay that kills its worker is not tried again at once.
    Project.objects.filter(pk=project.pk).update(next_replay_at=now + EVERY)
    try:
        root, policy = Path(project.path), project.policy.patrol
        kept = Kept(at=now, done=replay_repository(root, policy, environment=project.environment))
    except ReplayError as error:
        kept = Kept(at=now, error=str(error))
    except Exception:
        logger.exception("Replaying %s failed", project.slug)
        kept = Kept(at=now, error="The replay failed. The server's log has the cause.")
    keep_replay(project, kept)


def keep_replay(project: Project, kept: Kept) -> None:
    row = Project.objects.filter(pk=project.pk, path=project.path)
    row.touch(replay=msgspec.to_builtins(kept))


def request_replay(project: Project, *, now: datetime) -> None:
    if not is_read_here(project):
        raise RefusedError("Its repository is not on the server. Replay it where it is.")
    Project.objects.filter(pk=project.pk).update(replay={}, next_replay_at=now)


@transaction.atomic
def apply_suggestion(project: Project, *, seen: str, by: object, now: datetime) -> None:
    """`seen` is the threshold that the person was offered."""
    lock_project(project.pk)
    project.refresh_from_db()
    kept = kept_replay(project)
    if not (kept and kept.done and kept.done.replay.suggested == seen):
        raise RefusedError("The replay has changed since you saw it. Nothing was saved.")
    if obstacle := find_obstacle(project, seen):
        raise RefusedError(obstacle)
    save_settings(project, project.settings | {THRESHOLD: seen}, by=by, now=now)
