"""`stalework restore`."""

from pathlib import Path

import click

from stalework.cli.backup import contents, explained
from stalework.cli.database import open_database, variable
from stalework.cli.output import print_notice


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Load a backup into an empty installation, on SQLite or PostgreSQL. Stop Stalework first."""
    open_database()
    from stalework.backups.files import keep_secret_key, load

    with explained(f"Cannot restore {file}"):
        key = load(file)
        if key:
            keep_secret_key(key)
    print_notice(f"Restored {contents()} from {file}.")
    if not key:
        print_notice("It held no secret key. Copy secret_key from the old home to keep old links.")
    elif variable("SECRET_KEY") not in ("", key):
        print_notice("STALEWORK_SECRET_KEY differs from the backup's. Unset it to keep old links.")
