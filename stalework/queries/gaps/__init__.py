"""Reads about gaps and their specs."""
