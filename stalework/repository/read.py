"""Reads every source of a repository into one snapshot."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from stalework.repository.files import cause, clean
from stalework.repository.formats import all_formats
from stalework.repository.formats.base import Format, Visit
from stalework.repository.git import find_top, read_checkout
from stalework.repository.settings import read_settings
from stalework.repository.snapshot import Base, Checkout, Kind, Problem, Reading, Snapshot
from stalework.repository.work.facts import Sought
from stalework.repository.work.survey import sought_after, survey

logger = logging.getLogger(__name__)


def read_repository(
    root: Path,
    *,
    known: Mapping[str, str] | None = None,
    progress: Callable[[int], None] | None = None,
    environment: Mapping[str, str] | None = None,
    sought: Sequence[Sought] = (),
    looks: Mapping[str, Checkout] | None = None,
    waiting: Callable[[], AbstractContextManager[None]] = nullcontext,
    skipped: Kind | None = None,
    bases: Mapping[str, Base] | None = None,
) -> Snapshot:
    """Read a checkout. Bad input becomes problems in the snapshot, never an exception.

    `known` holds the last fingerprints by source; one that still matches is not parsed again.
    The work on its beads is then found from `sought`. `looks` spare git in the same way.
    Trackers, which may hang, are read within `waiting`. Of a `skipped` kind nothing is said.
    With `bases`, a source that has changed may yield only a delta.
    """
    snapshot = Snapshot(checkout=Checkout(), beads=Reading(), specs=Reading(), goals=Reading())
    try:
        os.scandir(root).close()
    except OSError as error:
        snapshot.error = clean(f"The folder {root} cannot be read: {cause(error)}.")
    for name, format_ in all_formats().items():
        visit = Visit(
            root,
            (known or {}).get(name, ""),
            progress,
            environment or {},
            None if bases is None else bases.get(name, Base()),
        )
        reading: Reading[Any] = Reading()
        if format_.kind == skipped:
            reading = Reading(state="unchanged", fingerprint="not read")
        elif not snapshot.error:
            with waiting() if format_.kind == "beads" else nullcontext():
                reading = _read(format_, visit)
        snapshot.add(name, format_.kind, reading)
    if not snapshot.error:
        snapshot.settings, snapshot.settings_problems = read_settings(root)
        looks, beads = looks or {}, snapshot.items("beads")
        snapshot.work = survey(root, sought_after(sought, beads), looks)
        if snapshot.work:
            snapshot.checkout = looks.get(snapshot.work.mark) or read_checkout(root)
    return snapshot


def find_root(folder: Path) -> Path:
    """The nearest folder at or above this one that has a format, or else the checkout's top."""
    top, formats = find_top(folder) or folder, all_formats().values()
    below_top = (place for place in (folder, *folder.parents) if top in place.parents)
    return next((place for place in below_top if any(f.is_at(place) for f in formats)), top)


def has_sources(root: Path) -> bool:
    """Whether there is anything to read. Reading it can take minutes."""
    return any(format_.find(root) for format_ in all_formats().values())


def _read(format_: Format[Any], visit: Visit) -> Reading[Any]:
    try:
        return format_.read(visit)
    except Exception:
        # The other sources must still be read, and this one's items must not seem to be gone.
        logger.exception("Reading the %s of %s failed", format_.label, visit.root)
        message = f"Stalework failed to read the {format_.label}. Its log has the details."
        return Reading(state="unreadable", problems=[Problem(path=".", message=message)])
