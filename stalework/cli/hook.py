"""`stalework hook`: take one hook event. Connected programs call a quicker script for the same."""

import click

from stalework.connect import hook_run, machine
from stalework.connect.programs import PROGRAMS

WAKES = 2


# A usage error would exit 2, with which a hook blocks the agent's tool call.
@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="claude|codex|gemini", nargs=-1, type=click.UNPROCESSED)
def command(words: tuple[str, ...]) -> None:
    """Take one of an agent program's hook events on standard input.

    With --wait after the program, wait for mail, and exit 2 to wake Claude Code with it.
    """
    names = [program.name for program in PROGRAMS]
    if not words or words[0] not in names:
        click.echo(f"stalework hook did nothing. Name one of: {', '.join(names)}.", err=True)
    elif hook_run.run(str(machine.folder()), words[0], wakes="--wait" in words):
        raise click.exceptions.Exit(WAKES)
