"""Storing and judging goals, and reviewers' decisions about them."""
