"""What tells the site apart from a command that runs the same API in its own process."""

from collections.abc import Callable
from typing import Any

from stalework.services.agents.listening import Timekeeper

THROUGH_SITE = "stalework.through_site"
"""A WSGI key. Headers all become HTTP_*, so no request can set it."""

Application = Callable[[dict[str, Any], Any], Any]


def as_site(handler: Application) -> Application:
    timekeeper = Timekeeper()

    def application(environ: dict[str, Any], start_response: Any) -> Any:
        # Not on import: a server may fork after that, and a request proves that it can be reached.
        timekeeper.start()
        environ[THROUGH_SITE] = True
        return handler(environ, start_response)

    return application
