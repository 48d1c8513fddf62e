"""The API of escalations."""
