"""`stalework worker`."""

import os

import click

from stalework.cli.database import open_database
from stalework.cli.output import CommandError, print_notice
from stalework.workers.supervisor import Child


@click.command("worker")
def command() -> None:
    """Run the workers without the site: patrols, alerts, write-backs and consultations."""
    open_database_for_workers()
    from stalework.workers import startup

    startup.run(prepare_workers(), _announce)


def open_database_for_workers() -> None:
    """django-q2 chooses its settings once, as it loads. The programs that tasks run need none."""
    os.environ["Q_CLUSTER_NAME"] = "supervised"
    open_database()
    del os.environ["Q_CLUSTER_NAME"]


def prepare_workers() -> list[Child]:
    from stalework.workers import startup

    try:
        return startup.prepare_workers()
    except startup.StartError as error:
        raise CommandError(str(error)) from error


def _announce() -> bool:
    print_notice("The workers are running. Stop them with Ctrl-C.")
    return True
