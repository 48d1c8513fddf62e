"""`stalework mcp`: the agents' operations, for a coding agent that speaks MCP."""

from importlib.util import find_spec

import click

from stalework.cli.connection import connect
from stalework.cli.identity import agent_option, project_option, run_option
from stalework.cli.output import CommandError


@click.command("mcp")
@project_option("the token's project, or the only local one")
@agent_option
@run_option
def command(project: str | None, agent: str | None, run: str | None) -> None:
    """Serve the agents' operations over MCP, on standard input and output."""
    if find_spec("mcp") is None:
        raise CommandError("This needs the mcp extra. Install stalework[mcp].")
    # The SDK takes seconds to import, which --help should not wait for.
    from stalework.cli.mcp_tools import Tools, build_server

    with connect() as connection:
        build_server(Tools(connection, project=project, agent=agent, run=run)).run()
