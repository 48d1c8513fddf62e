"""The file in which a loop keeps what the server does not have yet. One loop holds it at a time."""

import hashlib
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import msgspec
import platformdirs

from stalework.cli.database import variable
from stalework.cli.loop.standing import Standing, Tried
from stalework.cli.output import CommandError
from stalework.connect.machine import write_privately
from stalework.repository.files import clean


def _new_runner() -> str:
    return clean(f"{socket.gethostname()}:{Path.cwd()}")[:200] + f" ({secrets.token_hex(3)})"


class Entries(msgspec.Struct, kw_only=True):
    runner: str = msgspec.field(default_factory=_new_runner)
    """It stays the same, so a loop that was killed can be started again at once."""
    seen: Standing | None = None
    """The server's last answer."""
    facts: dict[str, Any] = {}
    unsent: list[Tried] = []
    advice: str = ""
    advised_until: int = 0
    """Advice that was given here, and that the server could not take."""
    owes_advice: bool = False
    """That was only because the server was away."""


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.entries = msgspec.json.decode(path.read_bytes(), type=Entries)
        except FileNotFoundError:
            self.entries = Entries()
        except (OSError, msgspec.DecodeError) as error:
            raise CommandError(
                f"Cannot read {path}, which holds this loop's unreported iterations: {error}. "
                "Mend it, or remove it to go on from the server's count."
            ) from error
        self._saved = b""

    def save(self) -> None:
        if (content := msgspec.json.encode(self.entries)) != self._saved:
            try:
                write_privately(self.path, content)
            except OSError as error:
                raise CommandError(f"Cannot write {self.path}: {error.strerror}.") from error
            self._saved = content


@contextmanager
def open_journal(goal: str, *, url: str, project: str) -> Iterator[Journal]:
    folder = Path(variable("HOME") or platformdirs.user_state_path("stalework")).expanduser()
    folder /= "loops"
    name = hashlib.sha256(ascii((url, project, str(Path.cwd()), goal)).encode()).hexdigest()[:24]
    lock = filelock.FileLock(folder / f"{name}.lock")
    try:
        for each in (folder.parent, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise CommandError(
            f"Another loop is at work on {goal} in this folder. Stop that one, or give this one "
            "a goal of its own."
        ) from None
    except OSError as error:
        raise CommandError(f"Cannot use {folder}: {error.strerror}.") from error
    try:
        yield Journal(folder / f"{name}.json")
    finally:
        lock.release()
