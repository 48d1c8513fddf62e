"""A git history of bead exports. Times are hours after START."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.git import Repository

START = datetime(2026, 1, 5, tzinfo=UTC)
EXPORT = ".beads/issues.jsonl"


def at(hours):
    return START + timedelta(hours=hours)


def row(id, hours, status="in_progress", **fields):
    return {"id": id, "status": status, "updated_at": at(hours).isoformat(), **fields}


def lines(*rows):
    return "".join(f"{json.dumps(each)}\n" for each in rows)


class History(Repository):
    def save(self, hours, content, path=EXPORT):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)
        self.record(hours)

    def record(self, hours):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-qm", "Sync", at=at(hours).isoformat())


def hasty_history(root):
    """Twelve beads that were each closed after 90 minutes, so 2h is the first quiet threshold."""
    history = History.start(root)
    history.save(0, lines(*(row(f"app-{n}", 0) for n in range(12))))
    history.save(2, lines(*(row(f"app-{n}", 1.5, "closed") for n in range(12))))
    return history
