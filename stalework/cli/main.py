"""The `stalework` command. Subcommands are imported late, so that some never load Django."""

import io
import sys
from importlib import import_module
from typing import Any

import click

INTERRUPTED = 130
PIPE_CLOSED = 141

COMMANDS = {
    "serve": ("serve", "Run the site and its workers."),
    "worker": ("worker", "Run the workers alone."),
    "connect": ("connect", "Connect the agents that work in a repository."),
    "doctor": ("doctor", "Say what is connected, what is not, and how to mend it."),
    "check": ("check", "Show what has stalled in a checkout."),
    "replay": ("replay", "Try each escalation threshold on the git history."),
    "list": ("list_beads", "List beads, longest idle first."),
    "sync": ("sync", "Read a repository and deliver its pending changes."),
    "patrol": ("patrol", "Sync, patrol once and send what is due."),
    "loop": ("loop.command", "Run an agent until a measured goal is achieved."),
    "consult": ("consult", "Ask for advice on a stuck goal."),
    "attempt": ("attempt", "Record an iteration of a goal."),
    "heartbeat": ("heartbeat", "Report that an agent is alive, and get its messages."),
    "hook": ("hook", "Take one hook event from an agent program."),
    "mcp": ("mcp", "Serve the agents' operations over MCP."),
    "project": ("project", "Add projects."),
    "user": ("user", "Add people."),
    "token": ("token", "Make API tokens."),
    "backup": ("backup", "Save a copy of the database."),
    "restore": ("restore", "Load a backup."),
    "manage": ("manage", "Run one of Django's own commands."),
}
"""Each command's module in this package, which holds it as `command`, and its line in --help."""


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"stalework.cli.{COMMANDS[cmd_name][0]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        # Click would exit with 1 for both, which `check` uses to say that something is stale.
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            # Python would try the closed pipe again as it exits, and complain.
            sys.stdout = io.StringIO()
            ctx.exit(PIPE_CLOSED)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stalework", message="stalework %(version)s")
def cli() -> None:
    """Catch the stalled work of coding agents: stale gaps, stuck goals and idle beads."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="stalework")
