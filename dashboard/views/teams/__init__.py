"""Accounts, projects and the people in them."""
