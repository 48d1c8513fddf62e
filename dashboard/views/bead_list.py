"""The table of beads, and the clean-up of abandoned ones."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from dashboard.templatetags.stalework import words
from dashboard.views.access import visible_projects
from dashboard.views.lists import ListPage, Page, ProjectFilterSet, page_number, paginate
from stalework.models import Agent, Bead, Project, Role
from stalework.queries.agents.holders import MOST_OFFERED
from stalework.queries.beads.explanations import bead_query
from stalework.queries.beads.lists import (
    first_ids,
    in_order,
    is_abandoned,
    known_statuses,
    sorted_ids,
)
from stalework.rules.durations import parse_duration
from stalework.rules.verdict import Level

NOBODY = "(nobody)"
LEVELS = [("stale", "Stale"), ("abandoned", "Abandoned"), ("warning", "Warning"), ("ok", "OK")]


class DurationField(forms.CharField):
    def clean(self, value: Any) -> timedelta | None:
        text = super().clean(value)
        try:
            return parse_duration(text) if text else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


class DurationFilter(django_filters.Filter):  # type: ignore[misc]
    field_class = DurationField


class BeadFilter(ProjectFilterSet):
    """The menus suggest values. The URL may name any other status, assignee or duration."""

    search_fields = ("key", "title", "assignee")

    level = django_filters.ChoiceFilter(
        label="Level", choices=LEVELS, empty_label="Any level", method="at_level"
    )
    status = django_filters.CharFilter(label="Status", widget=forms.Select)
    assignee = django_filters.CharFilter(label="Assignee", widget=forms.Select, method="held_by")
    stale = DurationFilter(label="Not updated for", widget=forms.Select, method="not_updated_for")

    def suggest(self) -> None:
        projects = list(self.projects.values())
        agents = Agent.objects.filter(project__in=projects).order_by("name")
        names = agents.values_list("name", flat=True).distinct()[:MOST_OFFERED]
        self._offer("status", "Any status", [(s, words(s)) for s in known_statuses(projects)])
        self._offer("assignee", "Any assignee", [(NOBODY, "Nobody"), *((n, n) for n in names)])
        self._offer("stale", "Any age", [(d, f"No update in {d}") for d in ("30m", "1h", "1d")])

    def _offer(self, name: str, unset: str, choices: Sequence[tuple[str, str]]) -> None:
        offered = {"": unset} | dict(choices)
        offered.setdefault(self.data.get(name, ""), self.data.get(name, ""))
        self.form.fields[name].widget.choices = list(offered.items())

    def at_level(self, rows: QuerySet[Bead], name: str, level: str) -> QuerySet[Bead]:
        if level == "abandoned":
            return rows.filter(is_abandoned(list(self.projects.values()), timezone.now()))
        return rows.filter(level=level)

    def held_by(self, rows: QuerySet[Bead], name: str, assignee: str) -> QuerySet[Bead]:
        return rows.filter(assignee="" if assignee == NOBODY else assignee)

    def not_updated_for(self, rows: QuerySet[Bead], name: str, stale: timedelta) -> QuerySet[Bead]:
        status = self.form.cleaned_data.get("status")
        return bead_query(rows, stale=stale, status=status, now=timezone.now())


class BeadList(ListPage):
    template_name = "beads/list.html"
    filterset_class = BeadFilter
    sorts = {
        "id": ("key",),
        "status": ("status", "updated_at"),
        "assignee": ("assignee", "status"),
        "idle": ("updated_at",),
    }

    def get_queryset(self) -> QuerySet[Bead]:
        return Bead.objects.filter(gone_at=None)

    def get_sort(self) -> str:
        return super().get_sort() or ("idle" if self.request.GET.get("stale") else "")

    def get_page(self, rows: QuerySet[Any], sort: str) -> Page[Any]:
        """Ids first, so that only the rows on the page are ever read whole."""
        most = page_number(self.request) * self.page_size + 1
        ids = self._sorted(rows, sort, most) if sort else self._stale_first(rows, most)
        page: Page[Any] = paginate(self.request, ids, self.page_size)
        page.rows = in_order(page.rows)
        return page

    def _stale_first(self, rows: QuerySet[Bead], most: int) -> list[int]:
        """No index holds this order, but each half of it has one."""
        level, ids = self._given("level"), []
        if level in ("", "stale", "abandoned"):
            stale = rows.filter(level=Level.STALE)
            ids += first_ids(stale, ("stalled_since", "pk"), most, self._projects)
        if level in ("", "warning", "ok"):
            ids += self._sorted(rows.exclude(level=Level.STALE), "-idle", most)
        return ids

    def _sorted(self, rows: QuerySet[Bead], sort: str, most: int) -> list[int]:
        sign = "-" if sort.startswith("-") else ""
        order = [sign + field for field in (*self.sorts[sort.removeprefix("-")], "pk")]
        if self._given("level") not in ("", "ok") or self._given("assignee") not in ("", NOBODY):
            return sorted_ids(rows, order, most)
        return first_ids(rows, order, most, self._projects)

    def _given(self, name: str) -> str:
        return self.request.GET.get(name, self.defaults.get(name, ""))

    @property
    def _projects(self) -> list[Project]:
        slug = self._given("project")
        return [each for each in visible_projects(self.request) if slug in ("", each.slug)]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        context["filter"].suggest()
        deciding = [project.pk for project in visible_projects(self.request, Role.REVIEWER)]
        return context | {"deciding": deciding, "matching": context["filter"].data.urlencode()}


class AbandonedBeads(BeadList):
    template_name = "beads/abandoned.html"
    defaults = {"level": "abandoned"}
