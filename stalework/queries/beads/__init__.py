"""Reads about beads."""
