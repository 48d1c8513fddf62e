"""Gaps, their specs, and the register of known gaps."""
