"""Machines with busy runs. The watcher's own code paces, numbers and sends their events."""

import itertools
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from stalework.connect import wire
from stalework.connect.machine import Checkout
from stalework.connect.watcher import STEP_SECONDS
from stalework.connect.watcher_checkout import BUSY_SECONDS, Watch
from stalework.connect.watcher_state import Run

BEAT_SECONDS = 0.48
"""Between the events of a run. With its idle time, that makes a little over two a second."""
LONG_CALL = timedelta(minutes=40)
"""A silent run has been in one call for so long, and its bead is stale."""
CALLS_A_TURN = 100
IDLE_BEATS = 5
"""The events' worth of time from the end of a turn to the next prompt."""


def seed(
    projects: int, machines: int, runs: int, silent: int, settings: dict[str, str]
) -> dict[str, Any]:
    """In the installation: projects, each with a lead, and with a bead in progress for each run."""
    from django.test import Client

    from stalework.models import Bead, Project, Role, User
    from stalework.services.people.tokens import create_token
    from stalework.services.runs.machines import enrol_machine

    now, tokens, reviewers = datetime.now(UTC), {}, {}
    for slug in (f"p{number}" for number in range(projects)):
        project = Project.objects.create(slug=slug, name=slug, settings=settings)
        lead = User.objects.create(email=f"{slug}@example.com")
        project.memberships.create(user=lead, role=Role.ADMIN)
        reviewers[slug] = create_token(project, name="lead", role=Role.ADMIN, by=lead, now=now)[1]
        for name in (f"{slug}-m{number}" for number in range(machines)):
            tokens[name] = enrol_machine(project, name=name, folder="/src", by=lead, now=now)[1]
            held = {"status": "in_progress", "updated_at": now - LONG_CALL, "title": "Busy work"}
            Bead.objects.bulk_create(
                Bead(project=project, key=key, assignee=key, **held)
                for key in _names(name, runs + silent)
            )
    client = Client()
    client.force_login(User.objects.create(email="head@example.com", is_superuser=True))
    cookie = "; ".join(f"{name}={each.value}" for name, each in client.cookies.items())
    return {"machines": tokens, "runs": (runs, silent), "reviewers": reviewers, "cookie": cookie}


def _names(machine: str, runs: int) -> list[str]:
    """A run, its agent and its bead share one."""
    return [f"{machine}-r{number}." for number in range(runs)]


class Balancer(httpx.BaseTransport):
    """Takes the sites in turn, and passes over one that refuses the connection."""

    def __init__(self, ports: Sequence[int]) -> None:
        self.ports, self.turns = ports, itertools.count()
        self.transport = httpx.HTTPTransport(verify=False)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        turn = next(self.turns)
        for place in range(turn, turn + len(self.ports)):
            request.url = request.url.copy_with(port=self.ports[place % len(self.ports)])
            with suppress(httpx.ConnectError):
                return self.transport.handle_request(request)
        raise httpx.ConnectError("No site listens")

    def close(self) -> None:
        self.transport.close()


class Machine(Watch):
    """Its runs are scripts, with no hooks or processes."""

    def __init__(
        self, folder: Path, name: str, token: str, runs: Sequence[int], ports: Sequence[int]
    ) -> None:
        project, url = name.partition("-")[0], "http://127.0.0.1"
        checkout = Checkout(id=name, root=name, git_dir="", project=project, url=url, token=token)
        client = httpx.Client(transport=Balancer(ports), trust_env=False)
        super().__init__(folder, checkout, client, time.time())
        self.lock, self.random = threading.RLock(), random.Random(name)
        names = _names(name, sum(runs))
        self.scripts = {run: self._script(run) for run in names[: runs[0]]}
        self.silent = names[runs[0] :]
        self.states, self.steps = dict.fromkeys(names, "working"), dict.fromkeys(names, 0)
        self.mail: dict[int, wire.Mail] = {}
        self.answers: list[float] = []
        """How long each report took."""
        self.taken = self.failures = 0
        self.is_busy = False
        for run in names:
            self.state.runs[run] = Run(
                session=run, program="codex", first_folder="", folder="", last_at=time.time()
            )
            say = partial(self.say, run, ago=LONG_CALL * (run in self.silent))
            say(wire.Located, program="codex", agent=run, folder="/src", can_wake=True)
            say(wire.ToolEnded, tool="Bash", line="bd update --claim", claimed=(run,))
            say(wire.ToolBegan, tool="Bash", line="make all")

    def say(
        self, run: str, kind: type[wire.Event], ago: timedelta = timedelta(0), **facts: Any
    ) -> None:
        with self.lock:
            self.state.send(kind(number=0, run=run, at=datetime.now(UTC) - ago, **facts))
            self.steps[run] += kind not in (wire.Located, wire.ToolBegan, wire.Delivered)

    def halt(self, run: str, state: str, kind: type[wire.Event], **facts: Any) -> None:
        """The run's last event, and the state that this leaves it in."""
        with self.lock:
            self.scripts.pop(run, None)
            self.say(run, kind, **facts)
            self.states[run], self.state.runs[run].has_ended = state, kind is wire.Died

    def work(self, done: threading.Event) -> None:
        """A run that waits for a slow report still has its events, as from its hooks."""
        done.wait(self.random.uniform(0, BUSY_SECONDS))
        due_at = time.time()
        while not done.wait(STEP_SECONDS):
            with self.lock:
                while due_at < time.time():
                    due_at += BEAT_SECONDS
                    for script in self.scripts.values() if self.is_busy else ():
                        next(script)
                self.step(time.time())

    def _script(self, run: str) -> Iterator[None]:
        """A fifth of the calls fail, and a fifth are looks that repeat an earlier result."""
        for number in itertools.count(self.random.randrange(CALLS_A_TURN)):
            line = f"python -m pytest -q tests/shop/test_cart.py -k case_{number}"
            self.say(run, wire.ToolBegan, tool="Bash", line=line)
            yield
            result = number % 20 if number % 5 == 1 else self.random.getrandbits(64)
            failure = f"AssertionError: the total is {result}" if number % 5 == 0 else ""
            outcome: dict[str, Any] = {"failed": bool(failure), "failure": failure}
            outcome |= {"input_hash": f"{number:016x}", "output_hash": f"{result:016x}"}
            self.say(run, wire.ToolEnded, tool="Bash", line=line, **outcome)
            yield
            if number % CALLS_A_TURN == 0:
                self.say(run, wire.TurnEnded, message="The tests of the cart pass now.")
                self.states[run] = "waiting"
                yield from [None] * IDLE_BEATS
                self.say(run, wire.Prompted)
                self.states[run] = "working"
                yield

    def _post(self, report: wire.Report) -> wire.Instructions | None:
        began = time.perf_counter()
        instructions = super()._post(report)
        self.answers.append(time.perf_counter() - began)
        self.failures += instructions is None
        return instructions

    def _follow(self, instructions: wire.Instructions, now: float) -> None:
        self.taken = instructions.taken
        for letter in instructions.mail:
            if letter.id not in self.mail:
                self.mail[letter.id] = letter
                self.say(letter.run, wire.Delivered, message=letter.id)

    def _save(self) -> None:
        """Each real machine has a disk and a processor of its own for this."""


class Fleet(dict[str, Machine]):
    def set_busy(self, is_busy: bool) -> None:
        """They do not all begin at one moment, or they would report in step."""
        for machine in self.values():
            machine.is_busy = is_busy
            time.sleep(is_busy * BUSY_SECONDS / len(self))

    def has_told_all(self) -> bool:
        return all(each.taken == each.state.number for each in self.values())

    def events(self) -> int:
        return sum(each.state.number for each in self.values())


@contextmanager
def reporting(folder: Path, seeded: dict[str, Any], ports: Sequence[int]) -> Iterator[Fleet]:
    """Each run claims its bead, and then works while the fleet is busy."""
    fleet, done = Fleet(), threading.Event()
    for name, token in seeded["machines"].items():
        fleet[name] = Machine(folder, name, token, seeded["runs"], ports)
    threads = [threading.Thread(target=each.work, args=[done]) for each in fleet.values()]
    for thread in threads:
        thread.start()
    try:
        yield fleet
    finally:
        done.set()
        for thread, machine in zip(threads, fleet.values(), strict=True):
            thread.join()
            machine.client.close()
