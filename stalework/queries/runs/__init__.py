"""Reads about hooked runs."""
