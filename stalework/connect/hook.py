"""The script that every program's hooks run, and the command that runs it."""

from importlib.resources import files

SCRIPT_FILE = "~/.config/stalework/hook.sh"


def script() -> str:
    return files("stalework.connect").joinpath("hook.sh").read_text(encoding="utf-8")


def command(state: str) -> str:
    """Any other exit status, as from a missing script, can replace a tool's result or deny it."""
    return f"sh {SCRIPT_FILE} {state} || true"
