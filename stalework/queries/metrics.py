"""The numbers that a monitoring system collects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from stalework.models import WATCHED, Change, Delivery, Escalation, Project
from stalework.queries.projects.health import health_of

MEANINGS = {
    "items": "Gaps, goals and beads that are stale or at the warning level.",
    "escalations": "Escalations that are not resolved.",
    "pending_changes": "Decisions that have not reached their source.",
    "pending_deliveries": "Messages that are due, or waiting to be tried again.",
    "sources_in_doubt": "Sources that are failing, late or partly unreadable.",
    "patrol_ok": "1 if the last patrol worked and the next is not overdue.",
    "last_patrol_timestamp_seconds": "When the last patrol ran; 0 before the first.",
}
UNRESOLVED = [state for state in Escalation.State.values if state != Escalation.State.RESOLVED]


class Reading(NamedTuple):
    name: str
    labels: dict[str, str]
    value: int


def readings(projects: Sequence[Project], *, now: datetime) -> Iterator[Reading]:
    def tally(rows: QuerySet[Any]) -> Counter[tuple[int, str]]:
        groups = rows.filter(project__in=projects).values_list("project", "state").order_by()
        return Counter({(pk, state): size for pk, state, size in groups.annotate(Count("pk"))})

    unresolved = Escalation.objects.filter(state__in=UNRESOLVED)
    escalations = tally(unresolved)
    for (project_id, state), size in tally(unresolved.under_way(now)).items():
        escalations[project_id, state] -= size
        escalations[project_id, Escalation.State.ACKNOWLEDGED] += size
    changes = tally(Change.objects.pending())
    late = Q(due_at__lte=now) | Q(tries__gt=0)
    unsent = tally(Delivery.objects.pending().filter(late))
    health = health_of(projects, now=now)
    unpatrolled = {doubt.project for doubt in health.patrol_doubts}
    doubts = Counter(doubt.project for doubt in health.source_doubts)
    for project in projects:
        own = {"project": project.slug}
        for kind in (model.kind for model in WATCHED):
            for level in ("stale", "warning"):
                size = project.counts.get(f"{level}_{kind}s", 0)
                yield Reading("items", own | {"kind": kind, "level": level}, size)
        for state in UNRESOLVED:
            yield Reading("escalations", own | {"state": state}, escalations[project.pk, state])
        yield Reading("pending_changes", own, changes[project.pk, Change.State.PENDING])
        yield Reading("pending_deliveries", own, unsent[project.pk, Delivery.State.PENDING])
        yield Reading("sources_in_doubt", own, doubts[project])
        yield Reading("patrol_ok", own, int(project not in unpatrolled))
        patrolled = int(project.patrolled_at.timestamp()) if project.patrolled_at else 0
        yield Reading("last_patrol_timestamp_seconds", own, patrolled)
