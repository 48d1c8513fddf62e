"""Agents and their mailboxes."""
