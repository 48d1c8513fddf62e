"""The table of gaps, and the register of known ones."""

from collections.abc import Callable, Iterable
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse

from dashboard.views.access import visible_projects
from dashboard.views.gaps.forms import GapFilter, KnownGapFilter
from dashboard.views.lists import ListPage
from stalework.models import Gap, Role
from stalework.queries.gaps import loops, register
from stalework.rules.verdict import Level


def _rank(field: str, values: Iterable[str]) -> Case:
    return Case(*(When(**{field: value}, then=place) for place, value in enumerate(values)))


class GapsPage(ListPage):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        reviewed = {project.pk for project in visible_projects(self.request, Role.REVIEWER)}
        return super().get_context_data(reviewed=reviewed, **kwargs)


class GapList(GapsPage):
    template_name = "gaps/list.html"
    filterset_class = GapFilter
    defaults = {"level": "open"}
    default_sort = "level"
    sorts = {
        "gap": ("spec__key", "key"),
        "level": ("level_rank", "priority_rank", "-stale_count", "first_seen_at"),
        "priority": ("priority_rank", "level_rank", "-stale_count"),
        "age": ("-stale_count", "first_seen_at"),
    }

    def get_queryset(self) -> QuerySet[Gap]:
        return (
            loops.present_gaps()
            .prefetch_related("attempts")
            .alias(
                level_rank=_rank("level", [level.value for level in reversed(Level)]),
                priority_rank=_rank("priority", Gap.Priority.values),
            )
        )


class KnownGapList(GapsPage):
    template_name = "gaps/known.html"
    filterset_class = KnownGapFilter
    default_sort = "-accepted"
    sorts = {
        "gap": ("spec__key", "key"),
        "accepted": ("standing__at",),
        "review": ("standing__review_on",),
    }

    def get_queryset(self) -> QuerySet[Gap]:
        return loops.known_gaps()


class KnownGapExport(KnownGapList):
    """Every row that the register's filters match."""

    write: Callable[[Iterable[Gap]], str] = staticmethod(register.as_csv)
    content_type = "text/csv"
    filename = "known-gaps.csv"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        matching = self.get_filterset()
        if not matching.is_valid():
            raise BadRequest("Those are not filters of the register. Open it and export again.")
        return HttpResponse(
            self.write(matching.qs.order_by("project__slug", "spec__key", "key")),
            content_type=f"{self.content_type}; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="{self.filename}"'},
        )


class KnownGapMarkdown(KnownGapExport):
    write = staticmethod(register.as_markdown)
    content_type = "text/markdown"
    filename = "known-gaps.md"
