"""One checkout's round: read the hooks' events, look at the processes, and tell the server."""

import json
import logging
import re
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import httpx
import msgspec

from stalework.connect import spool, wire
from stalework.connect.machine import Checkout
from stalework.connect.watcher_commands import Commands
from stalework.connect.watcher_mail import Post
from stalework.connect.watcher_runs import Runs
from stalework.connect.watcher_state import Record, StateFile
from stalework.connect.watcher_sync import Syncer

POLL_SECONDS = 2
BATCH_SECONDS = 0.5
BUSY_SECONDS = 4
BUSY_EVENTS = 20
RETRY_SECONDS = 3
LINGER_SECONDS = 10
OUTAGE_SECONDS = 24 * 3600
"""How long it stays only to send events. After that they wait on disk for the next watcher."""
STANDBY_SECONDS = 72 * 3600
"""How long it stays after the last run, where a person may still resume or start one."""
TIDY_SECONDS = 3600
MOST_RECORDS = 200
MOST_BYTES = 500_000
TIMEOUT = httpx.Timeout(10, connect=3)
UNREADABLE = (httpx.codes.BAD_REQUEST, httpx.codes.REQUEST_ENTITY_TOO_LARGE)
UNWELCOME = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

logger = logging.getLogger(__name__)


class Watch:
    def __init__(self, folder: Path, checkout: Checkout, client: httpx.Client, now: float) -> None:
        self.files = spool.Spool(str(folder), checkout.id)
        self.files.make()
        self.client = client
        self.file = StateFile(Path(self.files.folder) / "state.json")
        self.state = self.file.load()
        self.runs = Runs(checkout, self.files, self.state)
        self.commands = Commands(self.runs, self._save)
        self.post, self.syncer = Post(), Syncer()
        self.busy_at = now
        self.tried_at = self.tidied_at = 0.0
        self.batch = wire.MOST_EVENTS
        self.trouble = ""
        self.resting: set[str] = set()
        """The runs that were not at work at the last report, for which a tool call is news."""
        self.is_unwelcome = self.syncs = self.has_left = False

    def is_needed(self, now: float) -> bool:
        quiet = now - self.busy_at
        if self.syncer.child or quiet < LINGER_SECONDS or self.files.unread():
            return True
        stands_by = {"resume", "start"} & set(self.runs.checkout.allow) and quiet < STANDBY_SECONDS
        has_news = self.state.outbox and quiet < OUTAGE_SECONDS
        return bool(stands_by or has_news) and not self.is_unwelcome

    def step(self, now: float) -> None:
        if self._take_records(now):
            self.runs.look(now)
        self.commands.look(now)
        self.syncer.look(now)
        if self.runs.followed() or self.commands.launches:
            self.busy_at = now
        if now - self.tidied_at > TIDY_SECONDS:
            self.tidied_at = now
            self.runs.forget_old(now)
        self._save()
        if not self.is_needed(now):
            if not self.has_left:
                self.has_left = True
                self._exchange(now, leaving=True)
            return
        self.has_left = False
        if abs(now - self.tried_at) >= (RETRY_SECONDS if self.trouble else self._pause()):
            self._exchange(now)
        self.state.owes_sync |= self.syncs and self.syncer.has_changed(self.runs.checkout)
        is_due = self.syncer.is_due(now, is_owed=self.state.owes_sync)
        if self.syncs and is_due and not self.trouble:
            self.state.owes_sync = False
            self.syncer.start(self.runs.checkout, now)

    def _pause(self) -> float:
        """What nobody waits for goes in larger reports, which cost the server less."""
        outbox = self.state.outbox
        if len(outbox) >= self.batch or not all(map(_is_routine, outbox)):
            return BATCH_SECONDS
        awaits_answer = any(run.is_waiting for run in self.runs.followed())
        if len(outbox) <= BUSY_EVENTS or awaits_answer:
            return POLL_SECONDS
        # A change of state waits no longer than on a quiet machine, or the page would be late.
        turns = (
            max(0, each.at.timestamp() - self.tried_at) + POLL_SECONDS
            for each in outbox
            if each.run in self.resting or not isinstance(each, wire.ToolBegan | wire.ToolEnded)
        )
        return min([BUSY_SECONDS, *turns])

    def _save(self) -> None:
        self.file.save(self.state)

    def _take_records(self, now: float) -> bool:
        """Whether that was all of them."""
        names = self.files.unread()
        batch = names[:MOST_RECORDS]
        for name in batch:
            if name not in self.state.read:
                self._take(Path(self.files.events) / name, now)
        if batch:
            self.state.read, self.busy_at = batch, now
            self._save()
        for name in batch:
            (Path(self.files.events) / name).unlink(missing_ok=True)
        return batch == names

    def _take(self, path: Path, now: float) -> None:
        try:
            record = msgspec.convert(_storable(json.loads(path.read_bytes())), Record)
            self.runs.take(record, now)
        except Exception:
            # One event that cannot be read must not hold up those behind it.
            logger.exception("Passed over the event %s", path.name)
        else:
            self.state.through = record.at
            self.state.owes_sync |= record.ran_bd

    def _exchange(self, now: float, *, leaving: bool = False) -> None:
        state, checkout, followed = self.state, self.runs.checkout, self.runs.followed()
        events = state.outbox[: self.batch] if state.is_greeted else []
        while len(events) > 1 and len(msgspec.json.encode(events)) > MOST_BYTES:
            events = events[: len(events) // 2]
        report = wire.Report(
            at=datetime.now(UTC),
            events=events,
            has_more=len(events) < len(state.outbox) or len(self.files.unread()) > MOST_RECORDS,
            followed=[run.session for run in followed],
            allow=checkout.allow,
            programs=list(checkout.programs),
            leaving=leaving,
        )
        self.tried_at = now
        self.resting = {run.session for run in followed if run.is_idle or run.is_waiting}
        if not (instructions := self._post(report)):
            return
        if state.is_greeted:
            state.outbox = [each for each in state.outbox if each.number > instructions.taken]
        else:
            state.is_greeted, self.tried_at = True, 0
        if not events and (report.has_more or instructions.taken > state.number):
            state.renumber(instructions.taken)
        self._follow(instructions, now)
        self._save()

    def _follow(self, instructions: wire.Instructions, now: float) -> None:
        state, self.syncs = self.state, instructions.sync
        beads = {
            run.session: held
            for name, held in instructions.beads.items()
            if (run := state.find(name))
        }
        # What the server says of a run's beads holds only for the claims that it has been told.
        through = 0 if state.outbox else state.through
        heard = {"nudge": instructions.nudge, "beads": beads, "through": through}
        spool.write(self.files.heard, heard)
        self.post.sort(self.runs, instructions.mail, now)
        for command in instructions.commands:
            self.busy_at = now
            self.commands.obey(command, now)

    def _post(self, report: wire.Report) -> wire.Instructions | None:
        checkout = self.runs.checkout
        site = checkout.server_url().rstrip("/").removesuffix("/api/v1")
        address = f"{site}/api/v1/projects/{quote(checkout.project, safe='')}/machines/exchange/"
        headers = {"Authorization": f"Bearer {checkout.token}", "Content-Type": "application/json"}
        try:
            content = msgspec.json.encode(report)
            response = self.client.post(address, content=content, headers=headers, timeout=TIMEOUT)
            self.is_unwelcome = response.status_code in UNWELCOME
            if response.status_code in UNREADABLE and report.events:
                self._narrow(report.events, response)
                return None
            response.raise_for_status()
            instructions = msgspec.json.decode(response.content, type=wire.Instructions)
        except (httpx.HTTPError, httpx.InvalidURL, msgspec.DecodeError) as error:
            trouble = str(error).partition("\n")[0] or type(error).__name__
            if trouble != self.trouble:
                logger.warning("No answer for %s from %s: %s", checkout.root, site, trouble)
            self.trouble = trouble
            return None
        self.trouble, self.batch = "", min(2 * self.batch, wire.MOST_EVENTS)
        return instructions

    def _narrow(self, events: list[wire.Event], response: httpx.Response) -> None:
        """Find the one event that the server will not take, and go on without it."""
        self.batch = max(1, len(events) // 2)
        if len(events) > 1:
            return
        # A proxy that refuses everything must not cost any event.
        empty = wire.Report(at=datetime.now(UTC), has_more=True, allow=self.runs.checkout.allow)
        if self._post(empty):
            logger.warning("The server refused event %s: %s", events[0].number, response.text[:300])
            self.state.outbox.remove(events[0])


def _is_routine(event: wire.Event) -> bool:
    if isinstance(event, wire.ToolEnded):
        return not (event.claimed or event.let_go)
    if isinstance(event, wire.TurnEnded):
        return not event.asks
    return isinstance(event, wire.ToolBegan | wire.Prompted)


def _storable(value: object) -> object:
    """Without the characters that JSON can carry but a database cannot."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_storable(key): _storable(each) for key, each in value.items()}
    return [_storable(each) for each in value] if isinstance(value, list) else value
