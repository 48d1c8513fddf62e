"""Advice from a model or a person."""
