"""Beads, and moving them between holders."""
