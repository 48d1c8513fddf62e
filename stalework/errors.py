"""Puts a library's error into a message of Stalework's own."""


def first_line(error: Exception) -> str:
    """Database drivers go on with hints and the statement."""
    return str(error).strip().partition("\n")[0].rstrip(".")
