"""The script that every program's hooks run, and the command that runs it."""

import shlex
import sys
from pathlib import Path

from stalework.connect.hook_run import WAKING_STATUS

MAIN = Path(__file__).with_name("hook_main.py")
"""Every command line holds this file's name, which tells Stalework's hooks from others."""


def command_line(machine_folder: Path, program: str, *, wakes: bool = False) -> str:
    """It exits 0 even after Stalework is uninstalled, since other statuses can deny a tool call."""
    run = shlex.join([sys.executable, "-I", "-S", str(MAIN), str(machine_folder), program])
    if wakes:
        return f"{run} --wait; [ $? -ne {WAKING_STATUS} ] || exit 2"
    return f"{run} 2>/dev/null || true"
