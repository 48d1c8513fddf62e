"""How the inbox words a row."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse

from dashboard.templatetags.beads import Wording, beyond_idleness, cause_wording
from dashboard.templatetags.stalework import duration
from dashboard.views.escalations.selection import group_url
from stalework.models import Escalation
from stalework.queries.escalations import Row
from stalework.rules.goals import Measure, describe_values
from stalework.rules.verdict import Severity, counted

GOAL_CAUSES = {"idle": "Idle", "rediscovery": "Re-discovery"}
SEVERITY_TONES = {Severity.CRITICAL: "red", Severity.HIGH: "amber", Severity.LOW: "grey"}
VALUES_SHOWN = 8


def wording(escalation: Escalation) -> Wording:
    if escalation.kind in ("bead", "agent"):
        return cause_wording(escalation.cause)
    tone = SEVERITY_TONES[Severity(escalation.severity)]
    if gap := escalation.gap:
        return Wording(tone, gap.get_priority_display(), "Decide")
    if goal := escalation.goal:
        tag = GOAL_CAUSES.get(escalation.cause) or goal.pattern.capitalize() or "Stuck"
        has_advice = goal.guidance and escalation.cause not in GOAL_CAUSES
        return Wording(tone, tag, "Read advice" if has_advice else "Decide")
    return Wording(tone, "No data" if escalation.kind == "source" else "Stale", "Inspect")


def panel_url(escalation: Escalation) -> str:
    """Its item's panel, or nothing if the item has been deleted."""
    item_id = getattr(escalation, f"{escalation.kind}_id", None)
    return reverse(escalation.kind, args=[item_id]) if item_id else ""


@dataclass
class ShownRow:
    row: Row
    filters: Mapping[str, str]
    """Those in force, which a group's name must repeat to mean the same beads."""

    @cached_property
    def wording(self) -> Wording:
        return wording(self.row.lead)

    @cached_property
    def group(self) -> str:
        lead = self.row.lead
        own = {"project": lead.project.slug, "state": lead.state, "holder": lead.holder}
        return urlencode({**self.filters, **own, "newest": self.row.newest})

    @cached_property
    def url(self) -> str:
        return group_url(self.group) if self.row.is_group else panel_url(self.row.lead)

    @property
    def why(self) -> str:
        """The reason, without what the tag and the length of the stall say already."""
        lead = self.row.lead
        if lead.resolved_at:
            return lead.resolution or lead.reason
        if lead.gap and lead.cause in ("iterations", "age"):
            if not (count := len(lead.gap.attempts.all())):
                return "Never answered"
            return f"{counted(count, 'answer')}; {lead.gap.why_open or 'still open'}"
        if lead.goal and lead.cause == "stuck" and self.values:
            return describe_values(self.values, lead.goal.target)
        return beyond_idleness(lead.reason)

    @property
    def length(self) -> str:
        """How long it has stalled, where that is not simply the time up to now."""
        lead = self.row.lead
        if lead.resolved_at:
            return duration(lead.resolved_at - lead.stalled_since)
        if lead.cause in ("idle", "age"):
            return ""
        count = lead.gap.stale_count if lead.gap else lead.goal.iteration if lead.goal else 0
        return counted(count, "iteration") if count else ""

    @cached_property
    def values(self) -> list[Measure]:
        goal = self.row.lead.goal
        iterations = goal.iterations.all() if goal else []
        return [each.value for each in iterations if each.value is not None][-VALUES_SHOWN:]
