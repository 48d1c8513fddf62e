"""A row of the inbox: one escalation, one holder's beads, an incident or a backlog."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse

from dashboard.templatetags.stalework import duration, truncatechars
from dashboard.views.escalations.kinds import Words, words_for
from dashboard.views.escalations.offers import Offer, offers_for
from dashboard.views.escalations.selection import group_url
from dashboard.views.panels import address
from stalework.models import Escalation
from stalework.models.escalations import PROJECT, UNDER_WAY
from stalework.queries.escalations import TIMED_CAUSES, Row
from stalework.rules.causes import Cause
from stalework.rules.incidents import Incident
from stalework.rules.proposals import Suggestion
from stalework.rules.verdict import counted
from stalework.rules.wording import Wording, describe_proposals

_TOLD_BY_RELEASE = (Cause.NOBODY, Cause.UNKNOWN, Cause.SILENT)
"""With these, the reason for a release names both the holder's state and the lack of work."""
BACKLOG_WORDING = Wording("grey", "Backlog", "Clean up")
INCIDENT_WORDING = Wording("red", "Incident", "Inspect")


def panel_url(escalation: Escalation) -> str:
    """Its item's panel, or nothing if the item has been deleted."""
    if escalation.kind == PROJECT:
        return address("escalation-staffing", escalation.pk)
    item_id = getattr(escalation, f"{escalation.kind}_id", None)
    return address(escalation.kind, item_id) if item_id else ""


@dataclass
class ShownRow:
    row: Row
    filters: Mapping[str, str]
    """Those in force, which a group's name must repeat to mean the same beads."""

    def __contains__(self, escalation: Escalation) -> bool:
        places = {
            (e.project_id, e.bundle, e.bundle or e.holder) for e in (escalation, self.row.lead)
        }
        return len(places) == 1 if self.row.is_group else escalation == self.row.lead

    @cached_property
    def words(self) -> Words:
        return words_for(self.row.lead)

    @cached_property
    def standing(self) -> str:
        return UNDER_WAY if self.row.lead.under_way else self.row.lead.state

    @cached_property
    def group(self) -> str:
        lead = self.row.lead
        shared = {"holder": lead.holder, "asked": self.row.asked}
        own = {"bundle": lead.bundle} if lead.bundle else shared
        return urlencode({**self._place, **own, "newest": self.row.newest})

    @property
    def _place(self) -> dict[str, str]:
        return {**self.filters, "project": self.row.lead.project.slug, "state": self.standing}

    @cached_property
    def is_backlog(self) -> bool:
        return self.row.is_group and self.row.lead.in_backlog

    @cached_property
    def incident(self) -> Incident | None:
        lead = self.row.lead
        return lead.project.incident(lead.bundle) if self.row.is_group and lead.bundle else None

    @cached_property
    def url(self) -> str:
        if self.is_backlog:
            return reverse("backlog", query=self._place)
        return group_url(self.group) if self.row.is_group else panel_url(self.row.lead)

    @property
    def title(self) -> str:
        row, lead = self.row, self.row.lead
        if not row.is_group:
            return lead.title or lead.subject
        if self.is_backlog:
            return f"A backlog of {row.size:,} items"
        if lead.bundle:
            return self.incident.title if self.incident else "Agents stopped together"
        return f"{row.size:,} beads held by {truncatechars(lead.holder, 60)}"

    @cached_property
    def wording(self) -> Wording:
        if self.is_backlog:
            return BACKLOG_WORDING
        return INCIDENT_WORDING if self.incident else self.words.wording

    @cached_property
    def why(self) -> str:
        lead = self.row.lead
        if self.is_backlog:
            return "Stalled for over a week when first seen"
        if self.incident:
            return self.incident.cause
        return (lead.resolution or lead.reason) if lead.resolved_at else self.words.why

    @cached_property
    def is_undecided(self) -> bool:
        return not (self.row.lead.resolved_at or self.row.lead.under_way)

    @cached_property
    def proposal(self) -> tuple[str, str] | None:
        """What is proposed, and why."""
        lead, counts = self.row.lead, self.row.proposals
        if not (counts and self.is_undecided):
            return None
        is_all_alike = not lead.bundle and counts[Suggestion.RELEASE] == self.row.size
        if is_all_alike or not self.row.is_group:
            return lead.suggestion.capitalize(), lead.suggestion_reason
        return "Proposed", describe_proposals(counts)

    @cached_property
    def rest(self) -> str:
        """What `why` adds to the reason for the proposal."""
        lead = self.row.lead
        if not self.proposal or self.proposal[1] != lead.suggestion_reason:
            return self.why
        if lead.suggestion == Suggestion.RELEASE and lead.cause in _TOLD_BY_RELEASE:
            return ""
        return self.why.removeprefix(lead.suggestion_reason).lstrip(". ")

    @cached_property
    def offer(self) -> Offer | None:
        """Of a group. A backlog's button leads to its page instead."""
        if self.is_backlog or not (self.row.is_group and self.is_undecided):
            return None
        offers = offers_for(self.group, self.row.proposals, is_incident=bool(self.incident))
        return offers[0] if offers else None

    @property
    def length(self) -> str:
        """How long it has stalled, where that is not simply the time up to now."""
        lead, count = self.row.lead, self.words.iterations
        if lead.resolved_at:
            return duration(lead.resolved_at - lead.stalled_since)
        is_counted = count and not self.row.is_group and lead.cause not in TIMED_CAUSES
        return counted(count, "iteration") if is_counted else ""
