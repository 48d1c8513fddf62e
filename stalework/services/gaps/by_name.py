"""A decision as a page or the API states it, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

from django.db import transaction

from stalework.models import Change, Gap
from stalework.queries.gaps.edits import PROPOSED
from stalework.repository.questions import is_same
from stalework.services.gaps import decisions as services
from stalework.services.refusals import ConflictError, lock_unchanged


@dataclass(frozen=True, kw_only=True)
class Decision:
    action: str
    answer: str = ""
    reason: str = ""
    decision: str = ""
    note: str = ""
    review_on: date | None = None
    question: str = ""
    """The one that the person saw, if they say."""


@transaction.atomic
def decide(
    gaps: Sequence[Gap],
    said: Decision,
    *,
    by: object,
    now: datetime,
    seen_versions: services.SeenVersions = None,
) -> list[Change]:
    for gap in gaps if said.question else ():
        if not is_same(asked := lock_unchanged(gap, None).title, said.question):
            raise ConflictError(f"{gap.key} now asks “{asked}”, so nothing was saved.")
    actions: dict[str, Callable[..., list[Change]]] = {
        "answer": partial(services.answer_again, answer=said.answer),
        "accept": partial(
            services.accept_as_known,
            reason=said.reason,
            decision=said.decision,
            review_on=said.review_on,
        ),
        "edit": partial(services.edit_by_hand, note=said.note),
        "resolve": partial(services.resolve, note=said.note),
        PROPOSED: services.resolve_as_proposed,
        "reopen": partial(services.reopen, note=said.note),
    }
    return actions[said.action](gaps, by=by, now=now, seen_versions=seen_versions)
