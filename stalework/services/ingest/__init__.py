"""Stores what a snapshot found. The source owns its facts; decisions are left alone."""
