"""Charts across all subjects."""
