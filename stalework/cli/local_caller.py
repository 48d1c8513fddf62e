"""How a command that has the database in its own process is known to the API."""

import getpass

LOCAL_CALLER = "stalework.local_caller"
"""The WSGI key that holds its name. Headers all become HTTP_*, so no request can set it."""


def local_caller() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return "command line"
