"""The goal and progress files of ACIS, as a format."""

import glob
from pathlib import Path

from stalework.repository.edits import RecordAdvice, Result
from stalework.repository.formats.acis.advice import advice_members, advice_rewrites, combined
from stalework.repository.formats.acis.folders import CONFIG, find_folders
from stalework.repository.formats.acis.read import find_goal_files, read_goals
from stalework.repository.formats.base import Format, Passage, Round, Visit
from stalework.repository.report import Report
from stalework.repository.snapshot import GoalFacts, Reading
from stalework.repository.splice import spell


class Acis(Format[GoalFacts]):
    kind = "goals"
    sought = "docs/acis/, .acis/"
    label = "goals"
    description = "The JSON files in which the fix loop ACIS keeps each goal and its iterations."
    layout_files = (CONFIG,)
    edits = (RecordAdvice,)

    def find(self, root: Path) -> list[str]:
        return find_goal_files(root)

    def watched(self, visit: Visit) -> list[str]:
        folders = find_folders(visit.root, Report(CONFIG))
        homes = map(glob.escape, (folders.goals, *folders.progress))
        return [CONFIG, *(f"{home}/*.json".removeprefix("./") for home in homes)]

    def read(self, visit: Visit) -> Reading[GoalFacts]:
        return read_goals(visit.root, known=visit.known)

    def apply(self, edit: RecordAdvice, round_: Round) -> Result:
        return round_.save(advice_rewrites(round_.root, edit))

    def preview(self, edit: RecordAdvice) -> list[Passage]:
        hint = "Merge these keys into the file's object."
        if edit.guidance is None:
            hint += " Remove next_fix_guidance if it is there."
        return [Passage(path=edit.progress_path, text=spell(advice_members(edit), "  "), hint=hint)]

    def combine(self, earlier: RecordAdvice, later: RecordAdvice) -> RecordAdvice:
        return combined(earlier, later)
