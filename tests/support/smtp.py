"""A real SMTP server on loopback. Import the fixture: `from tests.support.smtp import smtp`."""

import asyncio
import email
import email.policy
import socket
import threading

import pytest
from aiosmtpd.controller import Controller


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class MailServer:
    """Keeps what it receives in `messages`. It can be stopped, and started on the same port."""

    def __init__(self):
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.messages = []
        self.replies = {}
        """What to answer a recipient with, in place of 250."""
        self.sender_reply = None
        """What to answer MAIL with, in place of 250."""
        self.data_replies = []
        """What to answer the next messages with, in place of taking them."""
        self.held = set()
        """Recipients whose messages are neither taken nor refused while they are in here."""
        self.holding = threading.Event()
        self._arrival = threading.Condition()
        self._controller = None

    def start(self, **options):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="localhost", **options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def to(self, address):
        return [message for message in self.messages if message["To"] == address]

    def wait_for(self, count=1, timeout=60):
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.messages) >= count, timeout)
        assert arrived, f"{len(self.messages)} of {count} messages arrived"
        return self.messages

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.sender_reply:
            return self.sender_reply
        envelope.mail_from = address
        envelope.mail_options.extend(options)
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.replies:
            return self.replies[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.data_replies:
            return self.data_replies.pop(0)
        while self.held.intersection(envelope.rcpt_tos):
            self.holding.set()
            await asyncio.sleep(0.02)
        with self._arrival:
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.messages.append(message)
            self._arrival.notify_all()
        return "250 OK"


def body(message, subtype="plain"):
    return message.get_body([subtype]).get_content().replace("\r\n", "\n")


@pytest.fixture
def smtp(settings):
    """A running server that this process sends to. Give `smtp.url` to other processes."""
    server = MailServer()
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    yield server
    server.stop()
