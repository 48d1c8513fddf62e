"""Beads across projects, in ways that an index can answer."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from stalework.models import Bead, Project, Source
from stalework.rules.beads import FINISHED_STATUSES
from stalework.rules.verdict import Level

USUAL_STATUSES = ("in_progress", "open", "blocked", "deferred", "hooked", "closed")
MOST_MERGED = 20
"""With more projects than this, building the query costs more than it saves."""


def known_statuses(projects: Iterable[Project]) -> list[str]:
    """Finding those in use would read every bead."""
    added = (status for project in projects for status in project.policy.patrol.active_statuses)
    return list(dict.fromkeys([*USUAL_STATUSES, *added]))


def doubt_status(status: str, project: Project) -> str:
    """Why a bead in this status would go unwatched without anyone knowing, or nothing."""
    known = known_statuses([project])
    if status in known or status in FINISHED_STATUSES:
        return ""
    return (
        f'The patrol does not watch the status "{status}". Use one of {", ".join(known)}, '
        "or add it to the setting patrol.active_statuses."
    )


def is_abandoned(projects: Sequence[Project], now: datetime) -> Q:
    """Idle past its project's limit, which for a pushed source counts up to the last sync."""
    limits = {project.pk: project.policy.patrol.abandoned_threshold for project in projects}
    abandoned = Q(pk__in=[])
    for limit in set(limits.values()):
        ids = [pk for pk in limits if limits[pk] == limit]
        abandoned |= Q(project__in=ids, stalled_since__lt=now - limit)
    pushed = Source.objects.pushed().filter(project__in=limits, part=Source.Part.BEADS)
    for source in pushed:
        if source.read_at:
            unproven = source.read_at - limits[source.project_id]
            abandoned &= ~Q(source=source, stalled_since__gte=unproven)
    return abandoned & Q(level=Level.STALE)


def first_ids(
    beads: QuerySet[Bead], order: Sequence[str], most: int, projects: Sequence[Project]
) -> list[int]:
    """The first `most` in `order`, in one query.

    Every index starts with the project, so each project's first are found apart and then merged.
    """
    if len(projects) == 1 or len(projects) > MOST_MERGED:
        return list(beads.order_by(*order).values_list("pk", flat=True)[:most])
    firsts = [beads.filter(project=project).order_by(*order)[:most] for project in projects]
    parts = [Bead.objects.filter(pk__in=first.values("pk")).values("pk") for first in firsts]
    return sorted_ids(Bead.objects.none().union(*parts, all=True), order, most)


def sorted_ids(few: QuerySet[Any], order: Sequence[str], most: int) -> list[int]:
    """Find them and then sort them. Walking an index in `order` could pass a million others."""
    beads = Bead.objects.filter(pk__in=few.order_by().values("pk"))
    return list(beads.order_by(*order).values_list("pk", flat=True)[:most])


def in_order(ids: Sequence[int]) -> list[Bead]:
    beads = Bead.objects.select_related("project", "source", "run__machine")
    found = beads.defer("description", "comments", "source__problems").in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]
