"""The buttons that accept proposals."""

from collections import Counter
from dataclasses import dataclass

from dashboard.views.escalations.selection import accept_url
from stalework.models import Escalation
from stalework.rules.proposals import Suggestion

RECOVERING = (Suggestion.RELEASE, Suggestion.REASSIGN)


@dataclass(frozen=True)
class Offer:
    label: str
    url: str
    """Of the confirmation."""


def label_of(escalation: Escalation) -> str:
    to = escalation.suggested_assignee
    return escalation.suggestion.capitalize() + (f" to {to}" if to else "")


def offers_for(group: str, proposals: Counter[str], *, is_incident: bool = False) -> list[Offer]:
    """The likeliest first."""
    offers = []
    safe = sum(proposals[each] for each in RECOVERING) if is_incident else 0
    if safe:
        label = f"Recover the {safe:,} that {'is' if safe == 1 else 'are'} safe"
        offers.append(Offer(label, accept_url(group, *RECOVERING)))
    if (size := proposals.total()) > safe:
        [(only, _), *others] = proposals.most_common()
        label = f"Accept {size:,} proposals" if others else f"{only.capitalize()} {size:,}"
        offers.append(Offer(label, accept_url(group)))
    return offers
