"""The API of sources."""
