"""Accept proposals: a row's at once, and several after one confirmation."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from dashboard.views.access import permitted, user_of
from dashboard.views.escalations.rows import panel_url
from dashboard.views.escalations.selection import selected_escalations
from dashboard.views.panels import is_htmx, render_panel
from dashboard.views.posting import form_page
from stalework.forms import LISTED, MOST_AT_ONCE
from stalework.models import Change, Escalation, Role
from stalework.queries.escalations import PROPOSAL_ORDER
from stalework.rules.verdict import counted
from stalework.rules.wording import describe_proposals
from stalework.services import proposals
from stalework.services.proposals import Acceptance

_SEEN = re.compile(r"([0-9]{1,18}):([0-9a-f]{12})")
TITLE = "Accept proposals"


def seen_of(escalation: Escalation) -> str:
    """Names it and the proposal that was shown. A request may carry only a thousand fields."""
    return f"{escalation.pk}:{proposals.mark_of(escalation)}"


@form_page
def accept(request: HttpRequest) -> HttpResponse:
    """What was not shown is never accepted, so a POST without `seen` gets the confirmation too."""
    pairs = _SEEN.findall(request.POST.get("seen", ""))[:MOST_AT_ONCE]
    if not (seen := {int(pk): mark for pk, mark in pairs}):
        context = _confirmation(selected_escalations(request, Role.REVIEWER))
        return render_panel(request, "escalations/accept.html", context, title=TITLE)
    chosen = permitted(request, Escalation.objects.filter(pk__in=seen), Role.REVIEWER)
    ranked = list(chosen.order_by(*Escalation.RANK))
    results = proposals.accept(ranked, by=user_of(request), now=timezone.now(), seen=seen)
    done = [each for each in results if not each.skipped]
    (messages.success if done else messages.error)(request, _summary(results))
    if "escalation" not in request.POST:
        context = {"skipped": [each for each in results if each.skipped]} | _outcome(done)
        return render_panel(request, "escalations/accepted.html", context, title=TITLE)
    if "controls" in request.POST and ranked and (url := panel_url(ranked[0])):
        return redirect(url)
    if is_htmx(request):
        return HttpResponse(headers={"HX-Reswap": "none"})
    return redirect("escalation", ranked[0].pk) if ranked else redirect("inbox")


def _confirmation(selection: QuerySet[Escalation]) -> dict[str, Any]:
    proposed = selection.unresolved().exclude(suggestion="")  # type: ignore[attr-defined]
    loaded = proposed.with_items().prefetch_related("project")
    found = list(loaded.order_by(*Escalation.RANK)[:MOST_AT_ONCE])
    obstacles = proposals.obstacles(found, timezone.now())
    ready = [each for each in found if each.pk not in obstacles]
    alike = [[each for each in ready if each.suggestion == kind] for kind in PROPOSAL_ORDER]
    return {
        "size": len(ready),
        "seen": ",".join(map(seen_of, ready)),
        "summary": describe_proposals(Counter(each.suggestion for each in ready)),
        "sections": [(len(each), each[:LISTED], len(each[LISTED:])) for each in alike if each],
        "skipped": [Acceptance(each, obstacles[each.pk]) for each in found if each.pk in obstacles],
        "unproposed": selection.filter(suggestion="").count(),
        "is_cut": len(found) == MOST_AT_ONCE,
        "is_unwritten": any(e.item.source_id and not e.project.write_back for e in ready),
    }


def _outcome(done: Sequence[Acceptance]) -> dict[str, Any]:
    changes = [each.change for each in done if each.change]
    pending = [each for each in changes if each.state == Change.State.PENDING]
    return {
        "done": done,
        "summary": describe_proposals(Counter(each.escalation.suggestion for each in done)),
        "pending": len(pending),
        "unwritten": {each.project for each in pending if not each.project.write_back},
    }


def _summary(results: Sequence[Acceptance]) -> str:
    if len(results) != 1:
        skipped = sum(bool(each.skipped) for each in results)
        accepted = f"Accepted {counted(len(results) - skipped, 'proposal')}"
        return f"{accepted}, and skipped {skipped}." if skipped else f"{accepted}."
    escalation, change = results[0].escalation, results[0].change
    if why := results[0].skipped:
        return f"Nothing was done to {escalation.subject}. {why.rstrip('.')}."
    accepted = f"Accepted: {escalation.suggestion} {escalation.subject}."
    if not change or change.state != Change.State.PENDING:
        return accepted
    if change.project.write_back:
        return f"{accepted} It is being written."
    return f"{accepted} Write-back is off, so it stays under way until you make the change."
