"""`stalework user`."""

import sys
from datetime import UTC, datetime

import click

from stalework.cli.database import find_project, open_database
from stalework.cli.output import CommandError, print_notice, print_text

ROLES = ("viewer", "reviewer", "admin")


@click.group("user")
def command() -> None:
    """Add people, and change their roles."""


@command.command()
@click.argument("email")
@click.option("--project", "slug", metavar="SLUG", help="The project to join. Needs --role.")
@click.option("--role", type=click.Choice(ROLES), help="Reviewers and admins get its alerts.")
@click.option("--superuser", is_flag=True, help="Give access to every project and the server.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
def add(
    email: str, slug: str | None, role: str | None, superuser: bool, password_stdin: bool
) -> None:
    """Add the person with this EMAIL, or change their role or password.

    Without --password-stdin, a terminal asks for a new account's password. Elsewhere the command
    prints a link with which to set it.
    """
    if (slug is None) != (role is None):
        raise click.UsageError("Give --project and --role together.")
    open_database()
    from stalework.services.people import accounts, leaving
    from stalework.services.refusals import RefusedError

    project, now = None if slug is None else find_project(slug), datetime.now(UTC)
    try:
        known = accounts.find_user(accounts.clean_email(email))
        needs_password = not (known and known.has_usable_password())
        user = accounts.add_user(
            email,
            password=_read_password() if password_stdin else _ask_password(needs_password),
            project=project,
            role=role or "",
            superuser=superuser,
            by="command line",
            now=now,
        )
    except RefusedError as refusal:
        raise CommandError(f"{refusal} Nothing was changed.") from refusal

    summary = f"Updated the existing account {user}" if known else f"Added {user}"
    roles = ["superuser"] * user.is_superuser + [f"{role} in {slug}"] * bool(project)
    print_notice(f"{summary}: {' and '.join(roles)}." if roles else f"{summary}.")
    for notice in leaving.token_notices(project, user=user, since=now) if project else ():
        print_notice(notice)
    if superuser and not user.memberships.exists():
        print_notice(
            "They get no alerts yet: a superuser is mailed only about the projects that they join. "
            "Run this again with --project SLUG --role admin for each."
        )
    if not user.has_usable_password():
        print_notice("Send them this link to set a password. It works once, for three days:")
        print_text(accounts.password_link(user))


def _read_password() -> str:
    try:
        password = sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise CommandError("The password on standard input is not UTF-8 text.") from error
    if not password:
        raise CommandError("--password-stdin was given, but standard input has no password.")
    return password


def _ask_password(needed: bool) -> str | None:
    if not (needed and sys.stdin.isatty()):
        return None
    password: str = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return password
