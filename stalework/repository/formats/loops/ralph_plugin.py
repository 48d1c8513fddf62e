"""The state file of Anthropic's Ralph plugin, which is front matter and then the prompt."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from stalework.repository.decoding import readable
from stalework.repository.edits import RecordAdvice, Result, StopGoal
from stalework.repository.files import UnreadableError
from stalework.repository.formats.base import Passage, Round
from stalework.repository.formats.loops.advice import own_words
from stalework.repository.formats.loops.base import LoopFormat
from stalework.repository.formats.loops.checkout import Work, read_work
from stalework.repository.formats.loops.place import Place, mark
from stalework.repository.formats.loops.worktrees import Copy
from stalework.repository.markdown import plain
from stalework.repository.page import Page
from stalework.repository.rewrite import EditRefusedError, NotNowError, Rewrite, open_target
from stalework.repository.snapshot import GoalFacts, Snippet
from stalework.repository.times import parse_time
from stalework.rules.measures import Gauge

LONGEST_SUMMARY, LONGEST_PROMPT = 200, 4000
_COUNT = re.compile(r"[0-9]{1,9}")
_LAST_ITERATION = "max_iterations: 1"
"""Its hook ends the loop at or beyond the limit, so this holds however fast the counter moves."""


class RalphPlugin(LoopFormat):
    label = "Ralph plugin loops"
    description = "The file in which Anthropic's Ralph plugin counts a loop's iterations."
    patterns = (".claude/ralph-loop.local.md",)
    edits = (RecordAdvice, StopGoal)

    def name(self, place: Place) -> str:
        return place.name

    def advice_file(self, place: Place) -> str:
        return place.name

    def parse(self, place: Place) -> Copy:
        page = Page(place.text())
        matter = _front_matter(page)
        pairs = (page.lines[number].partition(":") for number in matter)
        keys = {key.strip(): value.strip().strip("\"'") for key, _, value in pairs}
        if not _COUNT.fullmatch(keys.get("iteration", "")):
            raise UnreadableError("its front matter has no line such as `iteration: 1`")
        iteration, limit = int(keys["iteration"]), keys.get("max_iterations", "")
        prompt = readable(own_words("\n".join(page.lines[matter.stop + 1 :])))
        changed_at, started_at = place.changed_at(), None
        with suppress(ValueError):
            started_at = parse_time(keys.get("started_at", ""))
        goal = GoalFacts(
            id="",
            summary=plain(prompt.partition("\n")[0].lstrip("# "))[:LONGEST_SUMMARY],
            status="in_progress",
            gauge=Gauge.CHANGES,
            metric="iterations without a change",
            direction="lower",
            edition=mark(started_at or keys.get("started_at")),
            iteration=iteration,
            progress_iteration=iteration,
            last_iteration_at=changed_at,
            running_at=None if keys.get("active", "").lower() == "false" else changed_at,
            snippets=(Snippet(path="Its prompt", code=prompt[:LONGEST_PROMPT]),) if prompt else (),
            can_stop=not (_COUNT.fullmatch(limit) and 0 < int(limit) <= iteration),
        )
        if changed_at:
            since = started_at or parse_time("1970-01-01")
            work = read_work(place.tree.folder, since, changed_at)
            goal.progress_mark = work.mark
            if started_at and started_at < changed_at:
                goal.progress_iteration -= _idle(iteration, work, started_at, changed_at)
        return Copy(place, goal, frozenset({prompt}))

    def stop(self, place: Place, edit: StopGoal, round_: Round) -> Result:
        target = open_target(place.tree.folder, place.path)
        if target.file is None:
            return "present", ""
        page = Page(target.file.text)
        matter = _front_matter(page)
        limits = [n for n in matter if page.lines[n].lstrip().startswith("max_iterations:")]
        if limits:
            page.replace(limits[0], _LAST_ITERATION)
        else:
            page.insert(matter.stop, [_LAST_ITERATION])
        return self.save(target.rewrites(page.text), round_)

    def save(self, rewrites: Sequence[Rewrite], round_: Round) -> Result:
        """In place. A file that was renamed over one just deleted would start the loop again."""
        if not (rewrites and round_.write):
            return round_.save(rewrites)
        [rewrite] = rewrites
        try:
            with rewrite.path.open("r+b") as file:
                before = os.fstat(file.fileno())
                if file.read() != rewrite.before:
                    raise NotNowError(f"{rewrite.path.name} changed while it was being written.")
                file.seek(0)
                file.write(rewrite.after)
                file.truncate()
                os.utime(file.fileno(), ns=(before.st_atime_ns, before.st_mtime_ns))
            if rewrite.path.read_bytes() != rewrite.after:
                raise NotNowError(f"The loop replaced {rewrite.path.name} at the same moment.")
        except FileNotFoundError:
            raise EditRefusedError("The loop has ended.") from None
        return "written", ""

    def preview(self, edit: RecordAdvice | StopGoal) -> list[Passage]:
        if isinstance(edit, RecordAdvice):
            return super().preview(edit)
        hint = "Set this in the front matter, or run /cancel-ralph in the loop's session."
        return [Passage(path=edit.goal_path, text=_LAST_ITERATION, hint=hint)]


def _front_matter(page: Page) -> range:
    """It is read by line, since the plugin does not escape what it quotes."""
    rules = [number for number, line in enumerate(page.lines) if line.strip() == "---"]
    if len(rules) < 2:
        raise UnreadableError("it has no front matter between two --- lines")
    return range(rules[0] + 1, rules[1])


def _idle(iteration: int, work: Work, started_at: datetime, counted_at: datetime) -> int:
    """How many of its latest iterations changed nothing, by one look.

    All did, if nothing changed. Otherwise it is estimated from their pace, and halved, since one
    slow iteration would look like many.
    """
    finished = max(iteration - 1, 0)
    if work.changed_at is None:
        return finished
    share = (counted_at - work.changed_at) / (counted_at - started_at)
    return max(math.floor(finished * share / 2), 0)
