"""List pages, whose filters, search, order and page all live in the URL."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import django_filters
from django import forms
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest
from django.views.generic import TemplateView

from dashboard.views.access import deciding, visible_projects
from stalework.models import Project
from stalework.queries.prepared import ids
from stalework.rules.verdict import Level

Row = TypeVar("Row")
PAGE_SIZE = 50
LAST_PAGE = 1_000_000


@dataclass
class Page(Generic[Row]):
    """One page of rows. It knows whether more follow, but not how many: counting is slow."""

    rows: list[Row]
    number: int
    size: int
    has_next: bool

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def first(self) -> int:
        return (self.number - 1) * self.size + 1

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1


def page_number(request: HttpRequest) -> int:
    try:
        return min(max(int(request.GET.get("page", "")), 1), LAST_PAGE)
    except ValueError:
        return 1


def paginate(
    request: HttpRequest, rows: "QuerySet[Any, Row] | Sequence[Row]", size: int = PAGE_SIZE
) -> Page[Row]:
    return read_page(request, lambda span: list(rows[span]), size)


def read_page(request: HttpRequest, read: Callable[[slice], list[Row]], size: int) -> Page[Row]:
    number = page_number(request)
    found = read(slice((number - 1) * size, number * size + 1))
    return Page(found[:size], number, size, has_next=len(found) > size)


def matching(rows: QuerySet[Any], text: str, fields: Sequence[str]) -> QuerySet[Any]:
    """The rows that have every word of `text` in one of `fields`."""
    for word in text.split():
        matches = Q()
        for field in fields:
            matches |= Q(**{f"{field}__icontains": word})
        rows = rows.filter(matches)
    return rows


def in_order_of(field: str, values: Iterable[str]) -> Case:
    """Sorts rows by the place that their `field` has in `values`."""
    return Case(*(When(**{field: value}, then=place) for place, value in enumerate(values)))


WORST_FIRST = in_order_of("level", [level.value for level in reversed(Level)])


class ProjectFilterSet(django_filters.FilterSet):  # type: ignore[misc]
    """Search and a choice of project, which every list has."""

    search_fields: Sequence[str] = ()

    q = django_filters.CharFilter(
        label="Search",
        method="search",
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Search  /", "autocomplete": "off"}),
    )
    project = django_filters.ChoiceFilter(
        label="Project", method="in_project", empty_label="All projects"
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.projects = {project.slug: project for project in visible_projects(self.request)}
        choices = [(slug, project.name) for slug, project in self.projects.items()]
        self.filters["project"].extra["choices"] = choices

    def search(self, rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        return matching(rows, text, self.search_fields)

    def in_project(self, rows: QuerySet[Any], name: str, slug: str) -> QuerySet[Any]:
        return rows.filter(project=self.projects[slug])


class ListPage(TemplateView):
    """A filtered, sorted page of the rows in the user's projects."""

    filterset_class: type[ProjectFilterSet]
    sorts: Mapping[str, Sequence[str]] = {}
    default_sort = ""
    defaults: Mapping[str, str] = {}
    page_size = PAGE_SIZE

    @property
    def projects(self) -> list[Project]:
        """The one that the filter names, or else all of the user's."""
        slug = self.request.GET.get("project", "")
        return [each for each in visible_projects(self.request) if slug in ("", each.slug)]

    def get_queryset(self) -> QuerySet[Any]:
        raise NotImplementedError

    def get_filterset(self) -> ProjectFilterSet:
        data = self.request.GET.copy()
        for name, value in self.defaults.items():
            data.setdefault(name, value)
        rows = self.get_queryset().filter(project__in=ids(visible_projects(self.request)))
        return self.filterset_class(data, queryset=rows, request=self.request)

    def get_sort(self) -> str:
        sort = self.request.GET.get("sort", "")
        return sort if sort.removeprefix("-") in self.sorts else self.default_sort

    def ordering(self, sort: str) -> list[str]:
        fields = self.sorts[sort.removeprefix("-")]
        if not sort.startswith("-"):
            return list(fields)
        return [field[1:] if field.startswith("-") else f"-{field}" for field in fields]

    def get_page(self, rows: QuerySet[Any], sort: str) -> Page[Any]:
        if sort:
            rows = rows.order_by(*self.ordering(sort), "-pk" if sort.startswith("-") else "pk")
        return paginate(self.request, rows, self.page_size)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        filterset, sort = self.get_filterset(), self.get_sort()
        rows = filterset.qs if filterset.is_valid() else filterset.queryset.none()
        is_filtered = any(
            filterset.data.get(name, "") != self.defaults.get(name, "")
            for name in filterset.filters
        )
        return super().get_context_data(
            page=self.get_page(rows, sort),
            filter=filterset,
            sort=sort,
            is_filtered=is_filtered,
            deciding=deciding(self.request),
            **kwargs,
        )
