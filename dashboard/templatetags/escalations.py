"""An item's escalation, in its panel. Load it with `{% load escalations %}`."""

from typing import Any

from django import template
from django.template import RequestContext

from dashboard.views.escalations.accepting import seen_of
from dashboard.views.escalations.drawing import draw_rows, under_way
from dashboard.views.escalations.offers import label_of
from dashboard.views.escalations.views import controls_context
from stalework.models import Escalation

register = template.Library()
register.filter("proposal_seen", seen_of)
register.filter("proposal_label", label_of)
register.filter(under_way)
register.simple_tag(draw_rows, takes_context=True)


@register.inclusion_tag("escalations/controls.html", takes_context=True)
def escalation_controls(context: RequestContext, item: Any) -> dict[str, Any]:
    escalations = Escalation.objects.about(item).unresolved()
    escalation = escalations.select_related("assigned_to").first()
    return controls_context(context.request, escalation) if escalation else {}
