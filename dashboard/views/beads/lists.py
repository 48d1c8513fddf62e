"""The table of beads, and the clean-up of abandoned ones."""

from typing import Any

from django.db.models import QuerySet

from dashboard.views.beads.forms import NOBODY, BeadFilter
from dashboard.views.lists import ListPage, Page, page_number, paginate
from stalework.models import Bead
from stalework.models.beads import BeadQuerySet
from stalework.queries.beads.lists import (
    first_ids,
    in_order,
    sorted_ids,
)
from stalework.rules.verdict import Level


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
        return Bead.objects.present()

    def get_sort(self) -> str:
        return super().get_sort() or ("idle" if self.request.GET.get("stale") else "")

    def get_page(self, rows: Any, sort: str) -> Page[Any]:
        """Ids first, so that only the rows on the page are ever read whole."""
        most = page_number(self.request) * self.page_size + 1
        ids = self._sorted(rows, sort, most) if sort else self._stale_first(rows, most)
        page: Page[Any] = paginate(self.request, ids, self.page_size)
        page.rows = in_order(page.rows)
        return page

    def _stale_first(self, rows: BeadQuerySet, most: int) -> list[int]:
        """No index has this order, but each half of it has one."""
        level, ids = self._given("level"), []
        if level in ("", "stale", "abandoned"):
            stale = rows.stale()
            ids += first_ids(stale, ("stalled_since", "pk"), most, self.projects)
        if level in ("", "warning", "ok", "ignored"):
            ids += self._sorted(rows.exclude(level=Level.STALE), "-idle", most)
        return ids

    def _sorted(self, rows: QuerySet[Bead], sort: str, most: int) -> list[int]:
        sign = "-" if sort.startswith("-") else ""
        order = [sign + field for field in (*self.sorts[sort.removeprefix("-")], "pk")]
        if self._given("level") not in ("", "ok") or self._given("assignee") not in ("", NOBODY):
            return sorted_ids(rows, order, most)
        return first_ids(rows, order, most, self.projects)

    def _given(self, name: str) -> str:
        return self.request.GET.get(name, self.defaults.get(name, ""))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        context["filter"].suggest()
        return context | {"matching": context["filter"].data.urlencode()}


class AbandonedBeads(BeadList):
    template_name = "beads/abandoned.html"
    defaults = {"level": "abandoned"}
