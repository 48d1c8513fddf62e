"""Decisions on their way to the files."""
