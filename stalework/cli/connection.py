"""One client for a server at STALEWORK_URL and for the local database.

Locally the same API runs in this process, so that a command means the same either way.
"""

import gzip
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from stalework.cli.database import open_database
from stalework.cli.local_caller import LOCAL_CALLER, local_caller
from stalework.cli.output import CommandError

HIGHEST_PORT = 65_535
TIMEOUT = httpx.Timeout(30, connect=5)
UPLOAD_TIMEOUT = httpx.Timeout(900, connect=5)
"""The server answers a first snapshot only when it has stored every bead."""


class AwayError(CommandError):
    """The server did not do it, but may on a later try."""


class TokenRefusedError(CommandError):
    """The server does not know the token, or it was revoked."""


class OvertakenError(CommandError):
    """Something else reached the server first."""


class Connection:
    def __init__(self, client: httpx.Client, *, is_local: bool = False) -> None:
        self.client = client
        self.is_local = is_local
        url = client.base_url
        self.place = "the local database" if is_local else f"{url.scheme}://{url.netloc.decode()}"

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def get(self, path: str, **query: object) -> Any:
        return self._send("GET", path, params=_given(query))

    def post(self, path: str, **body: object) -> Any:
        """What is None is left out of the body."""
        return self._send("POST", path, content=json.dumps(_given(body)))

    def put(self, path: str, **body: object) -> Any:
        return self._send("PUT", path, content=json.dumps(_given(body)))

    def delete(self, path: str) -> Any:
        return self._send("DELETE", path)

    def upload(self, path: str, body: msgspec.Struct) -> Any:
        packed = gzip.compress(msgspec.json.encode(body), compresslevel=3)
        headers = {"Content-Encoding": "gzip"}
        return self._send("POST", path, content=packed, headers=headers, timeout=UPLOAD_TIMEOUT)

    def _send(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = self.client.request(method, path, **options)
        except httpx.InvalidURL as error:
            raise CommandError(f"That id cannot be part of an address: {error}.") from error
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise AwayError(
                f"Cannot reach {self.place}: {cause}. Check STALEWORK_URL, and that it is running."
            ) from error
        return None if response.status_code == httpx.codes.NO_CONTENT else self._read(response)

    def _read(self, response: httpx.Response) -> Any:
        answered = f"{response.status_code} {response.reason_phrase} from {self.place}"
        if response.is_redirect:
            moved = response.headers.get("Location", "").partition("/api/v1/")[0]
            raise CommandError(f"{answered}, to {moved}. Set STALEWORK_URL to the final address.")
        try:
            body = response.json()
        except ValueError:
            raise self._not_the_api(response, answered) from None
        if response.is_success:
            return body
        why = " ".join(_explain(body))
        if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise AwayError(f"{answered}. {why}")
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise TokenRefusedError(f"{self.place} refused STALEWORK_TOKEN. {why}")
        if response.status_code == httpx.codes.CONFLICT:
            raise OvertakenError(why)
        raise CommandError(why)

    def _not_the_api(self, response: httpx.Response, answered: str) -> CommandError:
        """Pages come from a failure, or from a proxy or a network that stands in the way."""
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            return CommandError(f"{answered}. Raise the body limit of the proxy in front of it.")
        if response.is_server_error:
            return AwayError(f"{answered}. Its log has the cause.")
        return AwayError(
            f"{answered}, which is not Stalework's API. "
            "Check that STALEWORK_URL is the server's STALEWORK_BASE_URL."
        )


def server_url() -> str:
    return os.environ.get("STALEWORK_URL", "").strip()


def connect() -> Connection:
    if server_url():
        return connect_remotely(server_url(), os.environ.get("STALEWORK_TOKEN", "").strip())
    return _connect_locally()


def route(project: str, *steps: object) -> str:
    """The address of something in a project. Dots are escaped, or `..` would be a step back."""
    escaped = (quote(str(step), safe="", errors="replace") for step in (project, *steps))
    return f"projects/{'/'.join(escaped).replace('.', '%2E')}/"


def connect_remotely(url: str, token: str) -> Connection:
    try:
        base = httpx.URL(url.rstrip("/").removesuffix("/api/v1") + "/api/v1/")
    except (httpx.InvalidURL, UnicodeError):
        base = httpx.URL()
    is_plain = base.host and (base.port or 0) <= HIGHEST_PORT and not (base.userinfo or base.query)
    if base.scheme not in ("http", "https") or not is_plain:
        raise CommandError("STALEWORK_URL must be an address such as https://stalework.example.")
    if not (token and token.isascii() and token.isprintable()):
        raise CommandError(
            "STALEWORK_URL is set, so STALEWORK_TOKEN has to hold a token. "
            "Make one on the project's page, or with `stalework token add` on the server."
        )
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        return Connection(httpx.Client(base_url=base, headers=headers, timeout=TIMEOUT))
    except (OSError, ValueError, ImportError) as error:
        raise CommandError(f"Cannot use this shell's proxy or certificates: {error}") from error


def _connect_locally() -> Connection:
    open_database()
    from django.core.handlers.wsgi import WSGIHandler

    handler, caller = WSGIHandler(), local_caller()

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        # httpx leaves the path as text, where WSGI wants its bytes read as Latin-1.
        path = environ["PATH_INFO"].encode().decode("latin-1")
        return handler(environ | {"PATH_INFO": path, LOCAL_CALLER: caller}, start_response)

    client = httpx.Client(
        transport=httpx.WSGITransport(application),
        # HTTPS, so that a site that insists on it does not redirect. No socket is opened.
        base_url="https://localhost/api/v1/",
        headers={"Content-Type": "application/json"},
        trust_env=False,
    )
    return Connection(client, is_local=True)


def _given(values: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _explain(detail: object, place: str = "") -> Iterator[str]:
    """The sentences of an error's body, each after the field that it is about."""
    if isinstance(detail, dict):
        for name, each in detail.items():
            general = name in ("detail", "non_field_errors")
            yield from _explain(each, place if general else f"{place}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for index, each in enumerate(detail):
            yield from _explain(each, place if isinstance(each, str) else f"{place}.{index}")
    else:
        yield f"{place}: {detail}" if place else str(detail)
