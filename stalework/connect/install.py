"""The agent programs' settings files: which there are, and changing all of them or none."""

import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from stalework.connect import install_hooks, machine
from stalework.connect.install_hooks import BrokenSettingsError, Json
from stalework.connect.programs import PROGRAMS
from stalework.connect.programs.base import Program
from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError, cause
from stalework.repository.rewrite import NotNowError, Target, commit

RECEIPTS_FILE = "hooks.json"
_EMPTY = "{}\n"


class SettingsError(Exception):
    """The message names the file, the cause and the mend."""


class Receipt(msgspec.Struct, kw_only=True):
    """A file that has Stalework's hooks, and what it takes to leave it as it was found."""

    program: str
    path: str
    was_missing: bool = False
    empty_parts: list[str] = []


@dataclass(frozen=True)
class Plan:
    program: Program
    receipt: Receipt
    target: Target
    text: str
    """What the file is to hold."""
    added: list[str]
    updated: list[str]
    removed: list[str]
    is_removal: bool

    @property
    def changes(self) -> bool:
        return bool(self.added or self.updated or self.removed)


def settings_path(program: Program) -> Path:
    variable, start = program.moved_by
    if folder := os.environ.get(variable):
        return Path(folder + program.hooks_file.removeprefix(start)).expanduser().absolute()
    return Path(program.hooks_file).expanduser()


def find_programs() -> list[Program]:
    """One that is started by an alias or an editor is not on PATH, but has its folder."""
    return [p for p in PROGRAMS if shutil.which(p.name) or settings_path(p).parent.is_dir()]


def receipts(machine_folder: Path) -> list[Receipt]:
    """Without them, the hooks are still found wherever the programs look now."""
    try:
        stored = (machine_folder / RECEIPTS_FILE).read_bytes()
        return msgspec.json.decode(stored, type=list[Receipt])
    except (FileNotFoundError, msgspec.DecodeError):
        return []


def read_settings(program: Program, path: Path) -> tuple[Target, str, Json]:
    """A link is followed, so that it stays a link."""
    real = Path(os.path.realpath(path))
    try:
        file = TextFile.decode(real.read_bytes())
    except FileNotFoundError:
        file = None
    except (OSError, UnreadableError) as error:
        why = cause(error) if isinstance(error, OSError) else error
        raise SettingsError(f"Cannot read {path}: {why}. Mend it, and try again.") from error
    text = file.text if file and file.text.strip() else _EMPTY
    try:
        settings = install_hooks.parse(text, allows_comments=program.allows_comments)
    except BrokenSettingsError as error:
        raise _broken(path, error) from error
    return Target(real, file), text, settings


def plan_adding(programs: Iterable[Program], machine_folder: Path) -> list[Plan]:
    return [
        _plan(each, settings_path(each), machine_folder, install_hooks.wanted(each, machine_folder))
        for each in programs
    ]


def plan_removing(names: Collection[str], machine_folder: Path) -> list[Plan]:
    """From wherever they were put, even if a variable has moved the settings since."""
    stored = receipts(machine_folder)
    plans: dict[Path, Plan] = {}
    for program in (each for each in PROGRAMS if each.name in names):
        known = [Path(each.path) for each in stored if each.program == program.name]
        for path in (*known, settings_path(program)):
            try:
                plan = _plan(program, path, machine_folder, {})
            except SettingsError:
                if path in known:
                    raise
            else:
                plans.setdefault(plan.target.path, plan)
    return list(plans.values())


def carry_out(plans: Sequence[Plan], machine_folder: Path) -> None:
    changing = [plan for plan in plans if plan.changes]
    try:
        commit([rewrite for plan in changing for rewrite in plan.target.rewrites(plan.text)])
        for plan in changing:
            if plan.receipt.was_missing and plan.text == _EMPTY:
                plan.target.path.unlink()
    except NotNowError as error:
        raise SettingsError(f"{error} Try again.") from error
    except OSError as error:
        files = ", ".join(plan.receipt.path for plan in changing)
        raise SettingsError(f"Cannot write {files}: {cause(error)}.") from error
    paths = {plan.receipt.path for plan in plans}
    kept = [each for each in receipts(machine_folder) if each.path not in paths]
    kept += [plan.receipt for plan in plans if not plan.is_removal]
    if kept:
        machine.write_privately(machine_folder / RECEIPTS_FILE, msgspec.json.encode(kept))
    else:
        (machine_folder / RECEIPTS_FILE).unlink(missing_ok=True)


def _plan(
    program: Program, path: Path, machine_folder: Path, handlers: dict[str, list[Json]]
) -> Plan:
    target, text, settings = read_settings(program, path)
    before: dict[str, list[Json]] = {}
    for each in install_hooks.installed(settings):
        before.setdefault(each.event, []).append(each.handler)
    known = (each for each in receipts(machine_folder) if before and each.path == str(path))
    receipt = next(known, None) or Receipt(
        program=program.name,
        path=str(path),
        was_missing=target.file is None,
        empty_parts=install_hooks.empty_parts(settings),
    )
    try:
        merged = install_hooks.merge(text, handlers, keep=receipt.empty_parts)
    except BrokenSettingsError as error:
        raise _broken(path, error) from error
    if merged != text and target.file and not os.access(target.path, os.W_OK):
        raise SettingsError(f"{path} is read-only. Make it writable, and try again.")
    return Plan(
        program,
        receipt,
        target,
        merged,
        added=[event for event in handlers if event not in before],
        updated=[
            event for event in handlers if event in before and before[event] != handlers[event]
        ],
        removed=[event for event in before if event not in handlers],
        is_removal=not handlers,
    )


def _broken(path: Path, error: BrokenSettingsError) -> SettingsError:
    return SettingsError(f"{path}, {error}. Mend it, and try again.")
