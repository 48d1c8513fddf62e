"""`stalework backup`."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from stalework.cli.database import open_database
from stalework.cli.output import CommandError, print_notice
from stalework.errors import first_line
from stalework.rules.verdict import counted


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, resolve_path=True, path_type=Path))
def command(file: Path) -> None:
    """Save the database and the secret key to FILE. Stalework can keep running meanwhile."""
    open_database()
    from stalework.backups.files import save

    with explained(f"Cannot save {file}"):
        save(file)
    print_notice(f"Saved {contents()} to {file}. It holds the secret key, so keep it private.")


def contents() -> str:
    from stalework.models import Project, User

    projects, accounts = Project.objects.count(), User.objects.count()
    return f"{counted(projects, 'project')} and {counted(accounts, 'account')}"


@contextmanager
def explained(failure: str) -> Iterator[None]:
    from django.db import Error

    from stalework.backups.files import BackupError

    try:
        yield
    except BackupError as error:
        raise CommandError(str(error)) from error
    except OSError as error:
        raise CommandError(f"{failure}: {error.strerror}.") from error
    except (Error, sqlite3.Error) as error:
        raise CommandError(f"{failure}: {first_line(error)}. Nothing was changed.") from error
