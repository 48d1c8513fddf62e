"""The terms on which one source's items are stored."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

import msgspec

from stalework.models import Project, Source
from stalework.repository.snapshot import BeadFacts, Facts, Reading
from stalework.services.refusals import ConflictError

_encode = msgspec.msgpack.Encoder().encode


@dataclass(frozen=True, kw_only=True)
class Intake:
    project: Project
    source: Source | None
    now: datetime
    prune: bool = False
    """Whether an item that is missing is gone."""
    pushed: bool = False
    """From another machine, whose clone may be older than what is stored."""
    believed: bool = True
    """False for a clone known to be behind or on another branch: only its news is taken."""
    damaged: frozenset[str] = frozenset()
    """Paths that could not be read in full."""
    progress: Callable[[int], None] | None = None

    def is_damaged(self, *paths: str) -> bool:
        """Whether one of these files, or a folder above it, could not be read in full."""
        files = [PurePosixPath(path) for path in paths if path]
        return any(str(part) in self.damaged for file in files for part in (file, *file.parents))


class LossError(Exception):
    """So much is missing that the source is more likely damaged than changed."""


class BaseError(ConflictError):
    """A delta does not fit what is stored. Nothing was taken, and the whole is needed."""


def update_times(reading: Reading[BeadFacts]) -> Iterable[datetime]:
    """When its beads were updated: the latest of those times, at least."""
    return reading.delta.latest if reading.delta else (bead.updated_at for bead in reading.items)


def digest(facts: Facts) -> str:
    return hashlib.blake2b(_encode(facts), digest_size=16).hexdigest()
