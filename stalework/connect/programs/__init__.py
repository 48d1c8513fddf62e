"""The agent programs that can be connected. A new one is one file, and one line here."""

from stalework.connect.programs import claude_code, codex, gemini
from stalework.connect.programs.arguments import Driving
from stalework.connect.programs.base import Program

PROGRAMS: list[Program] = [
    claude_code.PROGRAM,
    codex.PROGRAM,
    gemini.PROGRAM,
]


def driving(name: str) -> Driving:
    return next((each.driving for each in PROGRAMS if each.name == name), Driving())
