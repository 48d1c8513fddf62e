"""What a message says of many items at once: an incident, or a project's backlog."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlencode

from stalework.alerts.links import link
from stalework.alerts.text import one_line
from stalework.models import Project
from stalework.models.escalations import BACKLOG
from stalework.rules.verdict import counted
from stalework.rules.wording import describe_proposals

BACKLOG_NAMED = 5


@dataclass(frozen=True)
class Bundle:
    key: str
    title: str
    reason: str
    url: str
    size: int
    """How many of the message's items it stands for."""

    @property
    def most_named(self) -> int | None:
        return BACKLOG_NAMED if self.key == BACKLOG else None


def bundle_of(project: Project, key: str, suggestions: Counter[str]) -> Bundle | None:
    """None where the items are better told alone. One with no proposal counts under ""."""
    size, proposed = suggestions.total(), describe_proposals(suggestions)
    proposed = proposed and f" Proposed: {proposed}."
    if key == BACKLOG and size > 1:
        reason = (
            "They had been stalled for over a week when Stalework first saw them, "
            f"and you will get no reminders.{proposed}"
        )
        url = f"{link('backlog')}?{urlencode({'project': project.slug})}"
        return Bundle(key, f"A backlog of {counted(size, 'item')}", reason, url, size)
    if incident := project.incident(key):
        group = urlencode({"project": project.slug, "bundle": key})
        url = f"{link('escalation-group')}?{urlencode({'group': group})}"
        reason = f"{one_line(incident.cause)}. They hold {counted(incident.beads, 'bead')}."
        return Bundle(key, incident.title, reason + proposed, url, size)
    return None
