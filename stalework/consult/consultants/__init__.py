"""Whoever can be asked for advice. A new consultant is one file, and one entry here."""

from collections.abc import Callable

from stalework.consult.consultants.base import Consultant, ConsultantError, Reply, never
from stalework.consult.consultants.codex import Codex
from stalework.consult.consultants.openai_server import OpenAIServer
from stalework.consult.consultants.person import Person
from stalework.rules.durations import parse_duration

__all__ = ["PERSON", "Consultant", "ConsultantError", "Reply", "find_consultant"]

PERSON = Person.name
LONGEST_TIMEOUT = 600
_CONSULTANTS = {each.name: each for each in (Person, OpenAIServer, Codex)}


def find_consultant(
    name: str, *, model: str, timeout: str, should_stop: Callable[[], bool] = never
) -> Consultant:
    """The consultant that the STALEWORK_* variables describe."""
    if name not in _CONSULTANTS:
        known = ", ".join(_CONSULTANTS)
        raise ConsultantError(f"STALEWORK_CONSULTANT is {name!r}, but must be one of {known}.")
    try:
        seconds = parse_duration(timeout).total_seconds()
    except ValueError:
        seconds = 0
    if not 0 < seconds <= LONGEST_TIMEOUT:
        raise ConsultantError("STALEWORK_CONSULT_TIMEOUT must be a duration from 1s to 10m.")
    return _CONSULTANTS[name](model=model, timeout=seconds, should_stop=should_stop)
