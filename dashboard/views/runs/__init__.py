"""The board of hooked runs, and a run's panel."""
