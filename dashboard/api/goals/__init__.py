"""The API of goals."""
