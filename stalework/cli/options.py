"""Types of the commands' options."""

from collections.abc import Callable
from typing import Any

import click

from stalework.repository.times import parse_time
from stalework.rules.durations import parse_duration


class Parsed(click.ParamType):  # type: ignore[type-arg]  # Not generic in click 8.2.
    """A value read by a function whose ValueError says how to write one."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self.parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


DURATION = Parsed("duration", parse_duration)
TIME = Parsed("time", parse_time)

now_option = click.option("--now", type=TIME, help="Judge as of this time, not the present.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
