"""The beads of `bd`, as a format."""

import os
from collections.abc import Callable
from pathlib import Path

from stalework.repository.edits import (
    BeadEdit,
    CloseBead,
    DeferBead,
    ReassignBead,
    Result,
    WakeBead,
)
from stalework.repository.formats.base import Format, Passage, Past, Round, Visit
from stalework.repository.formats.bd.past import read_past
from stalework.repository.formats.bd.read import read_beads
from stalework.repository.formats.bd.source import find_source, own_variables
from stalework.repository.formats.bd.store import content_mark, read_if_changed, watched_files
from stalework.repository.formats.bd.workspace import FOLDER
from stalework.repository.formats.bd.write import apply_edit, reassign_command
from stalework.repository.snapshot import BeadFacts, Reading


class Bd(Format[BeadFacts]):
    kind = "beads"
    sought = ".beads/"
    label = "beads"
    description = "Work items of the issue tracker bd, read from its database or from an export."
    bookkeeping = (FOLDER,)
    edits = (ReassignBead, CloseBead, DeferBead, WakeBead)

    def find(self, root: Path) -> list[str]:
        return [path] if (path := find_source(root).path) else []

    def past(self, visit: Visit, progress: Callable[[int, int], None]) -> Past:
        return read_past(visit, progress)

    def variables(self) -> dict[str, str]:
        return own_variables()

    def is_at(self, folder: Path) -> bool:
        return os.path.lexists(folder / FOLDER)

    def watched(self, visit: Visit) -> list[str]:
        return watched_files(find_source(visit.root, visit.environment))

    @staticmethod
    def sign(path: str) -> object:
        return content_mark(path) if "/.dolt/noms/" in path else Format.sign(path)

    def read(self, visit: Visit) -> Reading[BeadFacts]:
        def read(known: str) -> Reading[BeadFacts]:
            return read_beads(
                visit.root,
                known=known,
                progress=visit.progress,
                environment=visit.environment,
                base=visit.base,
            )

        return read_if_changed(find_source(visit.root, visit.environment), visit.known, read)

    def apply(self, edit: BeadEdit, round_: Round) -> Result:
        return apply_edit(round_, edit)

    def preview(self, edit: BeadEdit) -> list[Passage]:
        return [Passage(path="", text=reassign_command(edit), hint="Run it in the repository.")]
