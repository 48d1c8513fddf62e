"""The inbox's filters."""

import django_filters
from django import forms
from django.db.models import QuerySet

from dashboard.views.lists import ProjectFilterSet
from stalework.models import Escalation
from stalework.models.escalations import KINDS
from stalework.rules.verdict import Severity

UNRESOLVED = "unresolved"
STATES = [*Escalation.State.choices, (UNRESOLVED, "All unresolved")]
Rows = QuerySet[Escalation]


class InboxFilter(ProjectFilterSet):
    search_fields = ("title", "subject", "holder", "reason")

    state = django_filters.ChoiceFilter(choices=STATES, method="in_state", empty_label=None)
    kind = django_filters.ChoiceFilter(
        choices=[(kind, f"{kind.capitalize()}s") for kind in KINDS], empty_label="All kinds"
    )
    severity = django_filters.ChoiceFilter(
        choices=[(each.name.lower(), each.name.capitalize()) for each in Severity],
        method="of_severity",
        empty_label="Any severity",
    )
    mine = django_filters.BooleanFilter(label="Mine", method="my_own", widget=forms.CheckboxInput)

    def in_state(self, rows: Rows, name: str, state: str) -> Rows:
        if state == UNRESOLVED:
            return rows.filter(state__in=set(Escalation.State) - {Escalation.State.RESOLVED})
        return rows.filter(state=state)

    def of_severity(self, rows: Rows, name: str, severity: str) -> Rows:
        return rows.filter(severity=Severity[severity.upper()])

    def my_own(self, rows: Rows, name: str, mine: bool) -> Rows:
        return rows.filter(assigned_to=self.request.user) if mine else rows


class GroupFilter(InboxFilter):
    """One holder's beads. `newest` leaves out any that escalated after the person looked."""

    holder = django_filters.CharFilter(required=True, strip=False)
    newest = django_filters.NumberFilter("pk", "lte", required=True, min_value=1, max_value=10**18)
