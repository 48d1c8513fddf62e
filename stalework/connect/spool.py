"""The files through which hooks and the watcher speak. The hook imports this: keep it light.

watcher.lock                  locked for as long as a watcher runs, and holds its id
CHECKOUT/events/TIME-PID      a hook's event, until the watcher has read it
CHECKOUT/heard                what the server last said that a hook needs
CHECKOUT/runs/SESSION/        a run's memory, mail and permission requests
"""

import fcntl
import json
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BufferedWriter
    from typing import Any

LOCK_FILE = "watcher.lock"
LOG_FILE = "watcher.log"
MOST_UNREAD = 5000
LONGEST_SESSION = 100
PATIENCE_SECONDS = 0.5


def is_session(text: object) -> bool:
    """Such an id is safe as a file's name, and cannot be taken for an option."""
    if not isinstance(text, str) or len(text) > LONGEST_SESSION or not text.isascii():
        return False
    return text[:1].isalnum() and all(each.isalnum() or each in "-_.:" for each in text)


def read(path: str) -> "dict[str, Any]":
    """Empty if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            content = json.load(file)
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def write(path: str, content: object) -> None:
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with open(draft, "w", encoding="ascii", opener=_privately) as file:
            file.write(json.dumps(content))
        os.replace(draft, path)
    except OSError:
        remove(draft)
        raise


def remove(path: str) -> bool:
    try:
        os.unlink(path)
    except FileNotFoundError:
        return False
    return True


def names_in(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except FileNotFoundError:
        return []


class Spool:
    """One checkout's files."""

    def __init__(self, machine_folder: str, checkout: str) -> None:
        self.machine_folder = machine_folder
        self.folder = os.path.join(machine_folder, checkout)
        self.events = os.path.join(self.folder, "events")
        self.runs = os.path.join(self.folder, "runs")
        self.heard = os.path.join(self.folder, "heard")

    def make(self) -> None:
        for folder in (self.folder, self.events, self.runs):
            os.makedirs(folder, mode=0o700, exist_ok=True)

    def run_folder(self, session: str) -> str:
        folder = os.path.join(self.runs, session)
        os.makedirs(os.path.realpath(folder), mode=0o700, exist_ok=True)
        return folder

    def lock_run(self, session: str) -> "BufferedWriter":
        """Held until the file is closed. A holder that hangs must not hang the agent too."""
        file = open(os.path.join(self.run_folder(session), "lock"), "ab", opener=_privately)  # noqa: SIM115
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _lock(file.fileno()) and time.monotonic() < deadline:
            time.sleep(0.002)
        return file

    def request_file(self, session: str, name: str) -> str:
        return os.path.join(self.runs, session, f"request-{name}")

    def unread(self) -> list[str]:
        return names_in(self.events)

    def last_heard(self) -> float:
        return os.path.getmtime(self.heard) if os.path.exists(self.heard) else 0

    def add(self, record: "dict[str, Any]") -> None:
        if len(os.listdir(self.events)) < MOST_UNREAD:
            write(os.path.join(self.events, f"{record['at']:020}-{os.getpid()}"), record)


def start_watcher(machine_folder: str) -> bool:
    """Start one unless one runs, and say whether it did. It inherits the lock as its input."""
    lock = _privately(os.path.join(machine_folder, LOCK_FILE), os.O_RDWR | os.O_CREAT)
    try:
        if not _lock(lock):
            return False
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            _become_watcher(machine_folder, lock)
        return True
    finally:
        os.close(lock)


def has_watcher(machine_folder: str) -> bool:
    lock = _privately(os.path.join(machine_folder, LOCK_FILE), os.O_RDWR | os.O_CREAT)
    try:
        return not _lock(lock)
    finally:
        os.close(lock)


def _become_watcher(machine_folder: str, lock: int) -> None:
    """It leaves the agent's session, family and pipes, so that neither waits for the other."""
    try:
        os.setsid()
        if not os.fork():
            os.chdir(machine_folder)
            os.dup2(lock, 0)
            os.set_inheritable(0, True)
            log = _privately(LOG_FILE, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            os.dup2(log, 1)
            os.dup2(log, 2)
            os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
            module = "stalework.connect.watcher"
            os.execv(sys.executable, [sys.executable, "-E", "-P", "-m", module, machine_folder])
    finally:
        os._exit(0)


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
