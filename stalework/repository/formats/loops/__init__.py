"""Loops that are read from the files that they keep for themselves."""
