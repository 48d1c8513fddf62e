"""`stalework sync`: read a repository, here or for a server, and deliver its pending changes."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path

import click

from stalework.cli import output
from stalework.cli.connection import AwayError, connect, server_url
from stalework.cli.identity import project_option
from stalework.cli.locating import repository_at
from stalework.cli.options import DURATION
from stalework.cli.sync_round import Round
from stalework.cli.syncing import register, sync_locally, sync_remotely
from stalework.repository.formats import checkout_environment
from stalework.repository.formats.base import Visit
from stalework.repository.naming import folder_slug
from stalework.rules.durations import format_duration

FIRST_RETRY = timedelta(seconds=2)
LONGEST_RETRY = timedelta(minutes=1)


@click.command("sync")
@click.argument("path", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
@project_option("the folder's name")
@click.option("--write", is_flag=True, help="Write decisions into the repository.")
@click.option("--watch", is_flag=True, help="Keep syncing, as files change and at intervals.")
@click.option("--every", type=DURATION, help="With --watch, sync this often if that is sooner.")
def command(
    path: Path, project: str | None, write: bool, watch: bool, every: timedelta | None
) -> None:
    """Read the repository at PATH, and deliver the changes that wait for it.

    With STALEWORK_URL and STALEWORK_TOKEN set, it goes to that server. Otherwise PATH is registered
    in the local database, and --write holds until PATH is next given without it.
    """
    if every is not None and not (watch and every):
        raise click.UsageError("--every needs --watch, and a duration longer than zero.")
    root = path.resolve()
    with ExitStack() as stack:
        if server_url():
            root = repository_at(root)
            slug = project or folder_slug(root)
            connection = stack.enter_context(connect())
            sync = partial(sync_remotely, connection, slug, root, watch=watch, write=write)
        else:
            registered = register(root, slug=project or "", write=write)
            root, sync = Path(registered.path), partial(sync_locally, registered)
        if watch:
            _watch(sync, root, every)
        done = sync()
    _report(done)
    if done.is_incomplete:
        raise click.exceptions.Exit(output.BAD_INPUT)


def _watch(sync: Callable[[], Round], root: Path, every: timedelta | None) -> None:
    """Sync until interrupted. A round is reported only if it has something new to say."""
    from stalework.repository.lookout import Lookout

    lookout = Lookout[Path]()
    lookout.follow({root: Visit(root, environment=checkout_environment())})
    lookout.changed(time.monotonic())
    last, retry = None, FIRST_RETRY
    while True:
        try:
            done = sync()
        except AwayError as error:
            output.print_notice(f"{error.message} Trying again in {format_duration(retry)}.")
            last, wait, retry = None, retry, min(2 * retry, LONGEST_RETRY)
        else:
            if last is None or done.is_news_after(last):
                _report(done)
            last, wait, retry = done, min(done.interval, every or done.interval), FIRST_RETRY
        lookout.wait(wait.total_seconds())


def _report(done: Round) -> None:
    output.print_problems(done.problems)
    for notice in done.notices:
        output.print_notice(notice)
    output.print_text(done.summary)
    for line in done.changes:
        output.print_text(line)
