"""How soon people hear, through a real `serve` that watches 100 checkouts and mails on loopback."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil
from aiosmtpd.controller import Controller

from benchmarks import load
from benchmarks.company.lab import CHECKOUT, Installation, Lab, Row

PROJECTS, BEADS = 100, 200
TARGET_SECONDS = 10
PAGE_POLL_SECONDS = 3
"""An open page asks this often, so it is added to the time until the server shows something."""
PATIENCE_SECONDS = 150
LEAD_SECONDS = 8
BUSY_ESCALATIONS = 15
TIMED, EDITED, TRACKED, HEALTHY, BUSY = (f"p{number}" for number in range(5))
HANGING = ("p5", "p6", "p7")
_INBOX_ROW = re.compile('<tr id="row-.*?</tr>', re.DOTALL)
_BD = """#!/bin/sh
case "$*" in *export*) echo >> "$BEADS_DIR/exports"
    [ -e "$BEADS_DIR/hang" ] && touch "$BEADS_DIR/hanging" && exec sleep 600
esac
exec {python} -IS {stand_in} "$@"
"""


class Mailbox:
    def __init__(self) -> None:
        self.mails: list[tuple[float, bytes]] = []

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        self.mails.append((time.time(), envelope.content.replace(b"=\r\n", b"")))
        return "250 OK"

    def arrival(self, word: str) -> float:
        return _until(lambda: next((at for at, mail in self.mails if word.encode() in mail), 0))


@dataclass
class Company:
    installation: Installation
    port: int
    mailbox: Mailbox
    keys: dict[str, Any]

    def shown(self, project: str, word: str) -> float:
        """When an open inbox has it as an escalation, at the latest."""

        def look() -> float:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
            connection.request("GET", "/", headers={"Cookie": self.keys["cookies"][project]})
            rows = _INBOX_ROW.findall(connection.getresponse().read().decode())
            return any(word in row for row in rows) and time.time()

        return _until(look) + PAGE_POLL_SECONDS

    def ask_a_person(self, project: str, agent: str) -> float:
        began, headers = time.time(), {"Authorization": f"Bearer {self.keys['tokens'][project]}"}
        body = {"agent": agent, "state": "waiting", "note": "May I migrate?"}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        if not load.ask(connection, f"/api/v1/projects/{project}/heartbeats/", headers, body):
            raise RuntimeError("The heartbeat was refused.")
        return began

    def add_bead(self, project: str, key: str, escalates_in: float) -> float:
        at = datetime.now(UTC) + timedelta(seconds=escalates_in)
        with (self.beads(project) / "issues.jsonl").open("a") as export:
            export.write(_line(key, "in_progress", at - timedelta(hours=1)))
        return at.timestamp()

    def beads(self, project: str) -> Path:
        return self.installation.folder / project / ".beads"

    def patrol(self, *projects: str) -> None:
        self.installation.call(f"{__name__}:await_patrols", slugs=projects)


def measure(lab: Lab) -> Iterator[Row]:
    installation, mailbox, port = lab.install(), Mailbox(), load.free_port()
    smtp = Controller(mailbox, hostname="127.0.0.1", port=load.free_port())
    (bd := installation.folder / "bd").write_text(
        _BD.format(python=sys.executable, stand_in=CHECKOUT / "tests/support/newer_bd.py")
    )
    bd.chmod(0o755)
    installation.environment |= {
        "PATH": f"{installation.folder}{os.pathsep}{os.environ['PATH']}",
        "STALEWORK_EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}",
        "STALEWORK_EMAIL_INTERVAL": "0",  # Gathering would hide how soon each alert is ready.
    }
    company = Company(installation, port, mailbox, installation.call(f"{__name__}:seed"))
    smtp.start()
    try:
        with installation.serving(port) as supervisor:
            company.patrol(TIMED)
            yield _threshold(company)
            yield from _changes(company)
            yield _memory(supervisor)
            yield _busy(company)
            yield from _hanging(company)
    finally:
        smtp.stop()


def _threshold(company: Company) -> Row:
    passes_at = company.add_bead(TIMED, "timed-1", LEAD_SECONDS)
    time.sleep(LEAD_SECONDS)
    page = company.shown(TIMED, "timed-1") - passes_at
    mail = company.mailbox.arrival("timed-1") - passes_at
    figure, met = f"{page:.1f} s; {mail:.1f} s", mail > 0 and max(page, mail) <= TARGET_SECONDS
    return Row("A threshold passes, until the page; the mail", figure, "", "10 s", met)


def _changes(company: Company) -> Iterator[Row]:
    began = company.add_bead(EDITED, "edited-1", 0)
    yield _timely(
        "A watched file changes, until the page", company.shown(EDITED, "edited-1") - began
    )

    exports = company.beads(TRACKED) / "exports"
    before = exports.stat().st_size
    company.patrol(TRACKED, TRACKED)
    needless = exports.stat().st_size - before
    yield Row("`bd export` in two patrols with no change", str(needless), "", "0", not needless)
    _stall_in_bd(company.beads(TRACKED).parent, "tracked-1", company.installation.environment)
    began = time.time()
    seconds = company.shown(TRACKED, "tracked-1") - began
    yield _timely("A `bd` database changes, until the page", seconds)


def _memory(supervisor: psutil.Process) -> Row:
    time.sleep(2)
    family = [supervisor, *supervisor.children(recursive=True)]
    megabytes = sum(each.memory_full_info().pss for each in family) / 2**20
    work = f"`serve` at rest, watching {PROJECTS} checkouts"
    return Row(work, f"{megabytes:.0f} MB", "", "350 MB", megabytes <= 350)


def _busy(company: Company) -> Row:
    asked = {}
    for number in range(BUSY_ESCALATIONS):
        asked[f"busy-{number:02}"] = began = company.ask_a_person(BUSY, f"busy-{number:02}")
        time.sleep(max(0, began + 2 - time.time()))
    delays = [company.mailbox.arrival(agent) - began for agent, began in asked.items()]
    first, last = max(delays[:5]), max(delays[-5:])
    work = "An escalation every 2 s: the longest delay of the last five mails"
    baseline = f"{first:.1f} s, of the first five"
    return Row(work, f"{last:.1f} s", baseline, "No longer, within a 2 s tick", last <= first + 2)


def _hanging(company: Company) -> Iterator[Row]:
    def mailed(project: str, agent: str) -> float:
        began = company.ask_a_person(project, agent)
        return company.mailbox.arrival(agent) - began

    usual = mailed(HEALTHY, "asker-1")
    for project in HANGING:
        (company.beads(project) / "hang").touch()
        _stall_in_bd(company.beads(project).parent, "hung-1", company.installation.environment)
    _until(lambda: all((company.beads(each) / "hanging").exists() for each in HANGING))
    seconds, work = mailed(HEALTHY, "asker-2"), "Three projects whose `bd` hangs"
    baseline, target = f"{usual:.1f} s with none", "No longer, within a 2 s tick"
    yield Row(f"{work}: another's mail", f"{seconds:.1f} s", baseline, target, seconds <= usual + 2)
    yield _timely(f"{work}: their own mail", mailed(HANGING[0], "asker-3"))
    began = company.add_bead(EDITED, "edited-2", 0)
    yield _timely(
        f"{work}: another's file, until the page", company.shown(EDITED, "edited-2") - began
    )


def _timely(work: str, seconds: float) -> Row:
    return Row(work, f"{seconds:.1f} s", "", f"{TARGET_SECONDS} s", seconds <= TARGET_SECONDS)


def _until(find: Callable[[], float]) -> float:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came within {PATIENCE_SECONDS} s.")
        time.sleep(0.2)
    return found


def _line(key: str, status: str, at: datetime) -> str:
    times = {"created_at": at.isoformat(), "updated_at": at.isoformat()}
    return json.dumps({"id": key, "title": key, "status": status, "assignee": "Ash"} | times) + "\n"


def _stall_in_bd(root: Path, key: str, environment: dict[str, str]) -> None:
    environment = environment | {"NEWER_BD_LAG": "7200"}
    for command in (f"create --id {key} --title {key}", f"update --claim {key}"):
        _bd(root, f"--actor Ash {command}", environment)


def _bd(root: Path, command: str, environment: dict[str, str]) -> None:
    subprocess.run(
        ["bd", *command.split()], cwd=root, env=environment, check=True, capture_output=True
    )


def seed() -> dict[str, dict[str, str]]:
    """Each project that is tried has a person, a session and a token of its own."""
    from django.conf import settings
    from django.test import Client

    from stalework.models import User
    from stalework.services.people.tokens import create_token
    from stalework.services.projects.settings import register

    now, cookies, tokens = datetime.now(UTC), {}, {}
    export = "".join(_line(f"done-{number}", "closed", now) for number in range(BEADS))
    for slug in (f"p{number}" for number in range(PROJECTS)):
        (root := Path.cwd() / slug).mkdir()
        if slug in (TRACKED, *HANGING):
            for command in ("init --prefix p", "create --id p-1 --title First"):
                _bd(root, command, dict(os.environ))
        else:
            (root / ".beads").mkdir()
            (root / ".beads/issues.jsonl").write_text(export)
        project = register(root, slug=slug, write=False, now=now)
        if slug in (TIMED, EDITED, TRACKED, HEALTHY, BUSY, *HANGING):
            user = User.objects.create_user(email=f"{slug}@example.com")
            project.memberships.create(user=user, role="admin")
            (client := Client()).force_login(user, settings.AUTHENTICATION_BACKENDS[-1])
            name = settings.SESSION_COOKIE_NAME
            cookies[slug] = f"{name}={client.cookies[name].value}"
            tokens[slug] = create_token(project, name="bench", role="agent", by="bench", now=now)[1]
    return {"cookies": cookies, "tokens": tokens}


def await_patrols(slugs: list[str]) -> None:
    """Have the workers patrol these, one after the other, and all that is due before them."""
    from stalework.models import Project

    def is_at_rest() -> bool:
        soon = datetime.now(UTC) + timedelta(minutes=2)
        return not Project.objects.filter(next_patrol_at__lt=soon).exists()

    for slug in slugs:
        Project.objects.filter(slug=slug).update(next_patrol_at=datetime.now(UTC))
        _until(is_at_rest)
