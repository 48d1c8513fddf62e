"""The confirmation of an action on beads, which the dashboard and the admin share."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from stalework.bead_actions import ACTIONS
from stalework.models import Bead, Goal
from stalework.queries.agents.holders import Holding, Offer, holdings, possible_holders
from stalework.queries.agents.newcomers import Doubt, doubts_about
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.beads import FINISHED_STATUSES
from stalework.rules.liveness import Presence
from stalework.rules.verdict import counted
from stalework.rules.work import Work
from stalework.services.beads import decisions, ignoring
from stalework.services.beads.decisions import Result
from stalework.services.goals.bulk import GoalResult
from stalework.services.refusals import RefusedError

LIVE_OFFERED = 8
MOST_AT_ONCE = 5_000
LONGEST_NOTE = 4_000
LISTED = 50
_SEEN = re.compile(r"([0-9]{1,18}):([0-9]{1,9})")


def seen_versions(text: str) -> dict[int, int]:
    return {int(pk): int(version) for pk, version in _SEEN.findall(text)}


def versions_of(items: Sequence[Bead | Goal]) -> str:
    return ",".join(f"{item.pk}:{item.version}" for item in items)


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

    live = forms.CharField(label="Live agents", required=False, widget=forms.RadioSelect)
    assignee = forms.CharField(
        label="New holder",
        required=False,
        max_length=LONGEST_KEY,
        widget=forms.TextInput({"list": "possible-holders", "autocomplete": "off"}),
    )
    until = forms.DateField(widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    extent = forms.ChoiceField(
        label="For how long",
        widget=forms.RadioSelect,
        choices={"change": "Until it next changes", "good": "For good"},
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
        self.action, self.beads, self.now, self.chosen = action, beads, now, ACTIONS[action]
        self.initial = {
            "seen": versions_of(beads),
            "warned": versions_of(self._with_live_holders),
            "until": timezone.localdate(now) + timedelta(days=7),
            "extent": "change",
        }
        for name in {"live", "assignee", "until", "extent"} - {*self.chosen.fields}:
            del self.fields[name]
        if action == "reassign":
            self._offer_the_living()
        self.fields["note"].label = self.chosen.note
        self.fields["note"].required = action == "close"
        self.doubts: list[Doubt] = []
        if len(beads) > 1 and (parked := self.parked):
            self.fields[
                "reopen"
            ].label = f"Also open those that are not in progress: {_statuses(parked)}"
        else:
            del self.fields["reopen"]

    def _offer_the_living(self) -> None:
        holders = {bead.assignee for bead in self.beads}
        alive = (each for each in self.possible_holders if each.presence is Presence.ALIVE)
        choices = [
            (each.name, f"{each.name} (backup)" if each.is_backup else each.name)
            for each in alive
            if {each.name} != holders
        ]
        if choices:
            self.fields["live"].widget.choices = choices[:LIVE_OFFERED]
            self.fields["assignee"].help_text = "For a name that is not listed above."
        else:
            self.fields["live"].widget = forms.HiddenInput()

    @property
    def title(self) -> str:
        return self.chosen.of(counted(len(self.beads), "bead"))

    @property
    def skipping_title(self) -> str:
        """The button that leaves the beads that were warned about, if that leaves any others."""
        others = len(self.beads) - len(self._doubtful)
        return self.chosen.of(f"the other {others}") if self._doubtful and others else ""

    @property
    def is_risky(self) -> bool:
        return bool(self.taken_from_the_living or self.skipping_title)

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
        return [each for each in self.holdings if each.is_there and self.chosen.takes_work]

    @cached_property
    def cautions(self) -> list[tuple[Bead, str]]:
        """Work that would be left behind on one machine, or done a second time."""
        found = ((bead, bead.state().whereabouts) for bead in self.beads if self.chosen.takes_work)
        is_redone = self.action in ("reassign", "release")
        return [
            (bead, work.words)
            for bead, work in found
            if work.is_unpushed or (is_redone and work.work is Work.LANDED)
        ]

    @cached_property
    def _doubtful(self) -> dict[Bead, str]:
        """Those that a warning is about, each with why it would be left."""
        return {bead: f"It was left. {words}" for bead, words in self.cautions} | {
            bead: each.why_kept if each.is_there else f"It was left. {each.unpushed}"
            for each in self.holdings
            if self.chosen.takes_work and (each.is_there or each.unpushed)
            for bead in each.beads
        }

    @property
    def _with_live_holders(self) -> list[Bead]:
        return [bead for holding in self.taken_from_the_living for bead in holding.beads]

    def clean_assignee(self) -> str:
        name: str = self.cleaned_data["assignee"] or self.cleaned_data.get("live", "")
        if not name:
            raise forms.ValidationError("Name the new holder, or release the beads instead.")
        self.doubts = doubts_about(name, dict.fromkeys(b.project for b in self.beads), self.now)
        grave = [doubt.text for doubt in self.doubts if doubt.needs_confirming]
        if grave and self.data.get("doubted") != name:
            self.data["doubted"] = name  # type: ignore[index]
            advice = f"Nothing was changed. Name another, or confirm again to use {name}."
            raise forms.ValidationError(" ".join([*grave, advice]))
        return name

    def clean(self) -> None:
        """Ask again if a holder came back while the page was open."""
        if "skip" in self.data:
            return
        seen, warned = (seen_versions(self.cleaned_data.get(n, "")) for n in ("seen", "warned"))
        if any(seen.get(b.pk) == b.version and b.pk not in warned for b in self._with_live_holders):
            self.data["warned"] = self.initial["warned"]  # type: ignore[index]
            raise forms.ValidationError(
                "A holder has reported since you opened this, so nothing was changed. "
                "Confirm again to take its work anyway."
            )

    @cached_property
    def possible_holders(self) -> list[Offer]:
        return possible_holders({bead.project for bead in self.beads}, self.now)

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
            return decisions.ping(self.beads, by=by, now=self.now, text=note)
        typed = self.cleaned_data
        parked = [] if typed.get("reopen", True) else self.parked
        kept = {bead: f"It is {bead.status}, and was left so" for bead in parked}
        if "skip" in self.data:
            warned = seen_versions(typed["warned"])
            kept |= {b: "It was left with its holder" for b in self.beads if b.pk in warned}
            kept |= self._doubtful
        beads = [bead for bead in self.beads if bead not in kept]
        terms = {"by": by, "now": self.now, "seen_versions": seen_versions(typed["seen"])}
        left = [Result(bead, "refused", why) for bead, why in kept.items()]
        return left + self._decide(beads, note, **terms)

    def _decide(self, beads: list[Bead], note: str, **terms: Any) -> list[Result]:
        typed = self.cleaned_data
        match self.action:
            case "close":
                return decisions.close(beads, reason=note, **terms)
            case "defer":
                until = datetime.combine(typed["until"], time(), timezone.get_current_timezone())
                return decisions.defer(beads, until=until, note=note, **terms)
            case "wake":
                return decisions.wake(beads, note=note, **terms)
            case "ignore":
                return ignoring.ignore(
                    beads, for_good=typed["extent"] == "good", note=note, **terms
                )
            case "watch":
                return ignoring.watch_again(beads, note=note, **terms)
        return decisions.reassign(beads, assignee=typed.get("assignee", ""), note=note, **terms)


def summarize(results: Sequence[Result] | Sequence[GoalResult], noun: str = "bead") -> str:
    """Such as `3 beads: 2 pending, 1 refused`."""
    states = Counter(result.state for result in results)
    parts = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    return f"{counted(len(results), noun)}: {parts}"
