"""Backups. One is a SQLite file, whichever database it came from, and holds the secret key."""
