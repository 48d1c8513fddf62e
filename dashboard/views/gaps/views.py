"""A gap's panel, and the decisions about one gap or a selection."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from dashboard.views.access import fetch, may_decide, submitted_ids
from dashboard.views.gaps.forms import DecisionForm, ReviewDateForm
from dashboard.views.gaps.selection import selected_gaps, shown_gaps, versions_seen
from dashboard.views.panels import is_htmx, render_panel
from dashboard.views.posting import form_page, refusals
from stalework.models import Change, Gap, Role, Spec
from stalework.queries.gaps import loops as queries
from stalework.queries.gaps.edits import PROPOSED, previews
from stalework.rules.refinement import likely_causes
from stalework.rules.verdict import counted
from stalework.services.gaps import by_name
from stalework.services.gaps.decisions import set_review_date

CHANGES_SHOWN = 8
PREVIEWS_SHOWN = 3


@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    gaps = [fetch(request, shown_gaps(), pk)]
    initial = {"action": request.GET.get("action")}
    if advised := gaps[0].consultations.filter(pk__in=submitted_ids(request, "advice")).first():
        initial = {"action": "answer", "answer": _as_answer(advised.advice or {})}
    form = DecisionForm(gaps=gaps, initial=initial)
    return _panel(request, gaps, form)


@form_page
def decide(request: HttpRequest) -> HttpResponse:
    gaps = selected_gaps(request)
    if request.method != "POST":
        still_open = [gap for gap in gaps if not gap.has_ended]
        left_out = len(gaps) - len(still_open or gaps)
        gaps = still_open or gaps
        proposed = [gap for gap in gaps if gap.proposal] if PROPOSED in request.GET else gaps
        unproposed, gaps = len(gaps) - len(proposed), proposed or gaps
        form = DecisionForm(gaps=gaps)
        return _panel(request, gaps, form, left_out=left_out, unproposed=unproposed)
    if "drop" in request.POST:
        form = DecisionForm(gaps=gaps, initial=request.POST.dict())
        return _panel(request, gaps, form, seen=_paired(gaps, versions_seen(request)))
    form = DecisionForm(request.POST, gaps=gaps)
    if gaps and form.is_valid():
        with refusals(form):
            seen = versions_seen(request)
            by_name.decide(
                gaps, form.decided(), by=request.user, now=timezone.now(), seen_versions=seen
            )
            return _decided(request, gaps, form)
    gaps, seen = selected_gaps(request), versions_seen(request)
    # Only a person who is now told of the conflict may go on with the newer versions.
    changed = [gap.pk for gap in gaps if seen.get(gap.pk, gap.version) != gap.version]
    paired = _paired(gaps, {} if form.non_field_errors() else seen)
    return _panel(request, gaps, form, status=422, changed=changed, seen=paired)


@require_POST
def draft(request: HttpRequest) -> HttpResponse:
    """The form for another decision, or its preview alone. It is a POST only for its size."""
    gaps = selected_gaps(request)
    form = DecisionForm(gaps=gaps, initial=request.POST.dict())
    context = _form_context(request, gaps, form, versions_seen(request))
    part = "preview" if request.headers.get("HX-Target") == "preview" else "form"
    return render(request, f"gaps/{part}.html", context)


@require_POST
def review_date(request: HttpRequest, pk: int) -> HttpResponse:
    gap = fetch(request, shown_gaps(), pk, Role.REVIEWER)
    form = ReviewDateForm(request.POST, auto_id="known_%s")
    if form.is_valid():
        with refusals(form):
            seen = next(iter(submitted_ids(request, "version")), None)
            set_review_date(
                gap, **form.cleaned_data, by=request.user, now=timezone.now(), seen_version=seen
            )
            messages.success(request, "The review date is saved.")
            return redirect("gap", pk)
    return _panel(request, [gap], DecisionForm(gaps=[gap]), status=422, review_form=form)


def _as_answer(advice: dict[str, Any]) -> str:
    steps = (f"{number}. {step}" for number, step in enumerate(advice.get("steps", ()), 1))
    return "\n".join([advice.get("approach", ""), *steps])


def _paired(gaps: Sequence[Gap], seen: dict[int, int]) -> list[tuple[int, int]]:
    return [(gap.pk, seen.get(gap.pk, gap.version)) for gap in gaps]


def _decided(request: HttpRequest, gaps: Sequence[Gap], form: DecisionForm) -> HttpResponse:
    if len(gaps) == 1:
        messages.success(request, f"{gaps[0].key} {form.choice.done}.")
        return redirect("gap", gaps[0].pk)
    done = f"{counted(len(gaps), 'gap')} {form.choice.done}"
    messages.success(request, f"{done}.")
    if not is_htmx(request):
        return redirect("gaps")
    decided = queries.with_decisions(shown_gaps().filter(pk__in=[gap.pk for gap in gaps]))
    results = [(gap, queries.latest_decision(gap)) for gap in decided.order_by("spec", "key")]
    return render(request, "gaps/decided.html", {"done": done, "results": results})


def _panel(
    request: HttpRequest, gaps: list[Gap], form: DecisionForm, status: int = 200, **more: Any
) -> HttpResponse:
    context = _form_context(request, gaps, form, {})
    if len(gaps) != 1:
        template, title = "gaps/selection.html", "Decide gaps"
    else:
        template, title = "gaps/panel.html", gaps[0].title
        context |= _gap_context(request, gaps[0])
    return render_panel(request, template, context | more, title=title, status=status)


def _form_context(
    request: HttpRequest, gaps: list[Gap], form: DecisionForm, seen: dict[int, int]
) -> dict[str, Any]:
    shown, now = gaps[:PREVIEWS_SHOWN], timezone.now()
    return {
        "gaps": gaps,
        "form": form,
        "seen": _paired(gaps, seen),
        "passages": previews(shown, form.choice.name, form.typed(), by=request.user, now=now),
        "not_previewed": len(gaps) - len(shown),
        "written": all(gap.source_id and gap.project.write_back for gap in gaps),
        "has_source": any(gap.source_id for gap in gaps),
    }


def _gap_context(request: HttpRequest, gap: Gap) -> dict[str, Any]:
    known, attempts = gap.acceptance, list(gap.attempts.all())
    is_told = gap.is_closed or (attempts and attempts[-1].shortfall == gap.why_open)
    changes = list(queries.changes_of(gap).select_related("project")[:CHANGES_SHOWN])
    unoffered = any(each.state == Change.State.PENDING and not each.offered_at for each in changes)
    is_unread = Spec.objects.with_stop_unread().filter(pk=gap.spec_id).exists()
    return {
        "gap": gap,
        "policy": gap.project.policy.gaps,
        "can_decide": may_decide(request, gap),
        "refinement": queries.refinement(gap),
        "causes": likely_causes([attempt.answer for attempt in attempts]),
        "why_open": "" if is_told else gap.why_open,
        "known": known,
        "namesakes": gap.spec.gaps.filter(key=gap.key).exclude(pk=gap.pk).order_by("-pk"),
        "review_form": ReviewDateForm(
            initial={"review_on": known and known.review_on}, auto_id="known_%s"
        ),
        "changes": changes,
        "is_being_written": gap.project.write_back and (unoffered or is_unread),
    }
