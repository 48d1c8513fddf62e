"""Asking for advice: the prompt, the consultants, and the reading of their replies."""
