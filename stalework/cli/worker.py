"""`stalework worker`."""

import click

from stalework.cli.database import open_database
from stalework.cli.output import CommandError, print_notice
from stalework.workers.supervisor import Child


@click.command("worker")
def command() -> None:
    """Run the workers without the site: patrols, alerts, write-backs and consultations."""
    open_database()
    from stalework.workers import startup

    startup.run(prepare_workers(), _announce)


def prepare_workers() -> list[Child]:
    from stalework.workers import startup

    try:
        return startup.prepare_workers()
    except startup.StartError as error:
        raise CommandError(str(error)) from error


def _announce() -> bool:
    print_notice("The workers are running. Stop them with Ctrl-C.")
    return True
