"""What `stalework doctor` looks at: each link from an agent program to the server."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from filelock import FileLock

from stalework.cli import enrolment
from stalework.cli.connection import AwayError, TokenRefusedError
from stalework.cli.output import CommandError
from stalework.connect import hook, install, install_hooks, machine, spool
from stalework.connect.machine import Checkout
from stalework.connect.programs import PROGRAMS
from stalework.connect.programs.base import Program
from stalework.connect.programs.trust import Setup
from stalework.connect.watcher_state import StateFile

CONNECT = "Run `stalework connect`."
TRIAL_SECONDS = 20
LONGEST_BACKLOG_SECONDS = 30


class Finding(NamedTuple):
    level: Literal["ok", "note", "fault"]
    text: str
    mend: str = ""

    @property
    def is_fault(self) -> bool:
        return self.level == "fault"


def check_all(folder: Path, checkout: Checkout) -> Iterator[Finding]:
    yield Finding("ok", f"{checkout.root} is connected to the project {checkout.project}.")
    yield from _check_folder(folder, checkout)
    for program in PROGRAMS:
        if program.name in checkout.programs:
            yield from _check_program(folder, checkout, program)
        elif shutil.which(program.name):
            mend = f"Run `stalework connect --agent {program.name}`."
            yield Finding("note", f"{program.label} is installed, but not connected.", mend)
    yield from check_server(checkout)
    yield from _check_watcher(folder, checkout)
    yield from _check_bd(checkout)


def check_server(checkout: Checkout) -> Iterator[Finding]:
    url = checkout.server_url()
    try:
        enrolment.check_token(checkout)
    except TokenRefusedError:
        mend = f"Set STALEWORK_TOKEN to one with the role agent. {CONNECT}"
        text = f"{url} answers, but does not accept this machine's token."
        yield Finding("fault", text, mend if checkout.url else CONNECT)
    except AwayError as error:
        if checkout.url:
            yield Finding("fault", error.message, "Events wait on this machine until it answers.")
        else:
            text = f"This machine's site is not running{f' at {url}' if url else ''}."
            yield Finding("fault", text, "Start it with `stalework serve`. Events wait until then.")
    except CommandError as error:
        yield Finding("fault", error.message, CONNECT)
    else:
        yield Finding("ok", f"{url} answers, and accepts this machine's token.")


def _check_folder(folder: Path, checkout: Checkout) -> Iterator[Finding]:
    if not Path(checkout.root).is_dir():
        yield Finding("fault", f"{checkout.root} is gone.", CONNECT)
    if folder.stat().st_mode & 0o077:
        text = f"Other users can look into {folder}, which holds the token."
        yield Finding("fault", text, f"Run `chmod 700 {shlex.quote(str(folder))}`.")


def _check_program(folder: Path, checkout: Checkout, program: Program) -> Iterator[Finding]:
    path, label = install.settings_path(program), program.label
    try:
        _, _, settings = install.read_settings(program, path)
    except install.SettingsError as error:
        yield Finding("fault", f"{label}: {error}")
        return
    present = list(install_hooks.installed(settings))
    wanted = install_hooks.wanted(program, folder)
    if not present:
        yield Finding("fault", f"{label}: {path} has none of Stalework's hooks.", CONNECT)
    elif gone := next(filter(None, (_missing_file(h.handler["command"]) for h in present)), ""):
        yield Finding("fault", f"{label}: its hooks run {gone}, which is not there.", CONNECT)
    elif wrong := [
        event
        for event in wanted
        if [each.handler for each in present if each.event == event] != wanted[event]
    ]:
        text = f"{label}: hooks in {path} are missing or out of date: {', '.join(wrong)}."
        yield Finding("fault", text, CONNECT)
    else:
        yield Finding("ok", f"{label}: its {len(present)} hooks are in {path}.")
        yield _try_hook(folder, checkout, program)
        yield _check_trust(program, Setup(path, settings, present, Path(checkout.root)))
    if not shutil.which(checkout.programs[program.name], path=checkout.path):
        text = f"{label}: `{checkout.programs[program.name]}` is not found."
        yield Finding(
            "note", text, f"The page cannot start it until it is on PATH. Then: {CONNECT}"
        )


def _missing_file(command: object) -> str:
    """The interpreter or the script, if either is gone."""
    try:
        words = shlex.split(str(command))
    except ValueError:
        return ""
    files = [words[0], *(word for word in words if word.endswith(hook.MAIN.name))]
    return next((each for each in files if each.startswith("/") and not Path(each).exists()), "")


def _try_hook(folder: Path, checkout: Checkout, program: Program) -> Finding:
    """The event goes to a folder of its own, whose lock is held, so no watcher ever sends it."""
    event = {"hook_event_name": program.hooks[0].event, "session_id": "trial", "cwd": checkout.root}
    failed = f"{program.label}: its hook did not record a trial event"
    try:
        with (
            tempfile.TemporaryDirectory(dir=folder, prefix=".trial-") as name,
            FileLock(Path(name) / spool.LOCK_FILE),
        ):
            machine.save(Path(name), [msgspec.structs.replace(checkout, token="")])
            subprocess.run(
                ["/bin/sh", "-c", hook.command_line(Path(name), program.name)],
                input=json.dumps(event).encode(),
                capture_output=True,
                timeout=TRIAL_SECONDS,
                env={},
                check=False,
            )
            is_recorded = bool(spool.Spool(name, checkout.id).unread())
    except (OSError, subprocess.TimeoutExpired) as error:
        return Finding("fault", f"{failed}: {error}.", f"Check the disk that holds {folder}.")
    if not is_recorded:
        return Finding("fault", f"{failed}.", f"Install Stalework again. {CONNECT}")
    return Finding("ok", f"{program.label}: its hook recorded a trial event.")


def _check_trust(program: Program, setup: Setup) -> Finding:
    """Trust can also be given for one start, which no file shows. So its lack is only a note."""
    unknown = f"{program.label}: whether it trusts the hooks cannot be seen"
    if program.find_obstacle is None:
        return Finding("note", f"{unknown}.", program.trust_step)
    try:
        obstacle = program.find_obstacle(setup)
    except (OSError, ValueError) as error:
        return Finding("note", f"{unknown} ({error}).", program.trust_step)
    if obstacle is None:
        return Finding("ok", f"{program.label}: its trust step is done.")
    text = f"{program.label}: {obstacle.cause}."
    return Finding("fault" if obstacle.mend else "note", text, obstacle.mend or program.trust_step)


def _check_watcher(folder: Path, checkout: Checkout) -> Iterator[Finding]:
    files = spool.Spool(str(folder), checkout.id)
    times = [(Path(files.events) / name) for name in files.unread()]
    unsent = StateFile(Path(files.folder) / "state.json").load().outbox
    waiting = len(times) + len(unsent)
    since = [
        *(int(each.name.partition("-")[0]) / 1e9 for each in times),
        *(each.at.timestamp() for each in unsent),
    ]
    is_late = bool(since) and time.time() - min(since) > LONGEST_BACKLOG_SECONDS
    backlog = f"{waiting} {'event waits' if waiting == 1 else 'events wait'} to be sent"
    log = f"Its log is {folder / spool.LOG_FILE}."
    if spool.has_watcher(str(folder)):
        if is_late:
            mend = f"Mend any fault of the server first. {log}"
            yield Finding("fault", f"The watcher is running, but {backlog}.", mend)
        else:
            yield Finding("ok", "The watcher is running, and keeps up.")
    elif why := _why_no_watcher_starts(folder):
        mend = f"Install Stalework again, in a virtual environment. {CONNECT}"
        yield Finding("fault", f"The watcher cannot start: {why}", mend)
    elif waiting:
        mend = f"Run `stalework connect`, which starts it. {log}"
        yield Finding("fault", f"The watcher is not running, and {backlog}.", mend)
    else:
        yield Finding("ok", "The watcher has nothing to do. The next hook starts it.")


def _why_no_watcher_starts(folder: Path) -> str:
    command = [sys.executable, "-E", "-P", "-c", "import stalework.connect.watcher"]
    trial = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return (
        (trial.stderr.strip().rpartition("\n")[2] or "it ends at once") if trial.returncode else ""
    )


def _check_bd(checkout: Checkout) -> Iterator[Finding]:
    beads = Path(checkout.root) / ".beads"
    if found := shutil.which("bd", path=checkout.path):
        yield Finding("ok", f"`bd` is {found}.")
    elif shutil.which("bd"):
        yield Finding("fault", "`bd` is on this PATH, but not on the watcher's.", CONNECT)
    elif beads.is_dir():
        text = "`bd` is not installed, so beads are known only from an export, which may be old."
        mend = f"Put `bd` on PATH. {CONNECT}"
        yield Finding("note" if any(beads.glob("*.jsonl")) else "fault", text, mend)
    else:
        yield Finding("note", "`bd` is not installed, so runs here hold no beads.")
