"""Follows a checkout's runs: what their hooks report, and what becomes of their processes."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from stalework.connect import hook, hook_events, hook_processes, programs, spool, wire
from stalework.connect.machine import Checkout
from stalework.connect.watcher_programs import git, has_unpushed_work
from stalework.connect.watcher_reading import about, read
from stalework.connect.watcher_state import Process, Record, Run, State

GIT_EVERY_SECONDS = 3
SCAN_SECONDS = 2
OUTLIVES_HOOK_SECONDS = 0.3
LAST_WORD_SECONDS = 3
"""A program's last hook can still be running after the program has gone."""
KILL_AFTER_SECONDS = 10
UNSEEN_SECONDS = 3600
"""How long a silent run with no known process is followed."""
REMEMBERED_SECONDS = 30 * 86400
MOST_REMEMBERED = 500


class Runs:
    def __init__(self, checkout: Checkout, files: spool.Spool, state: State) -> None:
        self.checkout, self.files, self.state = checkout, files, state
        self.scanned_at = 0.0

    def followed(self) -> list[Run]:
        return [run for run in self.state.runs.values() if run.is_followed]

    def take(self, record: Record, now: float) -> None:
        at = record.at / 1e9
        if record.moment == "end":
            self._take_end(record, at, now)
            return
        run, is_news = self._run_of(record, at)
        if record.process and not record.process.is_same(run.process):
            run.process, run.stopped_at = record.process, 0
        elif run.process:
            run.process.is_sure = True
        source = record.event.get("source") if record.moment == "start" else None
        begins = record.moment == "start" and source not in ("compact", "clear")
        run.variables, run.last_at, run.missed_at = record.variables, at, 0
        run.has_ended = run.is_lost = False
        if begins or is_news:
            run.located = None
        has_moved = record.folder != run.folder and not hook_events.subagent_of(record.event)
        if has_moved:
            run.folder = record.folder
        if has_moved or not run.located or (record.moment == "turn_end" and run.has_changed):
            self._locate(run, at, now)
        if (begins and not record.replaces) or (is_news and not run.earlier):
            run.is_idle, run.is_waiting = record.moment == "start", False
            self.state.send(wire.Started(**about(run.session, at), resumed=source == "resume"))
        for event in read(record, run):
            self.state.send(event)
        for number in record.delivered:
            self.delivered(run, number, at)
        run.has_changed |= record.moment == "after_tool"

    def adopt(self, run: Run, pid: int, now: float) -> None:
        """It was resumed here, but runs no hook, as before they are trusted. It is still alive."""
        if run.has_ended and (found := hook_processes.look_up(pid)):
            words = list(programs.driving(run.program).headless_words)
            run.process = Process(
                pid=pid,
                started=found[1],
                namespace=hook_processes.namespace(),
                is_sure=True,
                words=words,
            )
            run.has_ended, run.is_idle, run.missed_at, run.stopped_at = False, True, 0, 0
            self._locate(run, now, now)
            self.state.send(wire.Started(**about(run.session, now), resumed=True))

    def delivered(self, run: Run, number: int, at: float) -> None:
        if number not in run.delivered:
            run.delivered = [*run.delivered[-100:], number]
            self.state.send(wire.Delivered(**about(run.session, at), message=number))

    def look(self, now: float) -> None:
        """To be called when every record has been taken, so that no last word is missed."""
        if scans := abs(now - self.scanned_at) > SCAN_SECONDS:
            self.scanned_at = now
        for run in self.followed():
            self._look_at_requests(run, now)
            if scans:
                self._look_for_approval(run, now)
            self._look_at_process(run, now)
            if run.is_followed and run.has_changed and now - run.located_at > GIT_EVERY_SECONDS:
                self._locate(run, now, now)

    def forget_old(self, now: float) -> None:
        over = [run for run in self.state.runs.values() if not run.is_followed]
        for place, run in enumerate(sorted(over, key=lambda run: -run.last_at)):
            if place >= MOST_REMEMBERED or now - run.last_at > REMEMBERED_SECONDS:
                del self.state.runs[run.session]
        known = {name for run in self.state.runs.values() for name in (run.session, *run.earlier)}
        for path in Path(self.files.runs).iterdir():
            if path.name not in known and now - path.lstat().st_mtime > REMEMBERED_SECONDS:
                if path.is_symlink() or path.is_file():
                    path.unlink()
                else:
                    shutil.rmtree(path)

    def _run_of(self, record: Record, at: float) -> tuple[Run, bool]:
        """The run, and whether the server has yet to hear that this session is live."""
        runs, replaced = self.state.runs, self.state.find(record.replaces)
        run = self.state.find(record.session)
        if run and replaced and run is not replaced:
            self._end(replaced, wire.Exited(**about(replaced.session, at)))
        run = run or replaced
        if run is None:
            run = runs[record.session] = Run(
                session=record.session,
                program=record.program,
                first_folder=record.folder,
                folder=record.folder,
            )
            return run, True
        if run.session != record.session and record.moment == "start":
            del runs[run.session]
            run.earlier = [*(name for name in run.earlier if name != record.session), run.session]
            run.session, runs[record.session] = record.session, run
            return run, True
        return run, run.has_ended

    def _take_end(self, record: Record, at: float, now: float) -> None:
        run = self.state.runs.get(record.session)
        if not run or run.has_ended or record.event.get("reason") in hook_events.SAME_PROCESS:
            return
        own, ending = run.own_process, record.process
        if own and ending and ending.is_sure and not own.is_same(ending) and own.is_running():
            return  # It has been resumed in another process.
        self._locate(run, at, now)
        self._end(run, wire.Exited(**about(run.session, at)))

    def _end(self, run: Run, event: wire.Exited | wire.Died) -> None:
        run.has_ended, run.requests, run.asking = True, [], None
        self.state.send(event)

    def _look_at_process(self, run: Run, now: float) -> None:
        process = run.process
        if not (process and process.is_visible):
            run.is_lost = now - run.last_at > UNSEEN_SECONDS
        elif process.is_running():
            process.is_sure |= now - run.last_at > OUTLIVES_HOOK_SECONDS
            if run.stopped_at and now - run.stopped_at > KILL_AFTER_SECONDS:
                for each in family(process):
                    with suppress(psutil.Error):
                        each.kill()
        elif not run.own_process:
            run.process = None
        elif not run.missed_at:
            run.missed_at = now
        elif now - run.missed_at > LAST_WORD_SECONDS:
            is_done = run.stopped_at or (run.is_idle and self._is_headless(run))
            self._locate(run, now, now)
            self._end(run, (wire.Exited if is_done else wire.Died)(**about(run.session, now)))

    def _look_at_requests(self, run: Run, now: float) -> None:
        base = about(run.session, now)
        for request in list(run.requests):
            if not hook_processes.is_running(request.pid, request.started):
                run.requests.remove(request)
                self.state.send(wire.PermissionLapsed(**base, request=request.name))

    def _look_for_approval(self, run: Run, now: float) -> None:
        """No program reports a person's approval, and a long command would pass for waiting."""
        base = about(run.session, now)
        asking, process = run.asking, run.own_process
        if (
            asking
            and process
            and not run.requests
            and _has_begun(process, asking.line, asking.since)
        ):
            run.asking, run.is_waiting = None, False
            self.state.send(wire.ToolBegan(**base, tool=asking.tool, line=asking.line))

    def _is_headless(self, run: Run) -> bool:
        words = run.process.words if run.process else []
        return any(word in words for word in programs.driving(run.program).headless_words)

    def _locate(self, run: Run, at: float, now: float) -> None:
        checkout, driving = self.checkout, programs.driving(run.program)
        actor = run.variables.get("BEADS_ACTOR") or run.variables.get("BD_ACTOR")
        agent = actor or git(checkout, run.folder, "config", "user.name") or os.getenv("USER")
        branch = git(checkout, run.folder, "branch", "--show-current")
        attach = shlex.join([run.program, *driving.attach, run.session])
        located = wire.Located(
            **about(run.session, at),
            program=run.program,
            agent=(agent or run.program)[: wire.LONGEST_LINE],
            folder=run.folder,
            branch=(branch or "")[: wire.LONGEST_LINE],
            unpushed=has_unpushed_work(checkout, run.folder),
            continues=run.earlier[-1] if run.earlier else "",
            can_wake=driving.can_wake and not self._is_headless(run),
            attach=f"cd {shlex.quote(run.first_folder)} && {attach}",
        )
        if not run.located or msgspec.structs.replace(run.located, at=located.at) != located:
            self.state.send(located)
        run.located, run.located_at, run.has_changed = located, now, False


def family(process: Process) -> list[psutil.Process]:
    """It and all that it has started, unless its id has passed to another."""
    try:
        head = psutil.Process(process.pid)
        return [head, *head.children(recursive=True)] if process.is_running() else []
    except psutil.Error:
        return []


def _has_begun(agent: Process, line: str, since: float) -> bool:
    opening = re.split(r"['\"\[\\]", line)[0].strip()
    for child in family(agent)[1:] if len(opening) > 3 else []:
        with suppress(psutil.Error):
            # Start times are only good to a second.
            command = " ".join(child.cmdline()) if child.create_time() > since - 1 else ""
            if opening in command and hook.MAIN.name not in command:
                return True
    return False
