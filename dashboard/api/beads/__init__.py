"""The API of beads."""
