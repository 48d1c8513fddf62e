"""Decisions on stalled work, and a `bd` whose updates can be made to fail."""

from django.utils import timezone

from stalework.services.agents.mailbox import reply_to_agent
from stalework.services.beads.decisions import reassign
from stalework.services.consultations.asking import request_consultation
from tests.support.bd import as_lines, name_a_database, stand_in_for_bd

TRACKER = """
import json, pathlib
rows = pathlib.Path(".beads/rows.jsonl").read_text()
if "--help" in arguments:
    pass
elif "update" in arguments:
    sys.exit("the database is locked")
elif "export" in arguments:
    print(rows, end="")
elif "show" in arguments or "list" in arguments:
    print(json.dumps([json.loads(row) for row in rows.splitlines()]))
else:
    print("[]")
"""


def locked_tracker(world, monkeypatch, *records):
    stand_in_for_bd(monkeypatch, world.root.parent, TRACKER)
    name_a_database(world.root)
    (world.root / ".beads" / "rows.jsonl").write_bytes(as_lines(*records))
    world.watch(write=True)


def signed(by):
    return {"by": by, "now": timezone.now()}


def give(world, by, key="app-1", to="Blue"):
    [result] = reassign([world.bead(key)], assignee=to, **signed(by))
    return result.change


def reply(world, by, name="Amber"):
    return reply_to_agent(world.project.agents.get(name=name), text="Yes", **signed(by))


def ask(item, by):
    return request_consultation(item, prompt="What now?", **signed(by))


def inbox(world):
    return sorted(world.project.escalations.open().values_list("subject", flat=True))


def count(world):
    world.project.refresh_from_db()
    return world.project.counts["inbox"]
