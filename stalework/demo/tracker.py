"""Keeps beads as `bd` would export them."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from stalework.repository.times import format_time

Record = dict[str, Any]


class Tracker:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._changed: dict[str, Record] = {}

    def create(
        self, key: str, title: str, at: datetime, *, waits_for: Sequence[str] = (), **fields: Any
    ) -> None:
        self._records[key] = {
            "id": key,
            "title": title,
            "status": "open",
            "priority": 2,
            "issue_type": "task",
            "created_at": format_time(at),
            "dependencies": [
                {"issue_id": key, "depends_on_id": other, "type": "blocks"} for other in waits_for
            ],
        }
        self.update(key, at, **fields)

    def start(self, key: str, title: str, at: datetime, assignee: str, **fields: Any) -> None:
        started = {"status": "in_progress", "started_at": format_time(at), "assignee": assignee}
        self.create(key, title, at, **started, **fields)

    def close(self, key: str, at: datetime) -> None:
        self.update(key, at, status="closed", closed_at=format_time(at))

    def update(self, key: str, at: datetime, **fields: Any) -> None:
        self._records[key] |= {"updated_at": format_time(at), **fields}
        self._changed[key] = self._records[key]

    def take_changed(self) -> list[Record]:
        changed, self._changed = self._changed, {}
        return list(changed.values())

    def export(self, root: Path) -> bool:
        """Write the export if any bead has changed, and say whether one has."""
        if not self.take_changed():
            return False
        lines = "".join(f"{json.dumps(record)}\n" for record in self._records.values())
        write(root / ".beads" / "issues.jsonl", lines)
        return True


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
