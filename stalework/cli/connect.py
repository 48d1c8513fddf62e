"""`stalework connect`: hook the agent programs on this machine up to a repository's project."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import click
import msgspec
from filelock import FileLock

from stalework.cli import checks, enrolment
from stalework.cli.identity import project_option
from stalework.cli.output import CommandError, print_notice, print_text
from stalework.connect import install, machine, spool
from stalework.connect.machine import Checkout
from stalework.connect.programs import PROGRAMS
from stalework.connect.programs.base import Program
from stalework.connect.wire import Allowance
from stalework.repository.files import cause

NAMES = [program.name for program in PROGRAMS]
ALLOWANCES: tuple[Allowance, ...] = get_args(Allowance)
NOTHING = "nothing"


@click.command("connect")
@click.argument("path", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--agent",
    "names",
    multiple=True,
    type=click.Choice(NAMES),
    help="A program to connect. By default, each that is installed.",
)
@project_option("the token's, or the one that watches the repository")
@click.option("--write/--no-write", default=None, help="Write decisions into the repository.")
@click.option(
    "--allow",
    multiple=True,
    type=click.Choice([*ALLOWANCES, NOTHING]),
    help="What the project's reviewers may do to agents here. It replaces what was allowed.",
)
@click.option(
    "--remove", is_flag=True, help="Disconnect the repository, or with --agent a program."
)
def command(
    path: Path,
    names: tuple[str, ...],
    project: str | None,
    write: bool | None,
    allow: tuple[str, ...],
    remove: bool,
) -> None:
    """Connect the agents that work in the repository at PATH, in any of its worktrees.

    It adds hooks to each program's settings in your home folder, and nothing to the repository.
    With STALEWORK_URL and STALEWORK_TOKEN set, agents report to that server, and otherwise to this
    machine's own site. Run again, it keeps whatever you do not give anew.
    """
    if remove and (allow or write is not None):
        raise click.UsageError("--remove takes neither --allow nor --write.")
    if NOTHING in allow and set(allow) != {NOTHING}:
        raise click.UsageError(f"--allow {NOTHING} goes with no other --allow.")
    if not (remove or path.is_dir()):
        raise CommandError(f"There is no folder {path}.")
    with _machine_folder() as folder:
        if remove:
            _disconnect(folder, path.resolve(), names)
        else:
            _connect(folder, path.resolve(), names, project or "", write, allow)


def load_checkouts(folder: Path) -> list[Checkout]:
    try:
        return machine.load(folder)
    except (OSError, msgspec.DecodeError) as error:
        why = cause(error) if isinstance(error, OSError) else error
        raise CommandError(
            f"Cannot read the list of connected repositories in {folder}: {why}. "
            "Delete that folder, and run `stalework connect` in each repository again."
        ) from error


@contextmanager
def _machine_folder() -> Iterator[Path]:
    folder = machine.folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "connect.lock", mode=0o600):
            yield folder
    except install.SettingsError as error:
        raise CommandError(f"{error} No settings were changed.") from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"Cannot use {error.filename or folder}: {cause(error)}.") from error


def _connect(
    folder: Path,
    path: Path,
    names: Sequence[str],
    slug: str,
    write: bool | None,
    allow: Sequence[str],
) -> None:
    checkouts = load_checkouts(folder)
    earlier = machine.find(checkouts, path)
    programs = _choose_programs(names, earlier)
    plans = install.plan_adding(programs, folder)

    checkout = enrolment.enrol(path, slug=slug, write=write, earlier=earlier)
    # A repository has one entry, unless projects watch different folders of it.
    is_moved = earlier and (earlier.project == checkout.project or not Path(earlier.root).is_dir())
    same_root = (each for each in checkouts if each.root == checkout.root)
    replaced = next(same_root, earlier if is_moved else None)
    if allow:
        checkout.allow = [each for each in ALLOWANCES if each in allow]
    checkout.path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    checkout.programs = (replaced.programs if replaced else {}) | {
        each.name: shutil.which(each.name, path=checkout.path) or each.name for each in programs
    }
    others = [each for each in checkouts if each is not replaced]
    machine.save(folder, sorted([*others, checkout], key=lambda each: each.root))
    if replaced and replaced.token != checkout.token:
        enrolment.revoke(replaced)
    install.carry_out(plans, folder)
    # It tells the server what is allowed here, and makes the first sync.
    spool.start_watcher(str(folder))

    place = checkout.url or f"this machine ({checkout.home})"
    print_text(f"Connected {checkout.root} to the project {checkout.project} on {place}.")
    print_text(f"Allowed from the page: {', '.join(checkout.allow) or 'replies only'}.")
    for plan in plans:
        print_text()
        _show(plan)
        print_text(
            f"  {'Next' if plan.changes else 'If you have not yet'}: {plan.program.trust_step}"
        )
        if checkout.programs[plan.program.name] == plan.program.name:
            print_text(f"  `{plan.program.name}` is not on PATH, so the page cannot start it.")
    print_text("\nAgents report from their next start. `stalework doctor` checks the whole path.")
    for finding in checks.check_server(checkout):
        if finding.is_fault:
            print_notice(f"{finding.text} {finding.mend}")


def _choose_programs(names: Sequence[str], earlier: Checkout | None) -> list[Program]:
    chosen = names or [
        *(p.name for p in install.find_programs()),
        *(earlier.programs if earlier else ()),
    ]
    if not chosen:
        raise CommandError(
            f"None of {', '.join(NAMES)} is installed here. Install one, or name it with --agent."
        )
    return [program for program in PROGRAMS if program.name in chosen]


def _disconnect(folder: Path, path: Path, names: Sequence[str]) -> None:
    checkouts = load_checkouts(folder)
    checkout = machine.find(checkouts, path)
    if checkout:
        leaving = names or list(checkout.programs)
        checkout.programs = {n: p for n, p in checkout.programs.items() if n not in leaving}
    remaining = [each for each in checkouts if each.programs]
    in_use = {name for each in remaining for name in each.programs}
    plans = install.plan_removing(set(names or NAMES) - in_use, folder)
    install.carry_out(plans, folder)
    if checkout is None:
        print_text(f"{path} is not connected.")
    elif checkout.programs:
        machine.save(folder, remaining)
        print_text(f"{checkout.root} stays connected for {', '.join(checkout.programs)}.")
    else:
        machine.save(folder, remaining)
        print_text(f"Disconnected {checkout.root}. The project {checkout.project} is kept.")
        enrolment.revoke(checkout)
    for plan in plans:
        if plan.changes:
            _show(plan)
    if others := [each.root for each in remaining if each is not checkout]:
        print_text(f"Hooks stay for the other connected repositories: {', '.join(others)}.")


def _show(plan: install.Plan) -> None:
    print_text(f"{plan.program.label}: {plan.receipt.path}")
    changes = {"Added": plan.added, "Updated": plan.updated, "Removed": plan.removed}
    for verb, events in changes.items():
        if events:
            print_text(f"  {verb} hooks: {', '.join(events)}")
    if not plan.changes:
        print_text("  No change: its hooks are already there.")
