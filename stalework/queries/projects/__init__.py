"""Reads about whole projects."""
