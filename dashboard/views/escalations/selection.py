"""What was ticked in the inbox: single escalations, and whole groups, such as a holder's beads."""

from urllib.parse import quote, urlencode

from django.core.exceptions import BadRequest
from django.db.models import Q, QuerySet
from django.http import HttpRequest, QueryDict

from dashboard.views.access import permitted, submitted, submitted_ids, visible_projects
from dashboard.views.escalations.forms import GroupFilter
from dashboard.views.panels import address
from stalework.models import Escalation, Role

MOST_GROUPS = 100


def narrowed(group: str, **changes: object) -> str:
    return urlencode({**QueryDict(group).dict(), **changes})


def group_url(group: str, **changes: str) -> str:
    return _address("escalation-group", narrowed(group, **changes) if changes else group)


def accept_url(group: str, *suggestions: str) -> str:
    """Where a group's proposals are confirmed: all of them, or those of these suggestions."""
    group = narrowed(group, suggestion=",".join(suggestions)) if suggestions else group
    return _address("escalation-accept", group)


def _address(route: str, group: str) -> str:
    return f"{address(route)}?group={quote(group, safe='')}"


def group_members(request: HttpRequest, group: str) -> QuerySet[Escalation]:
    """A group is named by the filters that found it, as it may be too large to list."""
    rows = Escalation.objects.filter(project__in=visible_projects(request))
    members = GroupFilter(QueryDict(group), queryset=rows, request=request)
    if not members.is_valid():
        raise BadRequest("That is not a group of the inbox. Reload the page and select it again.")
    found: QuerySet[Escalation] = members.qs
    return found


def selected_escalations(request: HttpRequest, role: str = Role.VIEWER) -> QuerySet[Escalation]:
    groups = submitted(request).getlist("group")
    if len(groups) > MOST_GROUPS:
        raise BadRequest(f"Select at most {MOST_GROUPS} groups at once.")
    chosen = Q(pk__in=submitted_ids(request, "escalation"))
    for group in groups:
        chosen |= Q(pk__in=group_members(request, group).values("pk"))
    return permitted(request, Escalation.objects.filter(chosen), role)
