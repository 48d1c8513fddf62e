"""Reads about agents."""
