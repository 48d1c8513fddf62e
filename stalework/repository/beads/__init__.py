"""Beads: read from `bd` or an export, and reassigned through `bd`."""

from stalework.repository.formats.bd.facts import BeadError, bead_from_mapping
from stalework.repository.formats.bd.facts import read_status as read_status
from stalework.repository.formats.bd.read import read_beads
from stalework.repository.formats.bd.write import reassign, reassign_command

__all__ = ["BeadError", "bead_from_mapping", "read_beads", "reassign", "reassign_command"]
