"""What the sightings of one bead, from any number of clones, amount to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import msgspec

from stalework.repository.work.facts import Commit, Sighting, Survey
from stalework.repository.work.forges import merged_pull
from stalework.rules.beads import CLOCK_TOLERANCE
from stalework.rules.verdict import counted
from stalework.rules.work import UNKNOWN, Whereabouts, Work

MOST_CLONES = 10
TAKEN_UP_AGAIN_AFTER = timedelta(days=1)
_RANK = {work: rank for rank, work in enumerate(Work)}
_LONGEST_QUOTE = 80


def signed(sighting: Sighting, survey: Survey) -> Sighting:
    return msgspec.structs.replace(sighting, bead="", machine=survey.machine, clone=survey.clone)


def _quoted(text: str) -> str:
    return f'"{text[:_LONGEST_QUOTE]}{"…" * (len(text) > _LONGEST_QUOTE)}"'


def with_sighting(stored: Sequence[Sighting], new: Sighting) -> list[Sighting]:
    """A clone replaces its own word. Another's stays while it shows what this one cannot see."""
    seen = {commit.hash: _RANK[commit.work] for commit in new.commits}
    seen |= dict.fromkeys(new.reverted, 0)

    def adds(old: Sighting) -> bool:
        is_own = (old.machine, old.clone) == (new.machine, new.clone)
        is_more = any(_RANK[each.work] < seen.get(each.hash, len(_RANK)) for each in old.commits)
        if is_own:
            return bool(new.doubt and (is_more or old.uncommitted))
        return bool(is_more or old.uncommitted or (new.doubt and not old.doubt))

    return [new, *filter(adds, stored)][:MOST_CLONES]


@dataclass(frozen=True)
class Evidence:
    sightings: Sequence[Sighting] = ()

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first, each as far as any clone has seen it go."""
        reverted = {hash_ for each in self.sightings for hash_ in each.reverted}
        found: dict[str, Commit] = {}
        for commit in (commit for each in self.sightings for commit in each.commits):
            known = found.get(commit.hash, commit)
            found[commit.hash] = min(known, commit, key=lambda each: _RANK[each.work])
        kept = (commit for commit in found.values() if commit.hash not in reverted)
        return sorted(kept, key=lambda commit: commit.at, reverse=True)

    @cached_property
    def landing(self) -> Commit | None:
        return next((commit for commit in self.commits if commit.work is Work.LANDED), None)

    @cached_property
    def unlanded(self) -> list[Commit]:
        """A squash leaves the commits that it was made from behind, so only newer ones count."""
        return [
            commit
            for commit in self.commits
            if commit.work is not Work.LANDED
            and not (self.landing and commit.at <= self.landing.at)
        ]

    @cached_property
    def changed(self) -> Sighting | None:
        """Its uncommitted change. After a landing, one in a shared folder is another's."""
        dirty = (each for each in self.sightings if each.uncommitted)
        return next((each for each in dirty if not (self.landing and each.is_shared)), None)

    @property
    def mentioned(self) -> Sighting | None:
        return next((each for each in self.sightings if each.mention), None)

    @property
    def doubt(self) -> str:
        doubts = [each.doubt for each in self.sightings]
        return doubts[0] if doubts and all(doubts) else ""

    @property
    def work(self) -> Work | None:
        """None while it is not known."""
        if self.landing:
            return Work.LANDED
        if self.unlanded:
            return self.unlanded[0].work
        if self.changed:
            return Work.UNCOMMITTED
        return Work.NONE if self.sightings and not self.doubt else None

    def seen(self, commit: Commit) -> Sighting:
        return next(each for each in self.sightings if commit in each.commits)

    def committed_at(self, now: datetime) -> datetime | None:
        """A date in the future would hide a stall until then."""
        return next((each.at for each in self.commits if each.at <= now + CLOCK_TOLERANCE), None)

    def whereabouts(self, started_at: datetime | None = None) -> Whereabouts:
        if not self.sightings:
            return UNKNOWN
        landing, parts = self.landing, [self._landed(), self._unlanded(), self._uncommitted()]
        is_earlier = bool(landing and started_at and started_at > landing.at + TAKEN_UP_AGAIN_AFTER)
        if is_earlier:
            parts[0] += ", before it was last taken up"
        words = "; ".join(filter(None, parts))
        hint = self._hint()
        if self.work is Work.NONE:
            words = hint or "no work found in git"
        return Whereabouts(
            work=self.work,
            words=words[:1].upper() + words[1:],
            is_finished=bool(landing and not (is_earlier or self.unlanded or self.changed)),
            is_unpushed=bool(self.changed or self.work is Work.COMMITTED),
            is_untouched=self.work is Work.NONE and not hint,
            doubt=self.doubt or self._unfetched(),
        )

    def _unfetched(self) -> str:
        pull = max(each.awaited_pull for each in self.sightings)
        is_awaited = pull and self.work is Work.PUSHED
        return f"the clone does not show #{pull} as merged" if is_awaited else ""

    def _hint(self) -> str:
        if any(each.reverted for each in self.sightings):
            return "its commits were reverted"
        if not ((seen := self.mentioned) and seen.mention):
            return ""
        return f"only mentioned in passing, in {seen.mention[:7]}, {_quoted(seen.mention_text)}"

    def _landed(self) -> str:
        landed = [commit for commit in self.commits if commit.work is Work.LANDED]
        if not landed:
            return ""
        # A pull request says more than what was tidied up after it.
        commit = next((each for each in landed if merged_pull(each.subject, "")), landed[0])
        seen, quote = self.seen(commit), _quoted(commit.subject)
        local = ", not yet pushed" if seen.is_local else ""
        return f"landed on {seen.default_branch} in {commit.hash[:7]}, {quote}{local}"

    def _unlanded(self) -> str:
        if not self.unlanded:
            return ""
        newest = self.unlanded[0]
        alike = sum(commit.work is newest.work for commit in self.unlanded)
        count = counted(alike, "newer commit" if self.landing else "commit")
        branch = self.seen(newest).branch or "no branch"
        if newest.work is Work.PUSHED:
            return f"{count} pushed to {branch}, not merged"
        return f"{count} on {branch}, not pushed"

    def _uncommitted(self) -> str:
        if not (self.changed and (change := self.changed.uncommitted)):
            return ""
        return f"{counted(change.files, 'file')} uncommitted on {self.changed.machine}"
