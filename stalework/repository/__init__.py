"""Reads a checkout into a snapshot, and applies edits to it. No Django."""
