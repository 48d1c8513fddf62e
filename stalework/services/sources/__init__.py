"""Stores what a snapshot found. A source owns its facts; decisions are left alone."""
