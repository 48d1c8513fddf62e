"""The inbox's filters, and the form that acts on escalations."""

from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet

from dashboard.views.escalations.causes import CauseFilter
from dashboard.views.escalations.search import search
from dashboard.views.fields import DurationField, choices_of
from dashboard.views.lists import ProjectFilterSet
from stalework.models import Escalation, User
from stalework.models.escalations import KINDS, UNDER_WAY, EscalationQuerySet
from stalework.rules.verdict import Severity

UNRESOLVED = "unresolved"
_OPEN, *_CHOSEN = Escalation.State.choices
STATES = [_OPEN, (UNDER_WAY, "Under way"), *_CHOSEN, (UNRESOLVED, "All unresolved")]
Rows = EscalationQuerySet
ACTIONS = ("acknowledge", "snooze", "assign", "comment", "reopen")
SNOOZES = (("1h", "1 hour"), ("4h", "4 hours"), ("1d", "1 day"), ("1w", "1 week"))


class InboxFilter(ProjectFilterSet):
    state = django_filters.ChoiceFilter(choices=STATES, method="in_state", empty_label=None)
    kind = django_filters.ChoiceFilter(
        choices=[(kind, f"{kind.capitalize()}s") for kind in KINDS], empty_label="All kinds"
    )
    cause = CauseFilter()
    severity = django_filters.ChoiceFilter(
        choices=choices_of(each.name.lower() for each in Severity),
        method="of_severity",
        empty_label="Any severity",
    )
    mine = django_filters.BooleanFilter(label="Mine", method="my_own", widget=forms.CheckboxInput)

    def search(self, rows: Rows, name: str, text: str) -> Rows:  # type: ignore[override]
        return search(rows, text)

    def in_state(self, rows: Rows, name: str, state: str) -> Rows:
        return rows.unresolved() if state == UNRESOLVED else rows.in_standing(state)

    def of_severity(self, rows: Rows, name: str, severity: str) -> Rows:
        return rows.filter(severity=Severity[severity.upper()])

    def my_own(self, rows: Rows, name: str, mine: bool) -> Rows:
        return rows.filter(assigned_to=self.request.user) if mine else rows


class GroupFilter(InboxFilter):
    """A holder's beads, or a bundle. `newest` and `asked` leave out what came later."""

    holder = django_filters.CharFilter(strip=False, method="held_by")
    bundle = django_filters.CharFilter(max_length=32)
    suggestion = django_filters.BaseInFilter()
    newest = django_filters.NumberFilter("pk", "lte", min_value=1, max_value=10**18)
    asked = django_filters.NumberFilter("question_number", "lte", min_value=0, max_value=10**9)

    def held_by(self, rows: Rows, name: str, holder: str) -> Rows:
        """Those of an incident or a backlog are in another row."""
        return rows.filter(holder=holder, bundle="")

    def is_valid(self) -> bool:
        return super().is_valid() and bool(self.data.get("holder") or self.data.get("bundle"))


class ActionForm(forms.Form):
    action = forms.ChoiceField(choices=choices_of(ACTIONS))
    duration = DurationField(required=False, empty_value=SNOOZES[0][0])
    to = forms.ModelChoiceField(
        User.objects.none(),
        required=False,
        error_messages={"invalid_choice": "Choose a reviewer or an admin of the project."},
    )
    text = forms.CharField(required=False, max_length=10_000)

    def __init__(self, data: Any, *, people: QuerySet[User]) -> None:
        super().__init__(data)
        self.fields["to"].queryset = people  # type: ignore[attr-defined]

    @property
    def problem(self) -> str:
        return " ".join(str(error) for errors in self.errors.values() for error in errors)
