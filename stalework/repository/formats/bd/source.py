"""Decides what a repository's beads are read from: its database, or else its exports."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stalework.repository.files import UnreadableError
from stalework.repository.formats.bd.program import Tracker
from stalework.repository.formats.bd.workspace import (
    EXPORTS,
    FOLDER,
    METADATA,
    STORES,
    LostError,
    Workspace,
    find_workspace,
)
from stalework.repository.report import Report, quoted
from stalework.repository.snapshot import Problem

BD_EXPORT = "bd export"
BEADS_DIR = "BEADS_DIR"
READ_EXPORT = "STALEWORK_READ_EXPORT"
SOUGHT = f"a bd database, {' or '.join(f'{FOLDER}/{name}' for name in EXPORTS)}"


@dataclass(frozen=True)
class Source:
    workspace: Workspace | None = None
    tracker: Tracker | None = None
    """Set when the database is what is read."""
    exports: tuple[str, ...] = ()
    """The names of the workspace's export files, the one that `bd` writes first."""
    lacks_bd: bool = False
    skips_database: bool = False
    problems: tuple[Problem, ...] = ()

    @property
    def path(self) -> str:
        """`bd export`, the files, or empty when there is neither."""
        if not self.workspace:
            return ""
        if not self.tracker:
            return " and ".join(map(self.workspace.shown, self.exports))
        place = self.workspace.shown()
        return BD_EXPORT if place == FOLDER else f"{BD_EXPORT} in {place}"

    @property
    def origin(self) -> str:
        note = " (there is a database, but bd is not installed)" if self.lacks_bd else ""
        return f"{self.path or SOUGHT}{note}"


def own_variables() -> dict[str, str]:
    """What this process's environment says about where beads are, valid from any folder."""
    found = {name: os.environ[name] for name in (BEADS_DIR, READ_EXPORT) if os.environ.get(name)}
    if BEADS_DIR in found:
        found[BEADS_DIR] = os.path.realpath(found[BEADS_DIR])
    return found


def find_source(root: Path, environment: Mapping[str, str] | None = None) -> Source:
    environment = environment or {}
    try:
        workspace = find_workspace(root, environment.get(BEADS_DIR, ""))
    except LostError as error:
        return Source(problems=tuple(error.report.problems))
    if workspace is None:
        return Source()
    report = Report(workspace.shown(METADATA))
    metadata = _read_metadata(workspace, report)
    source = Source(workspace, exports=_exports(workspace, metadata or {}, report))
    if _has_database(workspace, metadata, source.exports):
        skips = environment.get(READ_EXPORT, "").lower() not in ("", "0", "false", "no", "off")
        if not skips and shutil.which("bd"):
            mode = str((metadata or {}).get("dolt_mode") or "")
            return replace(source, tracker=Tracker(workspace, mode))
        source = replace(source, lacks_bd=not skips, skips_database=skips)
        _report_unread_database(source, report)
    return replace(source, problems=(*report.problems, *_doubled(workspace, source.exports)))


def _read_metadata(workspace: Workspace, report: Report) -> dict[str, Any] | None:
    if not workspace.has(METADATA):
        return None
    unknown = "so it is not known whether there is a database that is newer than any export"
    try:
        metadata = json.loads(workspace.text(METADATA), strict=False)
    except UnreadableError as error:
        report.add(f"Cannot be read ({error}), {unknown}.")
    except (ValueError, RecursionError) as error:
        report.add(f"Not valid JSON, {unknown}.", getattr(error, "lineno", None))
    else:
        if isinstance(metadata, dict):
            return metadata
        report.add(f"Not a JSON object, {unknown}.")
    return None


def _has_database(
    workspace: Workspace, metadata: dict[str, Any] | None, exports: tuple[str, ...]
) -> bool:
    """`bd` takes a missing `backend` as Dolt, but it cannot open what its SQLite versions left."""
    if workspace.has(*STORES):
        return True
    if metadata is None:
        return False
    if metadata.get("backend") or any(key.startswith("dolt") for key in metadata):
        return True
    database = str(metadata.get("database") or "")
    is_older = database.endswith(".db") or ("jsonl_export" in metadata and not database)
    return not (is_older and exports)


def _exports(workspace: Workspace, metadata: dict[str, Any], report: Report) -> tuple[str, ...]:
    named = metadata.get("jsonl_export") or EXPORTS[0]
    if not (isinstance(named, str) and named.isprintable() and Path(named).name == named):
        report.add(f"jsonl_export is {quoted(named)}, which is not a file's name. It was not read.")
        named = EXPORTS[0]
    # Some versions of `bd` put the name of their audit log there by mistake.
    names = EXPORTS if named == "interactions.jsonl" else (named, *EXPORTS)
    by_file: dict[str, str] = {}
    for name in filter(workspace.has, names):
        by_file.setdefault(os.path.realpath(workspace.folder / name), name)
    return tuple(by_file.values())


def _report_unread_database(source: Source, report: Report) -> None:
    why, cure = ("bd is not installed", "Put bd on PATH")
    if source.skips_database:
        why, cure = f"{READ_EXPORT} is set", "Unset it to read the database"
    path = source.path
    result = f"{path} was read, and may be out of date" if path else "no bead could be read"
    message = f"Names a database, but {why}, so {result}. {cure}."
    if path and not source.skips_database:
        report.cannot_judge(message)
    else:
        report.add(message, warning=bool(path))


def _doubled(workspace: Workspace, exports: tuple[str, ...]) -> list[Problem]:
    return [
        Problem(
            path=workspace.shown(name),
            message=f"Another export, {exports[0]}, lies beside it. Both were read, and each "
            "bead's newest row counts. Remove the one that is no longer written.",
            warning=True,
        )
        for name in exports[1:]
    ]
