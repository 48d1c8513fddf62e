"""Specs and their workflow indexes: the gaps that they hold, and the edits to them."""
