"""What one message says, as plain data that every channel renders in its own way."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from stalework.alerts.bundles import Bundle, bundle_of
from stalework.alerts.describing import describe
from stalework.alerts.links import link
from stalework.alerts.text import one_line
from stalework.models import Alert, Attempt, Delivery, Project
from stalework.models.escalations import BACKLOG
from stalework.queries.recap import Line, Part, Recap
from stalework.rules.refinement import likely_causes
from stalework.rules.verdict import Severity, counted

MOST_ITEMS = 2000
"""Past this a message names the most urgent and counts the rest, or servers would refuse it."""

NAMES_IN_SUBJECT = 3
DAY = timedelta(days=1)

_NOUNS = {
    "gap": "stale gap",
    "goal": "stuck goal",
    "bead": "stale bead",
    "agent": "waiting agent",
    "run": "stalled run",
    "project": "idle project",
    "source": "source problem",
    "consultation": "consultation request",
    "reassignment": "automatic reassignment",
}
_NOTES: dict[str, str] = {
    Alert.Kind.REOPENED: "Open again",
    Alert.Kind.REMINDER: "Reminder",
    Alert.Kind.LAST_REMINDER: "Last reminder",
    Alert.Kind.ASSIGNED: "Assigned to you",
}


@dataclass(frozen=True, kw_only=True)
class Item:
    """An escalation or a consultation request. Its texts are single lines."""

    id: int
    alert: int
    event: str
    project: int
    kind: str
    subject: str
    title: str
    reason: str
    severity: str
    url: str
    holder: str = ""
    spec: str = ""
    tag: str = ""
    """What the pages call the state of its run, if it has one."""
    bundle: str = ""
    answers: Sequence[str] = ()

    @property
    def note(self) -> str:
        return _NOTES.get(self.event, "")

    @property
    def last_answer(self) -> str:
        return f'"{self.answers[-1]}"' if self.answers else "None yet"

    @property
    def table_row(self) -> str:
        """A gap, as a row of a table in plain text."""
        cells = (self.subject, self.title, str(len(self.answers)), self.last_answer)
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


@dataclass(frozen=True)
class Holding:
    """The beads of one holder."""

    holder: str
    beads: list[Item]

    @property
    def title(self) -> str:
        held = f"held by {self.holder}" if self.holder else "with no assignee"
        return f"{counted(len(self.beads), 'bead')} {held}"

    @property
    def shared_reason(self) -> str:
        """The reason of all its beads if they have the same, so that it is said once."""
        reasons = {bead.reason for bead in self.beads}
        return reasons.pop() if len(reasons) == 1 else ""


@dataclass(frozen=True)
class Section:
    """One project's items, the most urgent first."""

    slug: str
    name: str
    counts: str
    """Such as `2 stale beads`, with those that the message leaves out."""
    items: list[Item] = field(default_factory=list)
    bundles: dict[str, Bundle] = field(default_factory=dict)

    @property
    def singles(self) -> list[Item]:
        return [item for item in self.items if item.bundle not in self.bundles]

    @property
    def bundled(self) -> list[tuple[Bundle, list[Item], int]]:
        """Each with the items to name, and how many it only counts."""
        found = []
        for key, bundle in self.bundles.items():
            named = [item for item in self.items if item.bundle == key][: bundle.most_named]
            found.append((bundle, named, bundle.size - len(named)))
        return found

    @property
    def by_kind(self) -> dict[str, list[Item]]:
        """An item of a kind with no noun is an error: left out, its alert would be lost."""
        found: dict[str, list[Item]] = {kind: [] for kind in _NOUNS}
        for item in self.singles:
            found[item.kind].append(item)
        return found

    @property
    def lists(self) -> list[tuple[str, list[Item]]]:
        """What is neither a gap nor a bead, under its headings."""
        found = self.by_kind
        return [
            (f"{noun.capitalize()}s", found[kind])
            for kind, noun in _NOUNS.items()
            if kind not in ("gap", "bead") and found[kind]
        ]

    @property
    def holdings(self) -> list[Holding]:
        held = defaultdict(list)
        for bead in self.by_kind["bead"]:
            held[bead.holder].append(bead)
        return [Holding(holder, beads) for holder, beads in held.items()]

    @property
    def gap_causes(self) -> list[str]:
        """The likely causes of its one stale gap, or those that any of several may have."""
        gaps = self.by_kind["gap"]
        return likely_causes(gaps[0].answers if len(gaps) == 1 else ["several"])


@dataclass(frozen=True)
class Digest:
    key: str
    """The same for a repeat of the same message, so that a receiver can tell."""
    at: datetime
    project: str
    """The slug of a channel's project."""
    subject: str
    headline: str
    sections: list[Section]
    left_out: int
    unmentioned: int
    """Those of the `left_out` that no bundle stands for."""
    recap: list[Part]
    """Of the last day, in a daily summary."""
    is_test: bool
    inbox_url: str

    @property
    def told(self) -> list[Section]:
        """The sections that have more to say than their counts."""
        return [section for section in self.sections if section.items or section.bundles]

    @cached_property
    def first_with_gaps(self) -> Section | None:
        """What can be done about a gap is said there, and not again for each project."""
        return next((section for section in self.sections if section.by_kind["gap"]), None)


def build_digest(bundle: Sequence[Delivery], alerts: QuerySet[Alert], *, now: datetime) -> Digest:
    rows = _latest_rows(alerts)
    projects = {each.project_id: each.project for each in bundle}
    sections = _sections(rows, projects)
    is_test = any(each.kind == Delivery.Kind.TEST for each in bundle)
    is_summary = any(each.kind == Delivery.Kind.SUMMARY for each in bundle)
    shown = [projects[pk] for pk in sections]
    headline = _headline(rows, sections) or "This is a test alert"
    return Digest(
        key=f"{bundle[0].at:%Y%m%d%H%M%S}-{bundle[0].pk}-{bundle[-1].pk}",
        at=now,
        project=bundle[0].project.slug,
        subject=f"[{_about(sections)}] {_prefix(bundle, rows)}{headline}",
        headline=headline,
        sections=list(sections.values()),
        left_out=max(0, len(rows) - MOST_ITEMS),
        unmentioned=sum(
            _bundle_key(row) not in sections[row.project].bundles for row in rows[MOST_ITEMS:]
        ),
        recap=_recap(shown, now) if is_summary and shown else [],
        is_test=is_test,
        inbox_url=link("inbox"),
    )


def _about(sections: Mapping[int, Section]) -> str:
    names = [section.name for section in sections.values()]
    if len(names) > NAMES_IN_SUBJECT:
        return f"{one_line(names[0], 30)} and {len(names) - 1} more projects"
    return one_line(", ".join(names), 60) or "Stalework"


def _sections(rows: Sequence[Any], projects: Mapping[int, Project]) -> dict[int, Section]:
    suggestions: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    by_project = defaultdict(list)
    for row in rows:
        suggestions[row.project, _bundle_key(row)][row.escalation__suggestion] += 1
        by_project[row.project].append(row)
    sections = {
        pk: Section(projects[pk].slug, one_line(projects[pk].name), _counts(theirs))
        for pk, theirs in by_project.items()
    }
    for (pk, key), counts in suggestions.items():
        if key and (found := bundle_of(projects[pk], key, counts)):
            sections[pk].bundles[key] = found
    for item in _items(rows[:MOST_ITEMS]):
        sections[item.project].items.append(item)
    return sections


def _recap(projects: Sequence[Project], now: datetime) -> list[Part]:
    return [
        replace(part, lines=[Line(one_line(at.subject), one_line(at.text)) for at in part.lines])
        for part in Recap(projects, now - DAY, now).parts()
    ]


def _bundle_key(row: Any) -> str:
    """What was assigned to the reader, or came back to them, is told by itself."""
    is_personal = row.kind == Alert.Kind.ASSIGNED or row.escalation__came_back
    return "" if is_personal else row.escalation__bundle or ""


def _latest_rows(alerts: QuerySet[Alert]) -> list[Any]:
    """One row for each escalation or consultation, that of its latest alert, in order of rank."""
    rows = alerts.order_by(
        "severity", "-escalation__holds_up", "escalation__stalled_since", "pk"
    ).values_list(
        *("pk", "kind", "severity", "project", "escalation", "consultation"),
        *(f"escalation__{name}" for name in ("kind", "subject", "title", "reason", "holder")),
        *(f"escalation__{name}" for name in ("came_back", "cause", "bundle", "suggestion")),
        *("escalation__run__state", "escalation__run__waits_for"),
        *("escalation__gap", "escalation__gap__spec__key", "consultation__state"),
        *("consultation__goal__key", "consultation__goal__summary"),
        *("consultation__gap__key", "consultation__gap__question"),
        *("change", "change__bead", "change__bead__title", "change__payload"),
        named=True,
    )
    latest: dict[tuple[int, ...], Any] = {}
    for row in list[Any](rows):
        about = (row.escalation, row.consultation, row.change)
        latest[about] = max(latest.get(about, row), row, key=lambda each: each.pk)
    return sorted(latest.values(), key=lambda row: _bundle_key(row) == BACKLOG)


def _items(rows: Sequence[Any]) -> Iterable[Item]:
    answers = defaultdict(list)
    attempts = Attempt.objects.filter(gap__in={row.escalation__gap for row in rows} - {None})
    for gap_id, answer in attempts.values_list("gap", "answer"):
        answers[gap_id].append(one_line(answer))
    for row in rows:
        yield Item(
            alert=row.pk,
            event=row.kind,
            project=row.project,
            severity=Severity(row.severity).name.lower(),
            answers=answers[row.escalation__gap],
            bundle=_bundle_key(row),
            **describe(row),
        )


def _headline(rows: Sequence[Any], sections: Mapping[int, Section]) -> str:
    """Such as `10 agents exited together: 33 stale beads; Backlog: 2 stale gaps`."""
    old: list[Any] = []
    new: list[Any] = []
    for row in rows:
        is_old = _bundle_key(row) == BACKLOG and BACKLOG in sections[row.project].bundles
        (old if is_old else new).append(row)
    bundles = (bundle for each in sections.values() for bundle in each.bundles.values())
    incidents = ", ".join([bundle.title for bundle in bundles if bundle.key != BACKLOG][:2])
    news = ": ".join(filter(None, (incidents, _counts(new))))
    return "; ".join(filter(None, (news, f"Backlog: {_counts(old)}" if old else "")))


def _counts(rows: Sequence[Any]) -> str:
    counts = Counter(
        row.escalation__kind or ("reassignment" if row.change else "consultation") for row in rows
    )
    return ", ".join(counted(counts[kind], noun) for kind, noun in _NOUNS.items() if counts[kind])


def _prefix(bundle: Sequence[Delivery], rows: Sequence[Any]) -> str:
    if all(each.kind == Delivery.Kind.SUMMARY for each in bundle):
        return "Daily summary: "
    events = {row.kind for row in rows}
    return f"{_NOTES[event]}: " if len(events) == 1 and (event := events.pop()) in _NOTES else ""
