"""What one message says, as plain data that every channel renders in its own way."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from stalework.alerts.links import link
from stalework.alerts.text import one_line
from stalework.models import Alert, Attempt, Delivery
from stalework.models.escalations import explain
from stalework.rules.refinement import likely_causes
from stalework.rules.verdict import Severity, counted
from stalework.rules.wording import of_cause

MOST_ITEMS = 2000
"""Past this a message names the most urgent and counts the rest, or servers would refuse it."""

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
_CONSULTATION_REASONS = {
    "waiting": "Your advice is asked for",
    "answered": "Its advice has low confidence, and waits for your approval",
    "unparsed": "The consultant's reply needs a reader",
    "failed": "The consultation failed; retry it or answer it yourself",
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
    items: list[Item] = field(default_factory=list)

    @property
    def by_kind(self) -> dict[str, list[Item]]:
        """An item of a kind with no noun is an error: left out, its alert would be lost."""
        found: dict[str, list[Item]] = {kind: [] for kind in _NOUNS}
        for item in self.items:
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
    is_test: bool
    inbox_url: str


def build_digest(bundle: Sequence[Delivery], alerts: QuerySet[Alert], *, now: datetime) -> Digest:
    rows = _latest_rows(alerts)
    sections: dict[int, Section] = {}
    projects = {each.project_id: each.project for each in bundle}
    for item in _items(rows[:MOST_ITEMS]):
        project = projects[item.project]
        section = sections.setdefault(project.pk, Section(project.slug, one_line(project.name)))
        section.items.append(item)
    is_test = any(each.kind == Delivery.Kind.TEST for each in bundle)
    headline = _headline(rows) or "This is a test alert"
    about = ", ".join(each.name for each in sections.values()) or "Stalework"
    return Digest(
        key=f"{bundle[0].at:%Y%m%d%H%M%S}-{bundle[0].pk}-{bundle[-1].pk}",
        at=now,
        project=bundle[0].project.slug,
        subject=f"[{one_line(about, 60)}] {_prefix(bundle, rows)}{headline}",
        headline=headline,
        sections=list(sections.values()),
        left_out=max(0, len(rows) - MOST_ITEMS),
        is_test=is_test,
        inbox_url=link("inbox"),
    )


def _latest_rows(alerts: QuerySet[Alert]) -> list[Any]:
    """One row for each escalation or consultation, that of its latest alert, in order of rank."""
    rows = alerts.order_by(
        "severity", "-escalation__holds_up", "escalation__stalled_since", "pk"
    ).values_list(
        *("pk", "kind", "severity", "project", "escalation", "consultation"),
        *(f"escalation__{name}" for name in ("kind", "subject", "title", "reason", "holder")),
        *("escalation__came_back", "escalation__cause"),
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
    return list(latest.values())


def _items(rows: Sequence[Any]) -> Iterable[Item]:
    answers = defaultdict(list)
    attempts = Attempt.objects.filter(gap__in={row.escalation__gap for row in rows} - {None})
    for gap_id, answer in attempts.values_list("gap", "answer"):
        answers[gap_id].append(one_line(answer))
    for row in rows:
        describe = _reassignment if row.change else _escalation
        specific = _consultation(row) if row.consultation else describe(row)
        yield Item(
            alert=row.pk,
            event=row.kind,
            project=row.project,
            severity=Severity(row.severity).name.lower(),
            answers=answers[row.escalation__gap],
            **specific,
        )


def _escalation(row: Any) -> dict[str, Any]:
    state, waits_for = row.escalation__run__state, row.escalation__run__waits_for
    return {
        "tag": of_cause(row.escalation__cause, state, waits_for).tag if state else "",
        "id": row.escalation,
        "kind": row.escalation__kind,
        "subject": one_line(row.escalation__subject),
        "title": one_line(row.escalation__title),
        "reason": one_line(explain(row.escalation__came_back, row.escalation__reason)),
        "holder": one_line(row.escalation__holder),
        "spec": one_line(row.escalation__gap__spec__key or ""),
        "url": link("escalation", row.escalation),
    }


def _consultation(row: Any) -> dict[str, Any]:
    subject = row.consultation__goal__key or row.consultation__gap__key
    title = row.consultation__goal__summary or row.consultation__gap__question or subject
    return {
        "id": row.consultation,
        "kind": "consultation",
        "subject": one_line(subject),
        "title": one_line(title),
        "reason": _CONSULTATION_REASONS.get(row.consultation__state, "It needs a person"),
        "url": link("consultation", row.consultation),
    }


def _reassignment(row: Any) -> dict[str, Any]:
    edit = row.change__payload
    return {
        "id": row.change,
        "kind": "reassignment",
        "subject": one_line(edit["bead"]),
        "title": one_line(row.change__bead__title or edit["bead"]),
        "reason": one_line(edit["comment"]),
        "holder": one_line(edit["seen_assignee"]),
        "url": link("bead", row.change__bead) if row.change__bead else link("beads"),
    }


def _headline(rows: Sequence[Any]) -> str:
    counts = Counter(
        row.escalation__kind or ("reassignment" if row.change else "consultation") for row in rows
    )
    return ", ".join(counted(counts[kind], noun) for kind, noun in _NOUNS.items() if counts[kind])


def _prefix(bundle: Sequence[Delivery], rows: Sequence[Any]) -> str:
    if all(each.kind == Delivery.Kind.SUMMARY for each in bundle):
        return "Daily summary: "
    events = {row.kind for row in rows}
    return f"{_NOTES[event]}: " if len(events) == 1 and (event := events.pop()) in _NOTES else ""
