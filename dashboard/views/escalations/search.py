"""Finds an escalation by anything that its row or its panel shows."""

import json

from django.db.models import Exists, OuterRef, Q

from dashboard.views.escalations.kinds import NO_DATA, UNDELIVERED, GoalWords
from stalework.models import Agent
from stalework.models.escalations import EscalationQuerySet
from stalework.rules.causes import Cause
from stalework.rules.wording import CAUSES

FIELDS = (
    "title",
    "subject",
    "holder",
    "reason",
    "came_back",
    "gap__spec__key",
    "gap__spec__title",
    "gap__priority",
    "gap__why_open",
    "goal__pattern",
    "agent__note",
)


def search(rows: EscalationQuerySet, text: str) -> EscalationQuerySet:
    """Each word has to be found somewhere."""
    for word in text.split():
        holder = Agent.objects.filter(project=OuterRef("project"), name=OuterRef("holder"))
        found = Q(Exists(holder.filter(note__icontains=word))) | _in_badge(word) | _in_labels(word)
        for field in FIELDS:
            found |= Q(**{f"{field}__icontains": word})
        rows = rows.filter(found)
    return rows


def _in_badge(word: str) -> Q:
    def causes(tags: dict[str, str]) -> list[str]:
        return [cause for cause, tag in tags.items() if word.casefold() in tag.casefold()]

    holders = causes({cause: wording.tag for cause, wording in CAUSES.items()})
    found = Q(kind__in=("bead", "agent", "run", "project"), cause__in=holders)
    found |= Q(kind="goal", cause__in=causes(GoalWords.TAGS))
    found |= Q(cause__in=causes({Cause.UNDELIVERED: UNDELIVERED}))
    return found | Q(kind__in=causes({"source": NO_DATA, "goal": GoalWords.PLAIN_TAG}))


def _in_labels(word: str) -> Q:
    """SQLite stores JSON with escapes for all but ASCII, and PostgreSQL without."""
    return Q(bead__labels__icontains=word) | Q(bead__labels__icontains=json.dumps(word)[1:-1])
