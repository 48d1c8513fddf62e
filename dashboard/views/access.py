"""Who may see which row. Another project's row is not found; too low a role is forbidden."""

from typing import Any, TypeVar

from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import F, Model, QuerySet, Value
from django.http import Http404, HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from stalework.models import Project, Role, User
from stalework.queries.prepared import Ids, prepared

Row = TypeVar("Row", bound=Model)
LONGEST_ID = 18
"""More digits than this overflow the database's integers."""
_NOT_LISTED = ("environment", "replay", "created_at", "next_patrol_at", "next_replay_at")
"""What no page needs of each of the user's projects."""


def user_of(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


@prepared
def _projects_of(user: Ids) -> QuerySet[Project]:
    theirs = Project.objects.filter(memberships__user__in=user).defer(*_NOT_LISTED)
    return theirs.annotate(role=F("memberships__role"))


@prepared
def _all_projects() -> QuerySet[Project]:
    return Project.objects.defer(*_NOT_LISTED).annotate(role=Value(Role.ADMIN.value))


def visible_projects(request: HttpRequest, role: str = Role.VIEWER) -> list[Project]:
    """They are read once for a request."""
    if "_projects" not in vars(request):
        user = user_of(request)
        vars(request)["_projects"] = (
            _all_projects() if user.is_superuser else _projects_of([user.pk])
        )
    enough = Role.at_least(role)
    return [project for project in vars(request)["_projects"] if project.role in enough]


def has_role(request: HttpRequest, project_id: int, role: str) -> bool:
    return any(project.pk == project_id for project in visible_projects(request, role))


def may_decide(request: HttpRequest, row: Any) -> bool:
    return has_role(request, row.project_id, Role.REVIEWER)


def deciding(request: HttpRequest) -> set[int]:
    """The ids of the projects in which the user decides."""
    return {project.pk for project in visible_projects(request, Role.REVIEWER)}


def require_role(request: HttpRequest, project_id: int, role: str) -> None:
    if not has_role(request, project_id, Role.VIEWER):
        raise Http404
    if not has_role(request, project_id, role):
        raise PermissionDenied(f"This needs the {role} role. Ask an admin of the project for it.")


def fetch(request: HttpRequest, rows: QuerySet[Row], pk: int, role: str = Role.VIEWER) -> Row:
    row: Any = get_object_or_404(rows, pk=pk)
    require_role(request, row.project_id, role)
    found: Row = row
    return found


def fetch_project(request: HttpRequest, slug: str, role: str = Role.VIEWER) -> Project:
    project = get_object_or_404(Project, slug=slug)
    require_role(request, project.pk, role)
    return project


def submitted(request: HttpRequest) -> QueryDict:
    return request.POST if request.method == "POST" else request.GET


def submitted_ids(request: HttpRequest, name: str) -> list[int]:
    values = submitted(request).getlist(name)
    if not all(value.isdecimal() and len(value) <= LONGEST_ID for value in values):
        raise BadRequest(f"Each {name} must be given by its number.")
    return [int(value) for value in values]


def permitted(request: HttpRequest, rows: QuerySet[Row], role: str) -> QuerySet[Row]:
    """`rows`, once the user is known to have `role` in the project of each."""
    for project_id in rows.order_by().values_list("project_id", flat=True).distinct():
        require_role(request, project_id, role)
    return rows


def selected(
    request: HttpRequest, rows: QuerySet[Row], name: str, role: str = Role.VIEWER
) -> QuerySet[Row]:
    """The rows whose checkboxes, called `name`, were ticked."""
    return permitted(request, rows.filter(pk__in=submitted_ids(request, name)), role)
