"""What every admin shares: a project's admin sees and picks only that project's rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import DateTimeField, Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.text import Truncator

from stalework.admin.fields import check_time
from stalework.models import Project, Role, User
from stalework.services.refusals import RefusedError

COUNTED = 10_000
TIMES: Any = {DateTimeField: {"validators": [check_time]}}


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def administered(request: HttpRequest) -> Sequence[Project]:
    if "administered" not in request.__dict__:
        projects = Project.objects.visible_to(signed_in(request), Role.ADMIN)
        request.__dict__["administered"] = list(projects)
    return cast(list[Project], request.__dict__["administered"])


class ProjectFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return [(project.pk, project.name) for project in administered(request)]


BY_PROJECT = ("project", ProjectFilter)


def start_of(field: str, *, heading: str = "", length: int = 100) -> Any:
    """A column of a list, for a text that may be long."""

    @admin.display(description=heading or field)
    def start(row: Model) -> str:
        return Truncator(getattr(row, field)).chars(length)

    return start


class CappedPaginator(Paginator[Any]):
    """Stops counting at `COUNTED` rows. The rest are reached by searching or filtering."""

    @cached_property
    def count(self) -> int:
        return cast(QuerySet[Any], self.object_list).order_by().values("pk")[:COUNTED].count()

    @property
    def is_capped(self) -> bool:
        return self.count == COUNTED


class ScopedAdmin(admin.ModelAdmin[Any]):
    """Roles decide, never Django's model permissions."""

    allows: tuple[str, ...] = ()
    """Which of `add`, `change` and `delete` are open to whoever may view."""
    project_field = "project"
    formfield_overrides = TIMES
    paginator = CappedPaginator
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request)
        if signed_in(request).is_superuser:
            return rows
        ids = [project.pk for project in administered(request)]
        return rows.filter(**{f"{self.project_field}__in": ids})

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        model = db_field.related_model
        kwargs["queryset"] = model.objects.none()
        if self.admin_site.is_registered(model):
            kwargs["queryset"] = self.admin_site.get_model_admin(model).get_queryset(request)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        projects = administered(request)
        only = {"project": projects[0].pk} if len(projects) == 1 else {}
        return {**only, **super().get_changeform_initial_data(request)}

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return signed_in(request).is_superuser or bool(administered(request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.allows and self.has_view_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "change" in self.allows and self.has_view_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "delete" in self.allows and self.has_view_permission(request)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except RefusedError as refusal:
            return self._refuse(request, refusal)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except RefusedError as refusal:
            return self._refuse(request, refusal)

    def _refuse(self, request: HttpRequest, refusal: RefusedError) -> HttpResponse:
        """For what a form cannot foresee. The view's transaction has been rolled back."""
        self.message_user(request, str(refusal), messages.ERROR)
        return HttpResponseRedirect(request.get_full_path())
