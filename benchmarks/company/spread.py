"""Two sites and two workers on PostgreSQL with Redis, under load, while each in turn is killed.

Just before each kill, one run asks a question, one is sent a reply and one dies. The survivors
have to mail the question and deliver the reply. Two more runs on each machine sit in one long call,
so that their beads are stale, and only their being alive keeps those from being taken.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from benchmarks.company import events
from benchmarks.company.fleet import Balancer, Fleet, Machine, reporting
from benchmarks.company.lab import Lab, Row
from stalework.connect import wire
from tests.support.processes import Installation, Server, free_port, wait_until
from tests.support.servers import Redis, running
from tests.support.smtp import MailServer, body

SETTINGS = {"patrol.interval": "10s", "agents.waiting_threshold": "1s"}
VICTIMS = ("worker-a", "worker-b", "site-a", "site-b")
PROJECTS = 2 * len(VICTIMS)
"""A question and a death each have a lead of their own, whose first mail is not gathered."""
STEPS_KEPT = 200


def measure(lab: Lab) -> Iterator[Row]:
    if not lab.postgres:
        return
    with running(Redis(lab.folder)) as redis:
        drill = Drill(lab.folder, lab.postgres.new_database(), redis.url())
        losses = drill.run(events.PROJECTS, events.MACHINES, events.RUNS)
    yield Row(
        "Two sites and two workers, each killed in turn",
        f"{'; '.join(losses) or 'Nothing lost or taken'}, at {drill.rate:,.0f} events a second; "
        f"the slowest mail came {max(drill.delays):.0f} s after its kill",
        "",
        "Nothing lost or taken",
        not losses,
    )


class Drill:
    def __init__(self, folder: Path, database: str, redis: str) -> None:
        self.smtp, self.installation = MailServer(), Installation(folder / "drill")
        self.ports = {"site-a": free_port(), "site-b": free_port()}
        self.installation.env |= {
            "STALEWORK_DATABASE_URL": database,
            "STALEWORK_REDIS_URL": redis,
            "STALEWORK_EMAIL_URL": self.smtp.url,
            "STALEWORK_SECRET_KEY": "the same on every machine",
            "PYTHONPATH": Path(__file__).parents[2],
        }
        self.processes: dict[str, Any] = {}
        self.replied: list[str] = []
        self.dead: list[str] = []
        self.delays: list[float] = []
        self.rate = 0.0

    def run(self, projects: int, machines: int, runs: int) -> list[str]:
        """What was lost or taken. What never arrives fails a wait, which names it."""
        with ExitStack() as stack:
            self.smtp.start()
            stack.callback(self.smtp.stop)
            stack.callback(self._stop)
            code = "import json; from benchmarks.company.fleet import seed; "
            code += f"print(json.dumps(seed({projects}, {machines}, {runs}, 2, {SETTINGS})))"
            output = self.installation.run("manage", "shell", "-c", code).stdout
            self.seeded = json.loads(output.splitlines()[-1])
            self._start(*VICTIMS)
            ports = list(self.ports.values())
            self.reviewer = stack.enter_context(httpx.Client(transport=Balancer(ports), timeout=60))
            fleet = stack.enter_context(reporting(self.installation.folder, self.seeded, ports))
            self._kill_each(fleet)
            for bead in self.dead:
                wait_until(partial(self._is_recovered, bead), f"word of {bead}")
            wait_until(fleet.has_told_all, "the last events")
            return self._losses(fleet)

    def _kill_each(self, fleet: Fleet) -> None:
        firsts = [fleet[f"p{number}-m0"] for number in range(PROJECTS)]
        silent = {(run,) for machine in fleet.values() for run in machine.silent}
        stale = "SELECT key FROM stalework_bead WHERE level = 'stale'"
        wait_until(fleet.has_told_all, "the claims")
        wait_until(lambda: silent == {*self.installation.sql(stale)}, "the stale beads")
        fleet.set_busy(True)
        began, taken = time.monotonic(), fleet.events()
        for victim, asking, dying in zip(VICTIMS, firsts[::2], firsts[1::2], strict=True):
            asker, question = _busy(asking), f"Shall I go on without {victim}?"
            asking.halt(asker, "waiting", wire.AskedQuestion, text=question)
            self.dead.append(dying.silent[0])
            dying.halt(self.dead[-1], "dead", wire.Died)
            self._reply(_busy(asking))
            # The kill falls between the storing of the question and its mail.
            stored = f"SELECT 1 FROM stalework_run WHERE question = '{question}'"
            wait_until(partial(self.installation.sql, stored), question)
            self.processes[victim].kill()
            killed_at = time.monotonic()
            wait_until(partial(self._was_mailed, question), f"the mail without {victim}")
            self.delays.append(time.monotonic() - killed_at)
            wait_until(partial(_has_mail, asking), f"the reply without {victim}")
            if victim != VICTIMS[-1]:
                self._start(victim)
        fleet.set_busy(False)
        self.rate = (fleet.events() - taken) / (time.monotonic() - began)

    def _start(self, *names: str) -> None:
        waits: list[Callable[[], object]] = []
        for name in names:
            start = partial(
                self.installation.start, env={"STALEWORK_HOME": self.installation.folder / name}
            )
            if port := self.ports.get(name):
                started = start("serve", "--no-worker", "--port", port, kind=Server)
                waits.append(started.wait_until_ready)
            else:
                started = start("worker")
                waits.append(partial(started.wait_for_output, "workers are running"))
            self.processes[name] = started
        for wait in waits:
            wait()

    def _stop(self) -> None:
        with ExitStack() as ending:
            for process in self.processes.values():
                ending.callback(process.kill)

    def _reply(self, run: str) -> None:
        project = run.partition("-")[0]
        self.reviewer.post(
            f"http://127.0.0.1/api/v1/projects/{project}/runs/{run}/decisions/",
            json={"action": "reply", "text": "Keep the old route."},
            headers={"Authorization": f"Bearer {self.seeded['reviewers'][project]}"},
        ).raise_for_status()
        self.replied.append(run)

    def _was_mailed(self, text: str) -> bool:
        return any(text in body(mail) for mail in self.smtp.messages)

    def _is_recovered(self, bead: str) -> bool:
        released = f"SELECT 1 FROM stalework_bead WHERE key = '{bead}' AND status = 'open'"
        return self._was_mailed(bead) and bool(self.installation.sql(released))

    def _losses(self, fleet: Fleet) -> list[str]:
        states = {run: state for each in fleet.values() for run, state in each.states.items()}
        steps = {run: count for each in fleet.values() for run, count in each.steps.items()}
        runs = "stalework_run r"
        expected: dict[str, tuple[Any, str]] = {
            "runs' states": (states.items(), f"SELECT key, state FROM {runs}"),
            "timelines": (
                [(run, min(count, STEPS_KEPT)) for run, count in steps.items()],
                f"SELECT key, count(*) FROM stalework_step JOIN {runs} ON run_id = r.id GROUP BY 1",
            ),
            "holders": (
                [(run, run, run) for run in states if run not in self.dead],
                f"SELECT b.key, assignee, r.key FROM stalework_bead b JOIN {runs} ON run_id = r.id",
            ),
            "reassignments": (
                [(bead,) for bead in self.dead],
                "SELECT key FROM stalework_change JOIN stalework_bead b ON bead_id = b.id",
            ),
            "replies": (
                [(run, "delivered") for run in self.replied],
                f"""SELECT key, m.state FROM stalework_message m JOIN {runs} ON run_id = r.id
                    WHERE kind = 'reply'""",
            ),
            "failed tasks": ([], "SELECT result FROM django_q_task WHERE NOT success"),
        }
        return [
            f"{name} differ: {sorted({*rows} ^ {*found})[:4]}"
            for name, (rows, query) in expected.items()
            if sorted(rows) != (found := sorted(self.installation.sql(query)))
        ]


def _busy(machine: Machine) -> str:
    return next(iter(machine.scripts))


def _has_mail(machine: Machine) -> bool:
    with machine.lock:
        return any("Keep the old route." in each.text for each in machine.mail.values())
