"""Health and metrics, for monitors."""
