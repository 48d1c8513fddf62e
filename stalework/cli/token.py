"""`stalework token`."""

from datetime import UTC, datetime

import click

from stalework.cli.database import find_project, open_database
from stalework.cli.output import CommandError, print_notice, print_text

ROLES = ("viewer", "agent", "reviewer", "admin")


@click.group("token")
def command() -> None:
    """Make API tokens. Revoke them on the project's page."""


@command.command()
@click.argument("name")
@click.option("--project", "slug", required=True, metavar="SLUG", help="The token's one project.")
@click.option("--role", required=True, type=click.Choice(ROLES), help="What it may do there.")
def add(name: str, slug: str, role: str) -> None:
    """Make a token called NAME and print it, this once."""
    open_database()
    from stalework.services.people.tokens import create_token
    from stalework.services.refusals import RefusedError

    project = find_project(slug)
    try:
        _, secret = create_token(
            project, name=name, role=role, by="command line", now=datetime.now(UTC)
        )
    except RefusedError as refusal:
        raise CommandError(str(refusal)) from refusal
    print_text(secret)
    print_notice("Keep this token now: it is not shown again.")
