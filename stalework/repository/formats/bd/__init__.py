"""Beads: read from `bd` or an export, and reassigned through `bd`."""
