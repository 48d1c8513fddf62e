"""The API of gaps."""
