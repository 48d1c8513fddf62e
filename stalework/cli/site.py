"""The web server, and the address that it listens on."""

import errno
import http.client
import ipaddress
import socket
from contextlib import closing
from dataclasses import dataclass

from stalework.cli.output import CommandError

THREADS = 8


@dataclass(frozen=True)
class Address:
    host: str
    ip: str
    port: int

    @property
    def is_every_interface(self) -> bool:
        return ipaddress.ip_address(self.ip).is_unspecified

    @property
    def url(self) -> str:
        host = self._reachable_ip if self.is_every_interface else self.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def _reachable_ip(self) -> str:
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.ip, self.ip)

    def answers(self) -> bool:
        """Whether the site gives any answer. The health check fails until the first patrol."""
        try:
            with closing(http.client.HTTPConnection(self._reachable_ip, self.port, 2)) as site:
                site.request("GET", "/static/stalework.css", headers={"Host": "localhost"})
                site.getresponse().read()
        except (OSError, http.client.HTTPException):
            return False
        return True


def free_address(host: str, port: int) -> Address:
    """Try the address first, since granian would share a port with another granian in silence."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, place = min(found, key=lambda each: each[0] != socket.AF_INET)
        with socket.create_server(place, family=family) as trial:
            return Address(host, *trial.getsockname()[:2])
    except (socket.gaierror, UnicodeError) as error:
        raise CommandError(f'--host: "{host}" is not an address or a known name.') from error
    except OSError as error:
        cause = {
            errno.EADDRINUSE: "the port is in use. Stop what uses it, or give another --port",
            errno.EACCES: "this user may not use that port. Give a --port above 1023",
            errno.EADDRNOTAVAIL: "this machine does not have that address. Give another --host",
        }.get(error.errno or 0, error.strerror)
        raise CommandError(f"Cannot listen on {host}:{port}: {cause}.") from error


def run_site(address: Address, processes: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    Granian(
        "dashboard.wsgi:application",
        address=address.ip,
        port=address.port,
        interface=Interfaces.WSGI,
        workers=processes,
        blocking_threads=THREADS,
        websockets=False,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
    ).serve()
