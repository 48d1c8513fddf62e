"""Projects: what they watch, their settings and their figures."""
