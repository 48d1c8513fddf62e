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
    from apprise import Apprise, NotifyBase

LABEL = "Chat (Apprise)"
SIGNED = False

LONGEST_MESSAGE = 1800
MOST_LINES = 30
"""Where a service would take more, the rest is still better read in the inbox."""
_AROUND_TITLE = 16
"""For the markup with which Apprise joins a title to a body."""

# Services differ in what they escape, so mentions, links and tags get look-alike characters.
_LOOK_ALIKES = str.maketrans("@<>[]", "\uff20\u2039\u203a\uff3b\uff3d")


def check(address: str) -> None:
    _client(address)


def send(channel: Channel, digest: Digest) -> None:
    try:
        client = _client(channel.address)
    except ValueError as error:
        raise SendError(str(error)) from error
    title, body = _fitted(digest, client[0])
    result = client.notify(title=title, body=body, body_format="text")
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


def _fitted(digest: Digest, service: "NotifyBase") -> tuple[str, str]:
    """The title and the fullest body that the service takes. The link gives way last."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    room = min(service.body_maxlen, LONGEST_MESSAGE) - _AROUND_TITLE
    plain = NotifyFormat.TEXT
    markup = service.resolve_format(plain)

    def fits(title: str, body: str) -> bool:
        """Many services count the title too, and all count what escaping for them adds."""
        text = f"{title}\n{body}"
        return len(convert_between(plain, markup, text)) <= room  # type: ignore[no-untyped-call]

    lines = [line for section in digest.sections for line in _lines(section)]

    def body_of(count: int) -> str:
        more = "More in the inbox" if count < len(lines) or digest.unmentioned else "Inbox"
        return "\n".join([*lines[:count], f"{more}: {digest.inbox_url}"])

    title = one_line(_inert(digest.subject), service.title_maxlen or room)
    for count in range(min(len(lines), MOST_LINES), -1, -1):
        if fits(title, body_of(count)):
            return title, body_of(count)
    titles = [one_line(title, length) for length in range(len(title), 0, -1)]
    shorter = [*((each, digest.inbox_url) for each in titles), *(("", each) for each in titles)]
    return next((each for each in shorter if fits(*each)), shorter[-1])


def _lines(section: Section) -> Iterator[str]:
    for bundle in section.bundles.values():
        yield _line(bundle.title, bundle.reason, bundle.url)
    for item in section.singles:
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
