"""Spec Kit's specs and their workflow indexes, as a format."""

import glob
import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import get_args

from stalework.repository.edits import RefineQuestion, ResolveGap, Result
from stalework.repository.formats.base import Format, Passage, Round, Visit
from stalework.repository.formats.copies import in_worktree
from stalework.repository.formats.spec_kit.folders import FOLDER, OWN_FOLDER, find_folders
from stalework.repository.formats.spec_kit.preview import preview
from stalework.repository.formats.spec_kit.read import find_spec_files, read_specs
from stalework.repository.formats.spec_kit.write import AnySpecEdit, SpecFiles
from stalework.repository.snapshot import Reading, SpecFacts


class SpecKit(Format[SpecFacts]):
    kind = "specs"
    sought = "specs/"
    label = "specs"
    description = "Spec Kit's specs, with their open questions and any workflow index beside them."
    edits = get_args(AnySpecEdit)

    def find(self, root: Path) -> list[str]:
        return find_spec_files(root)

    def watched(self, visit: Visit) -> list[str]:
        homes = {FOLDER, *(glob.escape(each.home) for each in find_folders(visit.root)[0])}
        return [f"{home}/*/{files}" for home in homes for files in ("*.md", ".workflow/index.md")]

    def is_at(self, folder: Path) -> bool:
        own = (f"{FOLDER}/", f"{OWN_FOLDER}/")
        if folder.name == OWN_FOLDER or not any(os.path.lexists(folder / name) for name in own):
            return False
        return any(path.startswith(own) for path in self.find(folder))

    def read(self, visit: Visit) -> Reading[SpecFacts]:
        return read_specs(visit.root, known=visit.known)

    def apply(self, edit: AnySpecEdit, round_: Round) -> Result:
        with in_worktree(round_.root, edit) as root:
            files = SpecFiles(root, edit)
            may_be_by_hand = not round_.held and (not round_.write or isinstance(edit, ResolveGap))
            if (may_be_by_hand and files.has_effect()) or (not round_.write and files.has_block()):
                return "present", ""
            return round_.save(files.rewrites())

    def batch_of(self, edit: AnySpecEdit) -> Hashable:
        if isinstance(edit, RefineQuestion) and edit.phase != "marker":
            return edit.worktree, edit.spec_path, edit.index_path
        return None

    def apply_batch(self, edits: Sequence[RefineQuestion], round_: Round) -> list[Result | None]:
        with in_worktree(round_.root, edits[0]) as root:
            is_new, rewrites = SpecFiles(root, edits[0]).refinements(edits)
            results = {True: round_.save(rewrites), False: round_.save([])}
        return [results[is_new[edit.gap]] if edit.gap in is_new else None for edit in edits]

    def preview(self, edit: AnySpecEdit) -> list[Passage]:
        return preview(edit)
