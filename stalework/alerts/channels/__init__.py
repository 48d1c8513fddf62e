"""The ways out. People get email; a project's channels are of the kinds registered here."""

from stalework.alerts.channels import chat, mail, webhook
from stalework.alerts.channels.transport import Destination, Transport
from stalework.alerts.digest import Digest
from stalework.models import User

TRANSPORTS: dict[str, Transport] = {"webhook": webhook, "chat": chat}


def send(destination: Destination, digest: Digest) -> None:
    if isinstance(destination, User):
        mail.send(destination, digest)
    else:
        TRANSPORTS[destination.kind].send(destination, digest)
