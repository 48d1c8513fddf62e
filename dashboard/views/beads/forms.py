"""The filters of the beads. The admin shares the form that acts on them: see `stalework.forms`."""

from collections.abc import Sequence
from datetime import timedelta

import django_filters
from django import forms
from django.utils import timezone

from dashboard.views.escalations.causes import CauseFilter, offer_causes
from dashboard.views.fields import DurationField, choices_of
from dashboard.views.lists import ProjectFilterSet
from stalework.models import Agent
from stalework.models.beads import BeadQuerySet
from stalework.queries.agents.holders import MOST_OFFERED
from stalework.queries.beads.explanations import bead_query
from stalework.queries.beads.lists import (
    is_abandoned,
    known_statuses,
)

NOBODY = "(nobody)"
LEVELS = [
    ("stale", "Stale"),
    ("abandoned", "Abandoned"),
    ("warning", "Warning"),
    ("ok", "OK"),
    ("ignored", "Marked not stalled"),
]


class DurationFilter(django_filters.Filter):  # type: ignore[misc]
    field_class = DurationField


class BeadFilter(ProjectFilterSet):
    """The menus suggest values. The URL may name any other status, assignee or duration."""

    search_fields = ("key", "title", "assignee")

    level = django_filters.ChoiceFilter(
        label="Level", choices=LEVELS, empty_label="Any level", method="at_level"
    )
    cause = CauseFilter()
    status = django_filters.CharFilter(label="Status", widget=forms.Select)
    assignee = django_filters.CharFilter(label="Assignee", widget=forms.Select, method="held_by")
    stale = DurationFilter(label="Not updated for", widget=forms.Select, method="not_updated_for")

    def suggest(self) -> None:
        projects = list(self.projects.values())
        agents = Agent.objects.filter(project__in=projects).order_by("name")
        names = agents.values_list("name", flat=True).distinct()[:MOST_OFFERED]
        offer_causes(self, of_beads=True)
        self._offer("status", "Any status", choices_of(known_statuses(projects)))
        self._offer("assignee", "Any assignee", [(NOBODY, "Nobody"), *((n, n) for n in names)])
        self._offer("stale", "Any age", [(d, f"No update in {d}") for d in ("30m", "1h", "1d")])

    def _offer(self, name: str, unset: str, choices: Sequence[tuple[str, str]]) -> None:
        offered = {"": unset} | dict(choices)
        offered.setdefault(self.data.get(name, ""), self.data.get(name, ""))
        self.form.fields[name].widget.choices = list(offered.items())

    def at_level(self, rows: BeadQuerySet, name: str, level: str) -> BeadQuerySet:
        if level == "abandoned":
            return rows.filter(is_abandoned(list(self.projects.values()), timezone.now()))
        return rows.ignored() if level == "ignored" else rows.filter(level=level)

    def held_by(self, rows: BeadQuerySet, name: str, assignee: str) -> BeadQuerySet:
        return rows.filter(assignee="" if assignee == NOBODY else assignee)

    def not_updated_for(self, rows: BeadQuerySet, name: str, stale: timedelta) -> BeadQuerySet:
        status = self.form.cleaned_data.get("status")
        return bead_query(rows, stale=stale, status=status, now=timezone.now())
