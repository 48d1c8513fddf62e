"""Machines and their runs."""
