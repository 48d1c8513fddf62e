"""Turns one record in `bd`'s shape into facts."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from stalework.repository.files import clean
from stalework.repository.report import quoted
from stalework.repository.snapshot import LONGEST_KEY, BeadFacts, Comment
from stalework.repository.times import parse_time
from stalework.rules.beads import BUILT_IN_STATUSES, FINISHED_STATUSES

ACTOR = "stalework"
"""The name under which Stalework changes beads and comments on them."""
KEPT_COMMENTS = 5

_IDLE_STATUSES = frozenset({"tombstone", "pinned"})
_IDLE_TYPES = frozenset({"agent", "role", "rig", "message", "event"})
_IDLE_FLAGS = ("ephemeral", "wisp", "pinned", "is_template")
_PRIORITIES = {f"{prefix}{number}": number for prefix in ("", "P", "p") for number in range(5)}
_LIFE = ("created_at", "started_at", "closed_at")
_OPTIONAL_TIMES = (*_LIFE, "heartbeat_at", "lease_expires_at", "defer_until")
_BLOCKING = frozenset({"blocks", "conditional-blocks", "waits-for"})


class BeadError(ValueError):
    """A record is not a bead. `field` is empty when the fault is with the whole of it."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}" if field else cause)
        self.field = field
        self.cause = cause


def bead_from_mapping(data: Mapping[str, Any]) -> BeadFacts:
    """Read a bead that a program sent. It can correct itself, so no odd value is passed over."""
    bead = bead_from_record(data)
    _time("updated_at", data.get("updated_at"))
    given = {name: value for name, value in data.items() if value not in (None, "")}
    for name in ("title", "issue_type", "assignee", "description", "notes", "external_ref"):
        if not isinstance(given.get(name, ""), str):
            raise BeadError(name, "must be text")
    for name, kind in (("labels", str), ("dependencies", Mapping), ("comments", Mapping)):
        values = given.get(name, [])
        if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
            raise BeadError(name, f"must be a list of {'texts' if kind is str else 'objects'}")
    if "priority" in given and _text(given["priority"]) not in _PRIORITIES:
        raise BeadError("priority", "must be a number from 0 to 4")
    for name in _OPTIONAL_TIMES:
        # Go writes year 1 for a time that is not set.
        if name in given and not _text(given[name]).startswith("0001-"):
            _time(name, given[name])
    for comment in given.get("comments", []):
        _time("comments", comment.get("created_at"))
    return bead


def bead_from_record(data: object) -> BeadFacts:
    """Read a bead from an export, where an odd optional value must not cost the whole bead."""
    if not isinstance(data, dict | Mapping):
        raise BeadError("", "a bead must be a JSON object")
    get = data.get
    id_ = _required("id", get("id"))
    status = read_status(_required("status", get("status")))
    issue_type = _shared(_text(get("issue_type")).strip().lower()[:LONGEST_KEY]) or "task"
    comments, commented_at = comment_facts(get("comments"))
    parents, blockers = _relations(id_, get("dependencies"))
    finished = status in FINISHED_STATUSES
    return BeadFacts(
        id=id_,
        title=_text(get("title")),
        status=status,
        priority=_PRIORITIES.get(_text(get("priority")).strip(), 2),
        issue_type=issue_type,
        assignee=_shared(_key("assignee", get("assignee"))),
        created_at=_optional_time(get("created_at")),
        updated_at=_updated_at(data),
        started_at=_optional_time(get("started_at")),
        closed_at=_optional_time(get("closed_at")),
        commented_at=commented_at,
        heartbeat_at=_optional_time(get("heartbeat_at")),
        lease_expires_at=_optional_time(get("lease_expires_at")),
        defer_until=_optional_time(get("defer_until")),
        is_work=_is_work(data, status, issue_type),
        parents=parents,
        blockers=blockers,
        labels=tuple(_shared(text) for label in _list(get("labels")) if (text := _text(label))),
        description="" if finished else _text(get("description")),
        notes="" if finished else _text(get("notes")),
        external_ref="" if finished else _text(get("external_ref")).strip(),
        comments=() if finished else comments,
    )


def is_bead(data: object) -> bool:
    """False for the other records that an export holds, such as memories."""
    return not isinstance(data, dict) or data.get("_type") in (None, "", "issue")


def is_undated(data: object) -> bool:
    """Whether the record leaves `updated_at` unset. Go writes year 1 for that."""
    if not isinstance(data, dict | Mapping):
        return False
    value = data.get("updated_at")
    return value is None or (isinstance(value, str) and value.strip()[:5] in ("", "0001-"))


def is_custom(status: str) -> bool:
    return status not in BUILT_IN_STATUSES


@lru_cache(maxsize=256)
def read_status(text: str) -> str:
    """`bd`'s own statuses in their usual spelling; a project's own as they are."""
    folded = text.strip().lower().replace("-", "_").replace(" ", "_")
    return folded if folded in BUILT_IN_STATUSES else text.strip()


@lru_cache(maxsize=4096)
def _shared(text: str) -> str:
    """One copy of a value that many beads have."""
    return text


def _is_work(data: Mapping[str, Any], status: str, issue_type: str) -> bool:
    if status in _IDLE_STATUSES or issue_type in _IDLE_TYPES:
        return False
    return not any(data.get(flag) in (True, "true") for flag in _IDLE_FLAGS)


def _text(value: object) -> str:
    if isinstance(value, str):
        return clean(value)
    return str(value) if type(value) in (int, float) else ""


def _list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _key(field: str, value: object) -> str:
    text = _text(value).strip()
    if len(text) > LONGEST_KEY:
        raise BeadError(field, f"{quoted(text)} is longer than {LONGEST_KEY} characters")
    return text


def _required(field: str, value: object) -> str:
    if text := _key(field, value):
        return text
    raise BeadError(field, "is missing, empty or not text")


def _time(field: str, value: object) -> datetime:
    if not isinstance(value, str):
        raise BeadError(field, "needs a time such as 2026-01-31T09:00:00Z")
    try:
        return parse_time(value)
    except ValueError as error:
        raise BeadError(field, str(error)) from None


def _updated_at(data: Mapping[str, Any]) -> datetime:
    if is_undated(data) and (
        times := [at for name in _LIFE if (at := _optional_time(data.get(name)))]
    ):
        return max(times)
    return _time("updated_at", data.get("updated_at"))


def _optional_time(value: object) -> datetime | None:
    try:
        return parse_time(value) if isinstance(value, str) else None
    except ValueError:
        return None


def read_comments(value: object) -> list[Comment]:
    """Oldest first."""
    comments = [
        Comment(author=_text(entry.get("author")), text=_text(entry.get("text")), at=at)
        for entry in _list(value)
        if isinstance(entry, Mapping) and (at := _optional_time(entry.get("created_at")))
    ]
    return sorted(comments, key=lambda comment: comment.at)


def comment_facts(value: object) -> tuple[tuple[Comment, ...], datetime | None]:
    """The latest comments, and the time of the newest one that is not Stalework's own."""
    if not value:
        return (), None
    comments = read_comments(value)
    activity = [comment.at for comment in comments if comment.author != ACTOR]
    return tuple(comments[-KEPT_COMMENTS:]), max(activity, default=None)


def _relations(id_: str, value: object) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The bead's parents, and the beads that it waits for."""
    if not value:
        return (), ()
    found: dict[str, dict[str, None]] = {"parent-child": {}, "blocks": {}}
    for entry in _list(value):
        if not isinstance(entry, Mapping) or _text(entry.get("issue_id")).strip() not in ("", id_):
            continue
        # `bd show` gives the other bead itself, with the kind of link in `dependency_type`.
        kind = _text(entry.get("type") or entry.get("dependency_type"))
        kind = "blocks" if kind in _BLOCKING else kind
        other = _text(entry.get("depends_on_id") or entry.get("id")).strip()
        if kind in found and other != id_ and 0 < len(other) <= LONGEST_KEY:
            found[kind][other] = None
    return tuple(found["parent-child"]), tuple(found["blocks"])
