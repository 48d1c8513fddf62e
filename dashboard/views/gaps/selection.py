"""Which gaps a request is about, and which version of each the reviewer saw."""

from django.core.exceptions import BadRequest
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from dashboard.views.access import selected, submitted_ids
from dashboard.views.escalations.selection import selected_escalations
from stalework.models import Gap, Role


def shown_gaps() -> QuerySet[Gap]:
    return Gap.objects.select_related("project", "spec").prefetch_related("attempts")


def selected_gaps(request: HttpRequest) -> list[Gap]:
    """Those ticked in a table of gaps or in the inbox, for a reviewer of their projects."""
    ticked = selected(request, Gap.objects.all(), "gap", Role.REVIEWER)
    escalated = selected_escalations(request, Role.REVIEWER).values("gap")
    gaps = shown_gaps().filter(Q(pk__in=ticked) | Q(pk__in=escalated))
    return list(gaps.exclude(pk__in=submitted_ids(request, "drop")).order_by("spec", "key"))


def versions_seen(request: HttpRequest) -> dict[int, int]:
    gaps, versions = submitted_ids(request, "gap"), submitted_ids(request, "version")
    if versions and len(versions) != len(gaps):
        raise BadRequest("Each gap must come with its version. Reload the page.")
    return dict(zip(gaps, versions, strict=False))
