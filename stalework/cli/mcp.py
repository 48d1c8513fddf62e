"""`stalework mcp`: the agents' operations, for a coding agent that speaks MCP."""

from importlib.util import find_spec

import click

from stalework.cli.connection import connect
from stalework.cli.output import CommandError


@click.command("mcp")
@click.option(
    "--project",
    metavar="SLUG",
    envvar="STALEWORK_PROJECT",
    show_envvar=True,
    help="By default the token's project, or the only local one.",
)
@click.option(
    "--agent",
    metavar="NAME",
    envvar="STALEWORK_AGENT",
    show_envvar=True,
    help="The agent's name, for calls that give none.",
)
def command(project: str | None, agent: str | None) -> None:
    """Serve the agents' operations over MCP, on standard input and output."""
    if find_spec("mcp") is None:
        raise CommandError("This needs the mcp extra. Install stalework[mcp].")
    # The SDK takes seconds to import, which --help should not wait for.
    from stalework.cli.mcp_tools import build_server

    with connect() as connection:
        build_server(connection, project=project, agent=agent).run()
