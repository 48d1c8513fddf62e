"""Options that an agent's environment can set once, for its hooks and its MCP server alike."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _option(name: str, metavar: str, help: str, *, required: bool = False) -> Decorator:
    return click.option(
        f"--{name}",
        metavar=metavar,
        help=help,
        required=required,
        envvar=f"STALEWORK_{name.upper()}",
        show_envvar=True,
    )


def project_option(default: str = "") -> Decorator:
    """It is required, unless `default` says what stands in for it."""
    by_default = f" By default, {default}." if default else ""
    return _option("project", "SLUG", f"The project.{by_default}", required=not default)


agent_option = _option("agent", "NAME", "The name under which the agent holds beads.")
run_option = _option("run", "ID", "Tells this start of the agent from earlier ones.")
