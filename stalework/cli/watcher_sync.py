"""One round of sync for a machine's watcher. It prints the seconds until the next."""

from pathlib import Path

import click

from stalework.cli.connection import connect
from stalework.cli.syncing import sync_remotely


@click.command()
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("project")
@click.option("--write", is_flag=True)
def command(root: Path, project: str, write: bool) -> None:
    with connect() as connection:
        done = sync_remotely(
            connection, project, root, watch=True, write=write, keeps_write_back=not write
        )
    click.echo(done.interval.total_seconds())


if __name__ == "__main__":
    command()
