"""The decisions about gaps, and the filters of their tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import django_filters
from django import forms
from django.db.models import Q, QuerySet
from django.forms import BoundField

from dashboard.views.fields import Prose
from dashboard.views.lists import ProjectFilterSet
from stalework.models import Gap
from stalework.queries.gaps.edits import PROPOSED
from stalework.rules.causes import Cause
from stalework.rules.gaps import OPEN_STATUSES
from stalework.rules.verdict import Level
from stalework.services.gaps.by_name import Decision
from stalework.services.gaps.decisions import LONGEST_TEXT

VIEWS = {
    "open": ("Open", Q(status__in=OPEN_STATUSES) | ~Q(level=Level.OK)),
    "stale": ("Stale", Q(level=Level.STALE)),
    "warning": ("At warning", Q(level=Level.WARNING)),
    "settled": ("Resolve is proposed", Q(cause=Cause.SETTLED)),
    "deferred": ("Deferred", Q(status=Gap.Status.DEFERRED)),
    "known_gap": ("Known", Q(status=Gap.Status.KNOWN_GAP)),
    "resolved": ("Resolved", Q(status=Gap.Status.RESOLVED)),
    "all": ("All", Q()),
}


@dataclass(frozen=True)
class Choice:
    name: str
    label: str
    effect: str
    fields: tuple[str, ...]
    button: str
    done: str


CHOICES = {
    choice.name: choice
    for choice in (
        Choice(
            PROPOSED,
            "As proposed",
            "The question is closed, with the evidence as its note.",
            (),
            "Resolve as proposed",
            "resolved",
        ),
        Choice(
            "answer",
            "Answer again",
            "The count starts afresh, and the loop continues.",
            ("answer",),
            "Record the answer",
            "answered again",
        ),
        Choice(
            "accept",
            "Accept as known gap",
            "The question is documented as open, and the loop continues.",
            ("reason", "decision", "review_on"),
            "Document known gap",
            "accepted as known",
        ),
        Choice(
            "edit",
            "Edit by hand",
            "The loop is terminated until a person resumes it.",
            (),
            "Stop the loop",
            "taken to edit by hand; the loop is terminated",
        ),
        Choice(
            "resolve",
            "Resolve",
            "For a question that was answered elsewhere.",
            ("note",),
            "Mark as resolved",
            "resolved",
        ),
        Choice(
            "reopen",
            "Reopen",
            "The question is open again, and its count starts afresh.",
            ("why",),
            "Reopen the gap",
            "reopened",
        ),
    )
}
FOR_MARKERS = {
    "answer": {
        "label": "Answer",
        "effect": "The answer goes where the spec asks the question, which closes it.",
        "done": "answered",
    },
    "accept": {"effect": "The question stays in the spec, and is documented as open."},
    "edit": {
        "effect": "You put the answer in the spec yourself. The question is open until then.",
        "button": "Take it to edit",
        "done": "taken to edit by hand",
    },
    "resolve": {"effect": "For a question that was answered elsewhere. The note closes it."},
    "reopen": {"effect": "The question is open again, and its age counts from now."},
}
"""A marker has no count, and belongs to no loop."""
FOLDED = ("decision", "review_on")
"""Most acceptances leave these as they are."""


def _text(label: str, rows: int, initial: str = "") -> forms.CharField:
    """The services say which of these a decision needs."""
    return Prose(label, rows=rows, max_length=LONGEST_TEXT, initial=initial)


class ReviewDateForm(forms.Form):
    review_on = forms.DateField(
        label="Reopen for review on (optional)",
        required=False,
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
    )


class DecisionForm(ReviewDateForm):
    """One form for every decision, so that what was typed survives a change of mind."""

    action = forms.ChoiceField(choices=[(name, name) for name in CHOICES])
    answer = _text("Your answer", 4)
    reason = _text("Reason", 2)
    decision = _text("Decision", 1, "Settle during implementation")
    note = _text("Where it was answered", 2, "Answered elsewhere")
    why = _text("Why (optional)", 2)

    def __init__(self, data: Any = None, *, gaps: Sequence[Gap], **options: Any) -> None:
        super().__init__(data, **options)
        closed = all(gap.is_closed for gap in gaps)
        choices = {name: _worded_for(gaps, choice) for name, choice in CHOICES.items()}
        self.offered = [each for each in choices.values() if (each.name == "reopen") == closed]
        if not all(gap.proposal for gap in gaps):
            self.offered = [each for each in self.offered if each.name != PROPOSED]
        self.choice = choices.get(self["action"].value()) or choices[_likeliest(gaps, closed)]

    @property
    def shown(self) -> list[BoundField]:
        return [self[name] for name in self.choice.fields if name not in FOLDED]

    @property
    def folded(self) -> list[BoundField]:
        return [self[name] for name in self.choice.fields if name in FOLDED]

    @property
    def has_used_fold(self) -> bool:
        return any(
            field.errors or (field.value() or "") != (field.field.initial or "")
            for field in self.folded
        )

    @property
    def kept(self) -> list[BoundField]:
        return [field for field in self if field.name not in ("action", *self.choice.fields)]

    def clean(self) -> None:
        """What was typed for another decision cannot stand in this one's way."""
        for field in self.kept:
            self.errors.pop(field.name, None)

    def typed(self) -> dict[str, str]:
        """The chosen decision's texts as they stand, valid or not."""
        texts = (self[name] for name in self.choice.fields if name != "review_on")
        typed = {field.name: (field.value() or "")[:LONGEST_TEXT] for field in texts}
        if "answer" in typed:
            # An empty one would be previewed with the words of a resolution.
            typed["answer"] = typed["answer"].strip() or "…"
        return _renamed(typed)

    def decided(self) -> Decision:
        said = {name: self.cleaned_data[name] for name in self.choice.fields}
        return Decision(action=self.choice.name, **_renamed(said))


def _worded_for(gaps: Sequence[Gap], choice: Choice) -> Choice:
    markers = [gap for gap in gaps if gap.phase == Gap.Phase.MARKER]
    if choice.name == "edit" and not any(gap.spec.has_loop for gap in gaps):
        markers = list(gaps)
    if not markers:
        return choice
    words: dict[str, Any] = FOR_MARKERS.get(choice.name, {"effect": choice.effect})
    if len(markers) < len(gaps):
        return replace(choice, effect=f"{choice.effect} For a marker: {words['effect']}")
    if choice.name == "edit" and any(gap.spec.has_loop for gap in gaps):
        effect = f"{words['effect']} The spec's loop is terminated until a person resumes it."
        return replace(choice, effect=effect)
    return replace(choice, **words)


def _renamed(said: dict[str, Any]) -> dict[str, Any]:
    return {"note" if name == "why" else name: value for name, value in said.items()}


def _likeliest(gaps: Sequence[Gap], closed: bool) -> str:
    if closed:
        return "reopen"
    if all(gap.proposal for gap in gaps):
        return PROPOSED
    if all(gap.phase == Gap.Phase.MARKER for gap in gaps):
        # Only an answer takes the marker's place, and several seldom share one.
        return "answer" if len(gaps) == 1 else "resolve"
    if len(gaps) > 1 or gaps[0].status == Gap.Status.DEFERRED or len(gaps[0].attempts.all()) > 1:
        return "accept"
    return "answer"


class GapFilter(ProjectFilterSet):
    search_fields = ("key", "question", "references", "spec__key")

    level = django_filters.ChoiceFilter(
        label="Show",
        choices=[(name, label) for name, (label, _) in VIEWS.items()],
        method="in_view",
        empty_label=None,
    )
    priority = django_filters.ChoiceFilter(
        label="Priority", choices=Gap.Priority.choices, empty_label="Any priority"
    )

    def in_view(self, rows: QuerySet[Gap], name: str, view: str) -> QuerySet[Gap]:
        return rows.filter(VIEWS[view][1])


class KnownGapFilter(ProjectFilterSet):
    search_fields = (
        "key", "question", "spec__key", "standing__reason", "standing__decision", "standing__by",
    )  # fmt: skip


class SpecFilter(ProjectFilterSet):
    search_fields = ("key", "title")
