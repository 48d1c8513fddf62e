"""`stalework project`."""

from datetime import UTC, datetime

import click

from stalework.cli.database import open_database
from stalework.cli.output import CommandError, print_notice


@click.group("project")
def command() -> None:
    """Add projects whose repositories are on other machines."""


@command.command()
@click.argument("slug")
@click.option("--name", help="What pages and emails call it. The default is SLUG.")
def add(slug: str, name: str | None) -> None:
    """Add an empty project. For a repository on this machine, use `stalework sync PATH`."""
    open_database()
    from stalework.services.projects.settings import create_project
    from stalework.services.refusals import RefusedError

    try:
        project = create_project(
            slug=slug, name=name or slug, by="command line", now=datetime.now(UTC)
        )
    except RefusedError as refusal:
        raise CommandError(str(refusal)) from refusal
    print_notice(
        f"Added the project {project.slug}. To connect its repository, make a token:\n"
        f"  stalework token add sync --project {project.slug} --role agent"
    )
