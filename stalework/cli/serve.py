"""`stalework serve`."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from stalework.cli.database import variable
from stalework.cli.locating import watched_at
from stalework.cli.output import CommandError, print_notice, print_text
from stalework.cli.site import Address, free_address, run_site
from stalework.cli.sync_round import describe_emptiness
from stalework.cli.worker import open_database_for_workers, prepare_workers
from stalework.workers.supervisor import Child

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command("serve")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=FOLDER)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8000,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="0 takes any free port.",
)
@click.option("--write", is_flag=True, help="Write decisions back to these repositories.")
@click.option("--demo", is_flag=True, help="Serve a generated repository.")
@click.option("--no-worker", is_flag=True, help="Run the site alone, beside `stalework worker`.")
@click.option(
    "--processes", default=1, type=click.IntRange(1), help="How many processes serve the site."
)
def command(
    paths: tuple[Path, ...],
    host: str,
    port: int,
    write: bool,
    demo: bool,
    no_worker: bool,
    processes: int,
) -> None:
    """Run the site and its workers, and watch each repository PATH."""
    if demo and paths:
        raise CommandError("--demo brings its own repository. Give either PATH or --demo.")
    if write and not (paths or demo):
        raise CommandError("--write applies to the repositories that are given. Add their PATH.")
    # Until the supervisor takes over, a stop has to unwind, so that a throwaway home is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    address = free_address(host, port)
    if not variable("BASE_URL"):
        os.environ["STALEWORK_BASE_URL"] = address.url
    if demo:
        # Its agents are made up, and real commands might reach others of the same name.
        _unset("PROBE_COMMAND", "PING_COMMAND")
    with _throwaway_home() if demo and not variable("HOME") else nullcontext():
        open_database_for_workers()
        if demo:
            _build_demo()
        _register(list(dict.fromkeys(map(watched_at, paths))), write)
        _serve(address, processes, with_workers=not no_worker)


def _unset(*names: str) -> None:
    for name in names:
        os.environ.pop(f"STALEWORK_{name}", None)


@contextmanager
def _throwaway_home() -> Iterator[None]:
    with TemporaryDirectory(prefix="stalework-demo-", ignore_cleanup_errors=True) as home:
        os.environ["STALEWORK_HOME"] = home
        _unset("DATABASE_URL", "REDIS_URL")
        yield


def _build_demo() -> None:
    from django.conf import settings

    from stalework.models import Project, User

    built = Project.objects.filter(is_demo=True).exists()
    if Project.objects.filter(is_demo=False).exists() or (User.objects.exists() and not built):
        raise CommandError(
            f"{settings.STALEWORK_HOME} holds real data, which the demo must not mix with. "
            "Unset STALEWORK_HOME, or set it to an empty folder."
        )
    if not built:
        from stalework.demo import build_demo

        print_notice("Building the demo...")
        build_demo(settings.STALEWORK_HOME, now=datetime.now(UTC))


def _register(paths: Sequence[Path], write: bool) -> None:
    from django.db import transaction

    from stalework.repository.formats import checkout_environment
    from stalework.services.projects.settings import register
    from stalework.services.refusals import RefusedError

    variables = checkout_environment()
    environment = variables if len(paths) == 1 else None
    if variables and environment is None:
        print_notice(
            f"Ignoring {' and '.join(variables)}, which can speak for only one repository. "
            "Set it for `stalework sync PATH`, and that project keeps it."
        )
    try:
        with transaction.atomic():
            projects = [
                register(path, write=write, environment=environment, now=datetime.now(UTC))
                for path in paths
            ]
    except RefusedError as refusal:
        raise CommandError(str(refusal)) from refusal
    mode = "writing decisions back" if write else "read-only; --write writes decisions back"
    for project in projects:
        print_notice(f"Watching {project.path} as {project.slug} ({mode}).")
        _notice_emptiness(Path(project.path), project.environment)


def _notice_emptiness(root: Path, environment: dict[str, str]) -> None:
    from stalework.repository.read import has_sources, read_repository

    if not has_sources(root) and (
        notice := describe_emptiness(read_repository(root, environment=environment))
    ):
        print_notice(notice)


def _serve(address: Address, processes: int, *, with_workers: bool) -> None:
    from django.conf import settings

    from stalework.services.people.accounts import first_admin_link
    from stalework.workers import startup

    children = [Child("site", lambda _: run_site(address, processes), watched=False)]
    if with_workers:
        children += prepare_workers()
    link = first_admin_link()
    _print_notices(address)
    if not link:
        _notice_unheard_projects()

    def announce() -> bool:
        if not address.answers():
            return False
        # Commands that run later on this home, such as `patrol`, link to the same place.
        (settings.STALEWORK_HOME / "base_url").write_text(settings.STALEWORK_BASE_URL)
        behind = "" if address.url == settings.STALEWORK_BASE_URL else f"(on {address.url}) "
        print_text(f"Stalework is running at {settings.STALEWORK_BASE_URL} {behind}".rstrip())
        if link:
            print_text(f"Open this one-time link to create the first admin:\n  {link}")
        print_notice("Stop it with Ctrl-C.")
        return True

    startup.run(children, announce)


def _print_notices(address: Address) -> None:
    from django.conf import settings

    if not settings.STALEWORK_EMAIL_CONFIGURED:
        print_notice("No email is sent until STALEWORK_EMAIL_URL is set.")
    if address.is_every_interface and address.url == settings.STALEWORK_BASE_URL:
        print_notice("To let other machines in, set STALEWORK_BASE_URL to the address they use.")


def _notice_unheard_projects() -> None:
    from stalework.services.people.accounts import projects_without_followers

    for project in projects_without_followers():
        print_notice(
            f"Nobody is mailed the alerts of {project.slug}. Join it on its Members page, or run:\n"
            f"  stalework user add EMAIL --project {project.slug} --role admin"
        )
