"""Storing and judging gaps, and reviewers' decisions about them and their loops."""
