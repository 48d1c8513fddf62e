"""Beads: read from `bd` or an export, and reassigned through `bd`."""

from stalework.repository.beads.facts import BeadError, bead_from_mapping
from stalework.repository.beads.read import read_beads
from stalework.repository.beads.write import reassign, reassign_command

__all__ = ["BeadError", "bead_from_mapping", "read_beads", "reassign", "reassign_command"]
