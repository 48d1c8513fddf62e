"""Goals and their iterations."""
