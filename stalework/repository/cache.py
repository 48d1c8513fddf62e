"""What a reader remembers of a checkout between processes. Losing it costs only a whole read."""

import hashlib
import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import platformdirs

logger = logging.getLogger(__name__)

SPARE = 2
"""Entries of a checkout that are kept besides the one in use. Any may be what a server took."""
KEPT_SECONDS = 30 * 24 * 3600
_CHECKSUM = 32


class Cache:
    def __init__(self, root: Path) -> None:
        home = os.path.expanduser(os.environ.get("STALEWORK_HOME", "").strip())  # noqa: PTH111
        # A machine that only pushes gets no home.
        place = home if home and Path(home).is_dir() else platformdirs.user_cache_dir("stalework")
        self.folder = Path(place, "read-cache")
        self.prefix = _name(str(root))

    def get(self, key: str) -> bytes | None:
        try:
            data = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, content = data[:_CHECKSUM], data[_CHECKSUM:]
        return content if hashlib.sha256(content).digest() == checksum else None

    def put(self, key: str, content: bytes, *, in_use: str) -> None:
        draft = self._path(uuid4().hex)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(self._path(key))
        except OSError as error:
            logger.info("Cannot write to %s, so exports are read whole: %s", self.folder, error)
        with suppress(OSError):
            self._prune(keep={self._path(key), self._path(in_use)})

    def _path(self, key: str) -> Path:
        return self.folder / f"{self.prefix}-{_name(key)}"

    def _prune(self, keep: set[Path]) -> None:
        times = {path: path.stat().st_mtime for path in self.folder.iterdir() if path not in keep}
        ours = [path for path in times if path.name.startswith(self.prefix)]
        ours.sort(key=times.__getitem__, reverse=True)
        old = (path for path, at in times.items() if time.time() - at > KEPT_SECONDS)
        for path in (*ours[SPARE - 1 :], *old):
            path.unlink(missing_ok=True)


def _name(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
