"""Storing and judging beads, and recovering those that have stalled."""
