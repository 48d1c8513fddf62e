"""`stalework worker`."""

import click

from stalework.cli.database import open_database
from stalework.cli.output import print_notice


@click.command("worker")
def command() -> None:
    """Run the workers without the site: patrols, alerts, write-backs and consultations."""
    open_database()
    from stalework.workers import startup

    startup.run(startup.prepare_workers(), _announce)


def _announce() -> bool:
    print_notice("The workers are running. Stop them with Ctrl-C.")
    return True
