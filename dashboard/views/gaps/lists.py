"""The table of gaps, and the register of known ones."""

from collections.abc import Callable, Iterable
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from dashboard.views.gaps.forms import GapFilter, KnownGapFilter
from dashboard.views.lists import WORST_FIRST, ListPage, in_order_of
from stalework.models import Gap
from stalework.queries.gaps import loops, register


class GapList(ListPage):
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
        by_priority = in_order_of("priority", Gap.Priority.values)
        gaps = loops.present_gaps().prefetch_related("attempts")
        return gaps.alias(level_rank=WORST_FIRST, priority_rank=by_priority)


class KnownGapList(ListPage):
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
