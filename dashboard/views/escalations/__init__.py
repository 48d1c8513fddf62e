"""The inbox, and the escalations in it."""
