"""What has happened since some moment, for the inbox and the daily summary to say alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import CharField, Count, Exists, Max, OuterRef, Q, QuerySet, Value

from stalework.models import WATCHED, Change, Escalation, Event, Project, User
from stalework.models.escalations import BACKLOG
from stalework.models.history import PATROL
from stalework.queries.prepared import Ids, ids, prepared
from stalework.queries.projects.health import total_counts
from stalework.rules.causes import Cause
from stalework.rules.verdict import Level, counted

ONE_VISIT = timedelta(minutes=30)
"""Someone who comes back to the inbox sooner has not been away."""
NAMED = 10
DEEDS = {
    "reassigned": ("reassigned", "bead"),
    "released": ("released", "bead"),
    "pinged": ("sent", "ping"),
    "told of its loop": ("broke into", "loop"),
    "orchestrator told": ("told the orchestrator of", "bead"),
    "consultation requested": ("asked for", "consultation"),
}
"""What the patrol does, by its action in the history: the verb, and what it counts."""


@dataclass(frozen=True)
class Line:
    subject: str
    text: str
    escalation: int | None = None
    bead: int | None = None


@dataclass(frozen=True)
class Part:
    heading: str
    size: int
    lines: list[Line]
    unnamed: int
    summary: str = ""


def last_look(user: User, now: datetime) -> datetime:
    """The end of their last visit, which stays the same all through this one."""
    is_back = user.looked_at and now - user.looked_at > ONE_VISIT
    return min((user.looked_at if is_back else user.looked_before) or user.joined_at, now)


class Recap:
    """Its figures cost one query, and its `parts` a few more."""

    def __init__(self, projects: Sequence[Project], since: datetime, now: datetime) -> None:
        self.since, self.now = since, now
        self._projects = {project.pk: project for project in projects}
        self._ids = ids(projects)
        self._counts = Counter(dict(_figures(self._ids, since)))
        self.stalled, self.recovered = self._counts["stalled"], self._counts["recovered"]
        totals = total_counts(projects)
        self.rows = totals["inbox"]
        # Counts stored by an earlier release have no causes.
        self.waiting = max(self.rows, sum(totals[f"cause_{each}"] for each in Cause))

    @property
    def deeds(self) -> str:
        """Such as `released 2 beads, sent 3 pings`."""
        return ", ".join(
            f"{verb} {counted(size, noun)}"
            for action, (verb, noun) in DEEDS.items()
            if (size := self._counts[action])
        )

    @property
    def has_news(self) -> bool:
        return self._counts.total() > 0

    def parts(self) -> list[Part]:
        scope = self._ids, self.since
        deeds = [
            Line(event.subject, event.action.capitalize(), bead=event.bead_id)
            for event in _deeds(*scope).order_by("-at", "-pk")[:NAMED]
        ]
        done = sum(self._counts[action] for action in DEEDS)
        waiting = Escalation.objects.filter(project__in=self._ids).open(self.now)
        return [
            self._part("What stalled", _stalled(*scope).order_by("-pk")),
            Part("What the patrol did", done, deeds, done - len(deeds), self.deeds.capitalize()),
            self._part("What recovered by itself", _recovered(*scope).order_by("-resolved_at")),
            self._part("What waits", waiting.order_by(*Escalation.RANK)),
        ]

    def _part(self, heading: str, escalations: QuerySet[Escalation]) -> Part:
        """An incident or a backlog is one line, as in the inbox."""
        lines, size, apart = [], 0, 0
        bundles = escalations.values_list("project", "bundle").annotate(Count("pk"), Max("pk"))
        for project_id, key, count, newest in bundles.order_by("bundle"):
            project, size = self._projects[project_id], size + count
            if key:
                incident = project.incident(key)
                title = incident.title if incident else "Backlog" if key == BACKLOG else "Incident"
                lines.append(Line(project.slug, f"{title}: {counted(count, 'item')}", newest))
            else:
                apart += count
        named = escalations.filter(bundle="").values_list("subject", "title", "pk", "bead")[:NAMED]
        lines += [Line(*row) for row in named]
        return Part(heading, size, lines, max(0, apart - NAMED))


@prepared
def _figures(projects: Ids, since: datetime) -> QuerySet[Event, tuple[str, int]]:
    stalled, recovered = _stalled(projects, since), _recovered(projects, since)
    deeds = _deeds(projects, since).values_list("action").annotate(Count("pk"))
    return deeds.union(_tally(stalled, "stalled"), _tally(recovered, "recovered"), all=True)


def _deeds(projects: Ids, since: datetime) -> QuerySet[Event]:
    return Event.objects.filter(project__in=projects, action__in=DEEDS, at__gte=since, by=PATROL)


def _stalled(projects: Ids, since: datetime) -> QuerySet[Escalation]:
    return Escalation.objects.filter(project__in=projects, opened_at__gte=since).exclude(
        bundle=BACKLOG
    )


def _recovered(projects: Ids, since: datetime) -> QuerySet[Escalation]:
    """Nobody decided, the patrol took nothing, and the item is there and no longer stale."""
    taken = Change.objects.filter(
        bead=OuterRef("bead"), at__gte=OuterRef("opened_at"), at__lte=OuterRef("resolved_at")
    )
    found = Escalation.objects.filter(
        ~Exists(taken.filter(state=Change.State.APPLIED)),
        project__in=projects,
        resolved_at__gte=since,
        decided_at=None,
    )
    for kind in (model.kind for model in WATCHED):
        found = found.exclude(
            Q(**{f"{kind}__gone_at__isnull": False}) | Q(**{f"{kind}__level": Level.STALE})
        )
    return found


def _tally(rows: QuerySet[Escalation], name: str) -> QuerySet[Escalation, tuple[str, int]]:
    return rows.annotate(what=Value(name, CharField())).values_list("what").annotate(Count("pk"))
