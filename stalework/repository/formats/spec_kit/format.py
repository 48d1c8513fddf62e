"""Spec Kit's specs and their workflow indexes, as a format."""

from pathlib import Path
from typing import get_args

from stalework.repository.edits import ResolveGap, Result
from stalework.repository.formats.base import Format, Passage, Round, Visit
from stalework.repository.formats.spec_kit.preview import preview
from stalework.repository.formats.spec_kit.read import find_spec_files, read_specs
from stalework.repository.formats.spec_kit.write import AnySpecEdit, SpecFiles
from stalework.repository.snapshot import Reading, SpecFacts


class SpecKit(Format[SpecFacts]):
    kind = "specs"
    label = "specs"
    description = "Spec Kit's specs, with their open questions and any workflow index beside them."
    edits = get_args(AnySpecEdit)

    def find(self, root: Path) -> list[str]:
        return find_spec_files(root)

    def read(self, visit: Visit) -> Reading[SpecFacts]:
        return read_specs(visit.root, known=visit.known, in_git=visit.in_git)

    def apply(self, edit: AnySpecEdit, round_: Round) -> Result:
        files = SpecFiles(round_.root, edit)
        may_be_by_hand = not round_.held and (not round_.write or isinstance(edit, ResolveGap))
        if (may_be_by_hand and files.has_effect()) or (not round_.write and files.has_block()):
            return "present", ""
        return round_.save(files.rewrites())

    def preview(self, edit: AnySpecEdit) -> list[Passage]:
        return preview(edit)
