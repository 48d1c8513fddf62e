"""What reviewers type about goals, and the filters of their table."""

import django_filters
from django import forms
from django.db.models import Q, QuerySet

from dashboard.views.consultations.fields import Items, prefilled
from dashboard.views.fields import LONGEST_TEXT, Prose, VersionedForm, choices_of
from dashboard.views.lists import ProjectFilterSet
from stalework.models import Goal
from stalework.models.watched import LEVELS
from stalework.rules.causes import Cause
from stalework.rules.goals import ACHIEVED_STATUSES, DROPPED_STATUSES

PATTERNS = ("plateau", "oscillating", "regression", "converging")
_DEFERRED = Q(deferred_at__isnull=False) | Q(source_status="deferred")
_ACHIEVED = Q(source_status__in=ACHIEVED_STATUSES)
_DROPPED = Q(source_status__in=DROPPED_STATUSES)
_GONE = Q(gone_at__isnull=False)
_STATUSES = {
    "open": ~_GONE & (~_DEFERRED & ~_ACHIEVED & ~_DROPPED | Q(cause=Cause.DEFERRED)),
    "achieved": _ACHIEVED,
    "deferred": _DEFERRED,
    "dropped": _DROPPED,
    "gone": _GONE,
}


class DecisionForm(VersionedForm):
    note = Prose("Note", rows=3)


class GuidanceForm(VersionedForm):
    approach = prefilled(Prose("Approach", rows=3, required=True))
    steps = prefilled(Items("Steps", rows=5))
    pattern = prefilled(
        forms.CharField(label="Design pattern", required=False, max_length=LONGEST_TEXT)
    )


class GoalFilter(ProjectFilterSet):
    search_fields = ("key", "summary")

    status = django_filters.ChoiceFilter(
        label="Status",
        choices=choices_of(_STATUSES),
        method="with_status",
        empty_label="Any status",
    )
    level = django_filters.ChoiceFilter(label="Level", choices=LEVELS, empty_label="Any level")
    pattern = django_filters.ChoiceFilter(
        label="Pattern",
        choices=choices_of(PATTERNS),
        empty_label="Any pattern",
    )

    def with_status(self, rows: QuerySet[Goal], name: str, status: str) -> QuerySet[Goal]:
        return rows.filter(_STATUSES[status])
