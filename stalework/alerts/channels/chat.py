"""Slack, Teams and the other services that Apprise speaks to."""

import logging
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from stalework.alerts.channels.transport import SendError
from stalework.alerts.digest import Digest, Section
from stalework.alerts.text import one_line
from stalework.models import Channel

if TYPE_CHECKING:
    from apprise import Apprise

LABEL = "Chat (Apprise)"
SIGNED = False

LONGEST_BODY = 1600
"""Discord, the strictest of the common services, takes 2,000 characters with the title."""

# Services differ in what they escape, so mentions, links and tags get look-alike characters.
_LOOK_ALIKES = str.maketrans("@<>[]", "\uff20\u2039\u203a\uff3b\uff3d")


def check(address: str) -> None:
    _client(address)


def send(channel: Channel, digest: Digest) -> None:
    try:
        client = _client(channel.address)
    except ValueError as error:
        raise SendError(str(error)) from error
    result = client.notify(title=_inert(digest.subject), body=_body(digest), body_format="text")
    if not result:
        # Apprise's own words may quote the address, so only the status is taken from them.
        status = re.search(r"error=([0-9]{3})\b", " ".join(map(str, result.logs())))
        cause = f"answered {status[1]}" if status else "could not be reached, or refused it"
        raise SendError(f"The chat service {cause}. Check the channel's address.")


def _client(address: str) -> "Apprise":
    try:
        import apprise
    except ImportError as error:
        raise ValueError("Chat channels need Apprise. Install stalework[chat].") from error
    logging.getLogger("apprise").propagate = False
    client = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Stalework", http_redirects=False))
    if not client.add(address) or len(client) != 1:
        raise ValueError("Apprise cannot use this address. Give one, such as slack://A/B/C.")
    return client


def _body(digest: Digest) -> str:
    lines = [line for section in digest.sections for line in _lines(section)]
    shown: list[str] = []
    for line in lines:
        if sum(map(len, shown)) + len(line) > LONGEST_BODY:
            break
        shown.append(line)
    more = "More in the inbox" if len(shown) < len(lines) or digest.left_out else "Inbox"
    return "\n".join([*shown, f"{more}: {digest.inbox_url}"])


def _lines(section: Section) -> Iterator[str]:
    for item in section.items:
        if item.kind != "bead":
            yield _line(f"{item.subject}: {item.title}", item.reason, item.url)
    for holding in section.holdings:
        first = holding.beads[0]
        title = holding.title if holding.beads[1:] else f"{first.subject}: {first.title}"
        yield _line(title, first.reason, first.url)


def _line(title: str, reason: str, url: str) -> str:
    return f"• {_inert(title)} ({_inert(reason)}) {url}"


def _inert(text: str) -> str:
    return one_line(text, 160).translate(_LOOK_ALIKES)
