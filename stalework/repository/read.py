"""Reads every source of a repository into one snapshot."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from stalework.repository.beads import read_beads
from stalework.repository.files import cause, clean
from stalework.repository.formats.acis.read import read_goals
from stalework.repository.formats.spec_kit.read import read_specs
from stalework.repository.git import read_checkout
from stalework.repository.settings import read_settings
from stalework.repository.snapshot import Checkout, Reading, Snapshot


def read_repository(
    root: Path,
    *,
    known: Mapping[str, str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> Snapshot:
    """Read a checkout. Bad input becomes problems in the snapshot, never an exception.

    `known` holds the last fingerprints by source; one that still matches is not parsed again.
    """
    try:
        os.scandir(root).close()
    except OSError as error:
        return Snapshot(
            error=clean(f"The folder {root} cannot be read: {cause(error)}."),
            checkout=Checkout(),
            beads=Reading(),
            specs=Reading(),
            goals=Reading(),
        )
    known = known or {}
    checkout = read_checkout(root)
    settings, settings_problems = read_settings(root)
    return Snapshot(
        checkout=checkout,
        settings=settings,
        settings_problems=settings_problems,
        beads=read_beads(root, known=known.get("beads", ""), progress=progress),
        specs=read_specs(root, known=known.get("specs", ""), in_git=bool(checkout.commit)),
        goals=read_goals(root, known=known.get("goals", "")),
    )
