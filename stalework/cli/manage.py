"""`stalework manage`."""

import click

from stalework.cli.database import open_database, set_up_django

LEAVE_THE_DATABASE = {
    "help", "--help", "-h", "version", "--version", "check", "diffsettings",
    "dbshell", "migrate", "makemigrations", "showmigrations", "sqlmigrate",
}  # fmt: skip
"""These need no tables, or are how one looks into a database that does not migrate."""


@click.command("manage", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's own commands, such as `check --deploy` or `changepassword EMAIL`."""
    if not arguments or arguments[0] in LEAVE_THE_DATABASE:
        set_up_django()
    else:
        open_database()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["stalework manage", *arguments])
