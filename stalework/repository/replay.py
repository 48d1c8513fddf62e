"""The rules applied to a repository's git history."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from stalework.repository.files import UnreadableError, clean
from stalework.repository.formats import all_formats
from stalework.repository.formats.base import Visit
from stalework.repository.git import GitError, find_top
from stalework.repository.snapshot import Problem
from stalework.rules.policy import PatrolPolicy
from stalework.rules.replay import Replay, replay


class ReplayError(Exception):
    """The message is a whole sentence."""


class Replayed(Struct, kw_only=True):
    """It is also what `replay --send` sends, and what a project keeps."""

    replay: Replay
    revisions: int
    """The committed versions of files that were read."""
    ended_at: datetime | None
    """The last commit."""
    problems: list[Problem] = []


def replay_repository(
    root: Path,
    policy: PatrolPolicy,
    *,
    environment: Mapping[str, str],
    progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Replayed:
    if find_top(root) is None:
        raise ReplayError(
            clean(f"{root} is not in a git repository, so it has no history to replay.")
        )
    visit = Visit(root, environment=environment)
    try:
        pasts = [past for each in all_formats().values() if (past := each.past(visit, progress))]
    except (GitError, UnreadableError) as error:
        raise ReplayError(clean(f"The git history of {root} cannot be read: {error}.")) from error
    return Replayed(
        replay=replay((version for past in pasts for version in past.versions), policy),
        revisions=sum(past.revisions for past in pasts),
        ended_at=max((past.ended_at for past in pasts if past.ended_at), default=None),
        problems=[problem for past in pasts for problem in past.problems],
    )
