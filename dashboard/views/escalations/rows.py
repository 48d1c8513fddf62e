"""A row of the inbox: one escalation, or one holder's beads."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse

from dashboard.templatetags.stalework import duration
from dashboard.views.escalations.kinds import Words, words_for
from dashboard.views.escalations.selection import group_url
from stalework.models import Escalation
from stalework.models.escalations import PROJECT, UNDER_WAY
from stalework.queries.escalations import TIMED_CAUSES, Row
from stalework.rules.verdict import counted


def panel_url(escalation: Escalation) -> str:
    """Its item's panel, or nothing if the item has been deleted."""
    if escalation.kind == PROJECT:
        return reverse("escalation-staffing", args=[escalation.pk])
    item_id = getattr(escalation, f"{escalation.kind}_id", None)
    return reverse(escalation.kind, args=[item_id]) if item_id else ""


@dataclass
class ShownRow:
    row: Row
    filters: Mapping[str, str]
    """Those in force, which a group's name must repeat to mean the same beads."""

    @cached_property
    def words(self) -> Words:
        return words_for(self.row.lead)

    @property
    def standing(self) -> str:
        return UNDER_WAY if self.row.lead.under_way else self.row.lead.state

    @cached_property
    def group(self) -> str:
        lead = self.row.lead
        own = {"project": lead.project.slug, "state": self.standing, "holder": lead.holder}
        return urlencode(
            {**self.filters, **own, "newest": self.row.newest, "asked": self.row.asked}
        )

    @cached_property
    def url(self) -> str:
        return group_url(self.group) if self.row.is_group else panel_url(self.row.lead)

    @property
    def why(self) -> str:
        lead = self.row.lead
        return (lead.resolution or lead.reason) if lead.resolved_at else self.words.why

    @property
    def length(self) -> str:
        """How long it has stalled, where that is not simply the time up to now."""
        lead, count = self.row.lead, self.words.iterations
        if lead.resolved_at:
            return duration(lead.resolved_at - lead.stalled_since)
        is_counted = count and lead.cause not in TIMED_CAUSES
        return counted(count, "iteration") if is_counted else ""
