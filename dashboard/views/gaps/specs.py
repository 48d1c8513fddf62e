"""The specs, and a page for each with its loop and its queue."""

from collections.abc import Callable

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import deciding, fetch, may_decide, submitted_ids
from dashboard.views.gaps.forms import SpecFilter
from dashboard.views.lists import ListPage, paginate
from dashboard.views.posting import reporting
from stalework.models import Change, Role, Spec
from stalework.queries.gaps.loops import loop_of
from stalework.rules.verdict import Level
from stalework.services.gaps.loops import resume_loop, stop_loop

CHANGES_SHOWN = 15


class SpecList(ListPage):
    template_name = "gaps/specs.html"
    filterset_class = SpecFilter
    default_sort = "stalled"
    sorts = {
        "spec": ("key",),
        "stalled": ("-stale", "-warning", "key"),
        "activity": ("touched",),
    }

    def get_queryset(self) -> QuerySet[Spec]:
        counts = {
            level.value: Count("gaps", filter=Q(gaps__level=level))
            for level in (Level.STALE, Level.WARNING)
        }
        specs = Spec.objects.present().select_related("project").annotate(**counts)
        return specs.alias(touched=Coalesce("last_activity_at", "committed_at"))


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    spec = fetch(request, Spec.objects.select_related("project"), pk)
    loop = loop_of(spec)
    changes = Change.objects.filter(Q(spec=spec) | Q(gap__in=spec.gaps.all())).order_by("-pk")
    context = {
        "spec": spec,
        "loop": loop,
        "page": paginate(request, loop.gaps),
        "changes": changes[:CHANGES_SHOWN],
        "can_decide": may_decide(request, spec),
        "deciding": deciding(request),
    }
    return render(request, "gaps/spec.html", context)


@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    return _switch(request, pk, stop_loop, "The loop is terminated.")


@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    return _switch(request, pk, resume_loop, "The loop may continue.")


def _switch(
    request: HttpRequest, pk: int, service: Callable[..., object], done: str
) -> HttpResponse:
    spec = fetch(request, Spec.objects.all(), pk, Role.REVIEWER)
    seen = next(iter(submitted_ids(request, "version")), None)
    with reporting(request, done if spec.has_loop else "Saved."):
        service(spec, by=request.user, now=timezone.now(), seen_version=seen)
    from_panel = spec.gaps.filter(pk__in=submitted_ids(request, "gap")).first()
    return redirect("gap", from_panel.pk) if from_panel else redirect("spec", pk)
