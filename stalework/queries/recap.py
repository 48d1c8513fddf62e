"""What has happened since some moment, for the inbox and the daily summary to say alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import CharField, Count, Exists, OuterRef, Q, QuerySet, Value

from stalework.models import WATCHED, Change, Escalation, Event, Project, User
from stalework.models.escalations import BACKLOG
from stalework.models.history import PATROL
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
    summary: str = ""

    @property
    def unnamed(self) -> int:
        return max(0, self.size - len(self.lines))


def last_look(user: User, now: datetime) -> datetime:
    """The end of their last visit, which stays the same all through this one."""
    is_back = user.looked_at and now - user.looked_at > ONE_VISIT
    return min((user.looked_at if is_back else user.looked_before) or user.joined_at, now)


class Recap:
    """Its figures cost one query, and its `parts` four more."""

    def __init__(self, projects: Sequence[Project], since: datetime, now: datetime) -> None:
        self.since, self.now = since, now
        self._escalations = Escalation.objects.filter(project__in=projects)
        self._deeds = Event.objects.filter(
            project__in=projects, action__in=DEEDS, at__gte=since, by=PATROL
        )
        others = (_tally(self._stalled(), "stalled"), _tally(self._recovered(), "recovered"))
        deeds = self._deeds.values_list("action").annotate(Count("pk"))
        self._counts = Counter(dict(deeds.union(*others, all=True)))
        self.stalled, self.recovered = self._counts["stalled"], self._counts["recovered"]
        self.waiting: int = sum(project.counts.get("inbox", 0) for project in projects)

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
        deeds = [
            Line(event.subject, event.action.capitalize(), bead=event.bead_id)
            for event in self._deeds.order_by("-at", "-pk")[:NAMED]
        ]
        done = sum(self._counts[action] for action in DEEDS)
        waiting = self._escalations.open(self.now).exclude(bundle=BACKLOG)
        return [
            Part("What stalled", self.stalled, _lines(self._stalled().order_by("-pk"))),
            Part("What the patrol did", done, deeds, self.deeds.capitalize()),
            Part(
                "What recovered by itself",
                self.recovered,
                _lines(self._recovered().order_by("-resolved_at")),
            ),
            Part("What waits", waiting.count(), _lines(waiting.order_by(*Escalation.RANK))),
        ]

    def _stalled(self) -> QuerySet[Escalation]:
        return self._escalations.filter(opened_at__gte=self.since).exclude(bundle=BACKLOG)

    def _recovered(self) -> QuerySet[Escalation]:
        """Nobody decided, the patrol took nothing, and the item is there and no longer stale."""
        taken = Change.objects.filter(
            bead=OuterRef("bead"), at__gte=OuterRef("opened_at"), at__lte=OuterRef("resolved_at")
        )
        found = self._escalations.filter(
            ~Exists(taken.filter(state=Change.State.APPLIED)),
            resolved_at__gte=self.since,
            decided_at=None,
        )
        for kind in (model.kind for model in WATCHED):
            found = found.exclude(
                Q(**{f"{kind}__gone_at__isnull": False}) | Q(**{f"{kind}__level": Level.STALE})
            )
        return found


def _tally(rows: QuerySet[Escalation], name: str) -> QuerySet[Escalation, tuple[str, int]]:
    return rows.annotate(what=Value(name, CharField())).values_list("what").annotate(Count("pk"))


def _lines(escalations: QuerySet[Escalation]) -> list[Line]:
    return [Line(*row) for row in escalations.values_list("subject", "title", "pk", "bead")[:NAMED]]
