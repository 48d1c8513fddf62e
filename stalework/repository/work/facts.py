"""What is asked of a clone about the work on beads, and what it answers."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from stalework.rules.work import Work

Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")]
MOST_COMMITS = 100


class Sought(Struct, kw_only=True, omit_defaults=True, frozen=True):
    """A bead, with all that can lead to its work."""

    id: str
    title: str = ""
    """Only if it may name a pull request."""
    external_ref: str = ""
    created_at: datetime | None = None
    branch: str = ""
    folder: str = ""
    machine: str = ""
    """Where its holder said that it works. No machine means the one that is asked."""
    held_from: datetime | None = None


class Commit(Struct, kw_only=True, frozen=True):
    hash: Hash
    subject: str
    at: datetime
    work: Work


class Uncommitted(Struct, kw_only=True, omit_defaults=True, frozen=True):
    files: int
    added: int = 0
    removed: int = 0


class Sighting(Struct, kw_only=True, omit_defaults=True):
    """What one clone shows of one bead."""

    bead: str = ""
    commits: Annotated[tuple[Commit, ...], Meta(max_length=MOST_COMMITS)] = ()
    """Newest first."""
    reverted: Annotated[tuple[Hash, ...], Meta(max_length=MOST_COMMITS)] = ()
    mention: Hash | None = None
    """The newest commit that names it in passing."""
    mention_text: str = ""
    default_branch: str = ""
    is_local: bool = False
    """It has landed only on this clone's copy of the default branch."""
    pull: int = 0
    """The merged pull request."""
    awaited_pull: int = 0
    """One that the bead names, and that the log does not show as merged."""
    branch: str = ""
    worktree: str = ""
    uncommitted: Uncommitted | None = None
    is_shared: bool = False
    """The worktree does not name the bead, so other work may be done in it too."""
    doubt: str = ""
    """Why there may be work that this does not show."""
    forge: str = ""
    """The repository's web address."""
    machine: str = ""
    clone: str = ""
    """These two are filled in from the survey, when it is stored."""


class Survey(Struct, kw_only=True, omit_defaults=True):
    """One clone's answer."""

    machine: str = ""
    clone: str = ""
    mark: Annotated[str, Meta(max_length=64)] = ""
    """Equal on a later survey only if nothing moved. Empty when that cannot be promised."""
    sightings: list[Sighting] | None = None
    """None if the mark was known already."""
