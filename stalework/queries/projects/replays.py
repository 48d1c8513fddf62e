"""A project's latest replay, and whether its suggestion can be taken up."""

from datetime import datetime

import msgspec

from stalework.models import Project
from stalework.repository.replay import Replayed
from stalework.rules.durations import format_duration, parse_duration

THRESHOLD = "patrol.escalation_threshold"


class Kept(msgspec.Struct, kw_only=True):
    at: datetime
    done: Replayed | None = None
    error: str = ""


def kept_replay(project: Project) -> Kept | None:
    """None before the first, and for one that another version kept in another shape."""
    try:
        return msgspec.convert(project.replay, Kept)
    except msgspec.ValidationError:
        return None


def find_obstacle(project: Project, threshold: str) -> str:
    """Why saving this threshold on the page would have no effect, or nothing."""
    stale = project.policy.patrol.stale_threshold
    if stale > parse_duration(threshold):
        return (
            f"No bead escalates before it is stale, which is after {format_duration(stale)}. "
            f"To use {threshold}, first lower patrol.stale_threshold."
        )
    if THRESHOLD in project.file_settings:
        return f"The repository's stalework.yaml sets {THRESHOLD}. Change it to {threshold} there."
    return ""
