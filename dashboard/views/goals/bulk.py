"""One decision about the goals that were ticked, in their table or in the inbox."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from dashboard.views.access import permitted, submitted, submitted_ids, user_of
from dashboard.views.escalations.selection import selected_escalations
from dashboard.views.panels import render_panel
from dashboard.views.posting import form_page, posted
from stalework.forms import seen_versions, summarize
from stalework.goal_forms import GoalsForm, choose_goals
from stalework.models import Goal, Role
from stalework.services.refusals import RefusedError


@form_page
def decide_many(request: HttpRequest) -> HttpResponse:
    context: dict[str, object] = {}
    status = 422 if request.method == "POST" else 200
    try:
        form = GoalsForm(posted(request), goals=choose_goals(_selection(request)))
    except RefusedError as refusal:
        context["refusal"] = refusal
    else:
        context["form"] = form
        if results := form.apply(by=user_of(request), now=timezone.now()):
            context |= {"results": results, "summary": summarize(results, "goal")}
            status = 200
    return render_panel(request, "goals/many.html", context, title="Decide goals", status=status)


def _selection(request: HttpRequest) -> QuerySet[Goal]:
    if seen := submitted(request).get("seen"):
        chosen = Q(pk__in=seen_versions(seen))
    else:
        escalated = selected_escalations(request, Role.REVIEWER).values("goal")
        chosen = Q(pk__in=submitted_ids(request, "goal")) | Q(pk__in=escalated)
    return permitted(request, Goal.objects.filter(chosen), Role.REVIEWER)
