"""Finds the agent's process above a hook, and knows it again by its id and start time."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HAS_PROC = os.path.exists("/proc/self/stat")
SHELLS = ("sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "tcsh", "nu", "pwsh")
WRAPPERS = ("timeout", "env", "nice", "uv", "uvx")
DEEPEST = 6
DAEMON = "app-server"
"""The argument of a Codex process that serves many sessions."""


def look_up(pid: int) -> tuple[int, str] | None:
    """Its parent and its start time, which no change of the clock moves. None if it has ended."""
    if HAS_PROC:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].decode().split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        started = fields[19:20]
    else:
        fields = _ps(pid, "state=,ppid=,lstart=")
        started = fields[2:]
    return (int(fields[1]), " ".join(started)) if started and fields[0][0] not in "ZX" else None


def is_running(pid: int, started: str) -> bool:
    found = look_up(pid)
    return found is not None and found[1] == started


def namespace() -> str:
    """A process id means nothing to a watcher in another container."""
    return os.readlink("/proc/self/ns/pid") if HAS_PROC else ""


def find_agent(program: str, session: str) -> "dict[str, Any] | None":
    told = os.environ.get("CLAUDE_PID", "") if program == "claude" else ""
    # Whatever Claude Code starts inherits these, so they may be another session's.
    is_told = told.isdecimal() and os.environ.get("CLAUDE_CODE_SESSION_ID", session) == session
    pid = int(told) if is_told else os.getppid()
    for _ in range(DEEPEST):
        if pid <= 1 or not (found := look_up(pid)):
            return None
        arguments = _arguments(pid)
        if is_told or not _only_runs_the_hook(arguments):
            names = [os.path.basename(each) for each in arguments if not each.startswith("-")]
            if not is_told and _is_a_terminal(arguments):
                return None  # A person's own shell, which Stop must never end.
            return {
                "pid": pid,
                "started": found[1],
                "namespace": namespace(),
                "is_sure": is_told or any(name.startswith(program) for name in names[:2]),
                "words": [each for each in arguments[1:40] if len(each) < 20 and " " not in each],
            }
        pid = found[0]
    return None


def _only_runs_the_hook(arguments: list[str]) -> bool:
    name = os.path.basename(arguments[0]).lstrip("-")
    if name not in SHELLS:
        return name in WRAPPERS
    has_command = any(each.startswith("-") and each.endswith("c") for each in arguments[1:4])
    return has_command and any("hook" in each for each in arguments[2:])


def _is_a_terminal(arguments: list[str]) -> bool:
    is_shell = os.path.basename(arguments[0]).lstrip("-") in SHELLS
    return is_shell and all(each.startswith("-") for each in arguments[1:])


def _arguments(pid: int) -> list[str]:
    if not HAS_PROC:
        return _ps(pid, "command=") or [""]
    with open(f"/proc/{pid}/cmdline", "rb") as file:
        return os.fsdecode(file.read(8192)).rstrip("\0").split("\0")


def _ps(pid: int, columns: str) -> list[str]:
    import subprocess  # It is slow to import, and Linux does without it.

    command = ["/bin/ps", "-ww", "-o", columns, "-p", str(pid)]
    ran = subprocess.run(command, capture_output=True, env={"LC_ALL": "C", "TZ": "UTC"})
    if ran.returncode not in (0, 1) or ran.stderr:
        raise OSError(f"ps could not look for process {pid}")
    return os.fsdecode(ran.stdout).split()
