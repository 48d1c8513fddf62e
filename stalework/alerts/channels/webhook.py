"""JSON over HTTP, signed as Standard Webhooks describes."""

import base64
import hmac
import json
import secrets
from typing import Any

import httpx

from stalework.alerts.channels.transport import TIMEOUT_SECONDS, SendError
from stalework.alerts.digest import Digest
from stalework.models import Channel

LABEL = "Webhook"
SIGNED = True

_SECRET_PREFIX = "whsec_"
_FIELDS = (
    "alert",
    "event",
    "kind",
    "id",
    "subject",
    "title",
    "reason",
    "severity",
    "holder",
    "url",
)
_FINAL_ANSWERS = {400, 410, 413, 422}
"""The same request would never be taken. A 401 or a 404 may be a receiver being deployed."""


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def check(address: str) -> None:
    expected = "A webhook's address starts with https:// or http://, and names a host."
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL as error:
        raise ValueError(expected) from error
    if url.scheme not in ("http", "https") or not url.host or " " in address:
        raise ValueError(expected)


def send(channel: Channel, digest: Digest) -> None:
    body = json.dumps(_payload(digest)).encode()
    headers = {"Content-Type": "application/json", **_signature(channel.secret, digest, body)}
    try:
        # Streamed, so that the answer's body is never read, however large it is.
        with httpx.stream(
            "POST", channel.address, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as response:
            status = response.status_code
    except httpx.TimeoutException as error:
        raise SendError(f"The webhook did not answer within {TIMEOUT_SECONDS} seconds.") from error
    except httpx.HTTPError as error:
        raise SendError(f"Cannot reach the webhook ({type(error).__name__}).") from error
    if not response.is_success:
        advice = " Redirects are not followed; use the final address." * response.is_redirect
        answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
        raise SendError(
            f"The webhook answered {answer}.{advice}", for_good=status in _FINAL_ANSWERS
        )


def _payload(digest: Digest) -> dict[str, Any]:
    items = [item for section in digest.sections for item in section.items]
    return {
        "type": "alerts" if items else "test",
        "timestamp": digest.at.isoformat(),
        "project": digest.project,
        "summary": digest.headline,
        "items": [{name: getattr(item, name) for name in _FIELDS} for item in items],
        "left_out": digest.left_out,
    }


def _signature(secret: str, digest: Digest, body: bytes) -> dict[str, str]:
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    timestamp = str(int(digest.at.timestamp()))
    signed = hmac.digest(key, f"{digest.key}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": digest.key,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signed).decode()}",
    }
