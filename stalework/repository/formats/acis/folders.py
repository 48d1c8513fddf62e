"""Where a repository keeps its goal and progress files."""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path

from stalework.repository.files import UnreadableError
from stalework.repository.formats.acis.document import InvalidJSONError, Node, parse_object
from stalework.repository.report import Report
from stalework.repository.text import read_text

CONFIG = ".acis-config.json"


@dataclass(frozen=True)
class Folders:
    goals: str
    progress: tuple[str, ...]
    """In order of preference."""
    is_progress_set: bool


def find_folders(root: Path, report: Report) -> Folders:
    config = read_document(root, report) if os.path.lexists(root / CONFIG) else None
    paths = (config or Node(None, report)).get("paths")
    state = _folder(paths.get("state"), "docs/acis/state")
    usual = posixpath.normpath(f"{state}/progress")
    return Folders(
        goals=_folder(paths.get("goals"), "docs/acis/goals"),
        progress=tuple(
            dict.fromkeys((_folder(paths.get("progress"), usual), usual, ".acis/progress"))
        ),
        is_progress_set=bool(paths.get("progress").text()),
    )


def _folder(given: Node, default: str) -> str:
    folder = posixpath.normpath(given.text().replace("\\", "/") or default)
    if folder.startswith("/") or ".." in folder.split("/"):
        given.complain("leads out of the repository, so it is not followed.")
        return default
    return folder


def read_document(root: Path, report: Report) -> Node | None:
    """The JSON file that the report is about; None, with a problem, if it is unreadable."""
    try:
        return Node(parse_object(read_text(root, report.path).text), report)
    except InvalidJSONError as error:
        report.add(f"Cannot be read: {error}.", error.line)
    except UnreadableError as error:
        report.unreadable(error)
    return None
