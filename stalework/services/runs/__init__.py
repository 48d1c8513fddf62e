"""Hooked runs: what their machines report, and what is sent back."""
