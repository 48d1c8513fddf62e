"""The confirmation of an action on beads, which the dashboard and the admin share."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Any

from django import forms
from django.db.models import QuerySet

from stalework.models import Bead
from stalework.queries.agents.holders import Holding, holdings, possible_holders
from stalework.queries.agents.newcomers import Doubt, doubts_about
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.beads import FINISHED_STATUSES
from stalework.rules.verdict import counted
from stalework.services.beads.decisions import Result, ping, reassign
from stalework.services.refusals import RefusedError

ACTIONS = ("reassign", "release", "ping")
MOST_AT_ONCE = 5_000
LONGEST_NOTE = 4_000
LISTED = 50
_SEEN = re.compile(r"([0-9]{1,18}):([0-9]{1,9})")


def seen_versions(text: str) -> dict[int, int]:
    return {int(pk): int(version) for pk, version in _SEEN.findall(text)}


def _versions(beads: Sequence[Bead]) -> str:
    return ",".join(f"{bead.pk}:{bead.version}" for bead in beads)


def _statuses(beads: Sequence[Bead]) -> str:
    """Such as `2 in progress, 1 blocked`."""
    counts = Counter(bead.status.replace("_", " ") for bead in beads)
    return ", ".join(f"{count} {status}" for status, count in counts.most_common())


def choose(beads: QuerySet[Bead]) -> list[Bead]:
    """Load a selection, unless it is empty or too large for one transaction."""
    pks = list(beads.order_by().values_list("pk", flat=True)[: MOST_AT_ONCE + 1])
    if not pks:
        raise RefusedError("No bead is selected, or none matches any more. Select some first.")
    if len(pks) > MOST_AT_ONCE:
        raise RefusedError(
            f"That is more than {MOST_AT_ONCE:,} beads, so nothing was changed. "
            "Narrow it by project, assignee or idle time."
        )
    chosen = Bead.objects.filter(pk__in=pks).prefetch_related("project").defer("description")
    return list(chosen.order_by("project_id", "key"))


class BeadActionForm(forms.Form):
    """`seen` fixes which beads are meant, so one that matches a filter later is left alone.

    It is a single field because a request may carry only a thousand. `warned` names those whose
    holders were shown as alive, and `doubted` the new holder that a warning was shown for.
    """

    assignee = forms.CharField(
        label="New holder",
        max_length=LONGEST_KEY,
        widget=forms.TextInput({"list": "possible-holders", "autocomplete": "off"}),
        error_messages={"required": "Name the new holder, or release the beads instead."},
    )
    note = forms.CharField(
        required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": 2})
    )
    reopen = forms.BooleanField(required=False)
    doubted = forms.CharField(required=False, widget=forms.HiddenInput)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    warned = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, action: str, beads: Sequence[Bead], now: datetime) -> None:
        super().__init__(data and data.copy(), label_suffix="", auto_id="bead-%s")
        self.action, self.beads, self.now = action, beads, now
        self.initial = {"seen": _versions(beads), "warned": _versions(self._with_live_holders)}
        if action != "reassign":
            del self.fields["assignee"]
        label = {"reassign": "Hand-over note", "release": "Reason", "ping": "Message"}[action]
        self.fields["note"].label = f"{label} (optional)"
        self.doubts: list[Doubt] = []
        if len(beads) > 1 and (parked := self.parked):
            self.fields[
                "reopen"
            ].label = f"Also open those that are not in progress: {_statuses(parked)}"
        else:
            del self.fields["reopen"]

    @property
    def title(self) -> str:
        return f"{self.action.capitalize()} {counted(len(self.beads), 'bead')}"

    @property
    def listed(self) -> Sequence[Bead]:
        return self.beads[:LISTED]

    @property
    def unlisted(self) -> int:
        return max(0, len(self.beads) - LISTED)

    @property
    def statuses(self) -> str:
        return _statuses(self.beads)

    @cached_property
    def parked(self) -> list[Bead]:
        """Those that someone set aside, such as `blocked`, which a release would make open."""
        beads = self.beads if self.action == "release" else ()
        usual = {"open", *FINISHED_STATUSES}
        return [b for b in beads if b.status not in {*usual, *b.project.policy.patrol.active}]

    @cached_property
    def holdings(self) -> list[Holding]:
        return holdings(self.beads, self.now)

    @property
    def taken_from_the_living(self) -> list[Holding]:
        return [each for each in self.holdings if each.is_there and self.action != "ping"]

    @property
    def _with_live_holders(self) -> list[Bead]:
        return [bead for holding in self.taken_from_the_living for bead in holding.beads]

    def clean_assignee(self) -> str:
        name: str = self.cleaned_data["assignee"]
        self.doubts = doubts_about(name, dict.fromkeys(b.project for b in self.beads), self.now)
        grave = [doubt.text for doubt in self.doubts if doubt.needs_confirming]
        if grave and self.data.get("doubted") != name:
            self.data["doubted"] = name  # type: ignore[index]
            advice = f"Nothing was changed. Name another, or confirm again to use {name}."
            raise forms.ValidationError(" ".join([*grave, advice]))
        return name

    def clean(self) -> None:
        """Ask again if a holder came back while the page was open."""
        seen, warned = (seen_versions(self.cleaned_data.get(n, "")) for n in ("seen", "warned"))
        if any(seen.get(b.pk) == b.version and b.pk not in warned for b in self._with_live_holders):
            self.data["warned"] = self.initial["warned"]  # type: ignore[index]
            raise forms.ValidationError(
                "A holder has reported since you opened this, so nothing was changed. "
                "Confirm again to take its work anyway."
            )

    @property
    def possible_holders(self) -> list[tuple[str, str]]:
        return possible_holders({bead.project_id for bead in self.beads}, self.now)

    def apply(self, *, by: object) -> list[Result]:
        """One result for each bead, refusals first. None at all if the form has errors."""
        if not self.is_valid():
            return []
        try:
            results = self._act(by, self.cleaned_data["note"])
        except RefusedError as refusal:
            self.add_error(refusal.field if refusal.field in self.fields else None, str(refusal))
            return []
        return sorted(results, key=lambda result: result.state != "refused")

    def _act(self, by: object, note: str) -> list[Result]:
        if self.action == "ping":
            return ping(self.beads, by=by, now=self.now, text=note)
        kept = {} if self.cleaned_data.get("reopen", True) else dict.fromkeys(self.parked)
        left = [Result(b, "refused", f"It is {b.status}, and was left so") for b in kept]
        return left + reassign(
            [bead for bead in self.beads if bead not in kept],
            assignee=self.cleaned_data.get("assignee", ""),
            by=by,
            now=self.now,
            note=note,
            seen_versions=seen_versions(self.cleaned_data["seen"]),
        )


def summarize(results: Sequence[Result]) -> str:
    """Such as `3 beads: 2 pending, 1 refused`."""
    states = sorted(result.state for result in results)
    parts = [f"{len(list(group))} {state}" for state, group in groupby(states)]
    return f"{counted(len(results), 'bead')}: {', '.join(parts)}"
