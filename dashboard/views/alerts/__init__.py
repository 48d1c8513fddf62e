"""Choosing alerts, and seeing whether they arrived."""
