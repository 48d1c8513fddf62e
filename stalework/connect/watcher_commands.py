"""Carries out what a person asked for on the page, as far as this checkout's owner allows."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import psutil

from stalework.connect import hook_mail, programs, spool, wire
from stalework.connect.watcher_programs import environment, worktree_of
from stalework.connect.watcher_reading import about, first_line
from stalework.connect.watcher_runs import Runs, family
from stalework.connect.watcher_state import Run

SETTLING_SECONDS = 10
"""An agent that has neither failed nor run a hook by then is taken to have started."""
INTERRUPTED = "The watcher was stopped while doing this. Look at the machine before trying again."
GO_ON = "A person resumed this session. Go on with your work."


class RefusedError(Exception):
    """Its message is shown to the person who asked."""


@dataclass
class Launch:
    command: wire.Command
    process: subprocess.Popen[bytes]
    errors: IO[bytes]
    at: float
    is_answered: bool = False


class Commands:
    def __init__(self, runs: Runs, save: Callable[[], None]) -> None:
        self.runs, self.state, self.save = runs, runs.state, save
        self.launches: list[Launch] = []

    def obey(self, command: wire.Command, now: float) -> None:
        if command.id in self.state.outcomes:
            is_pending = any(not each.is_answered for each in self._launches_of(command))
            unsent = [each.command for each in self.state.outbox if isinstance(each, wire.Obeyed)]
            if not is_pending and command.id not in unsent:
                self._answer(command, self.state.outcomes[command.id], now)
            return
        # Saved first, so that no crash can have it done twice.
        self.state.outcomes[command.id] = INTERRUPTED
        self.save()
        try:
            self._carry_out(command, now)
        except RefusedError as refusal:
            self._answer(command, str(refusal), now)
        except (OSError, psutil.Error) as error:
            self._answer(command, first_line(f"It failed on the machine: {error}"), now)
        else:
            if self.state.outcomes[command.id] and not self._launches_of(command):
                self._answer(command, "", now)

    def look(self, now: float) -> None:
        for launch in list(self.launches):
            status = launch.process.poll()
            is_settled = now - launch.at > SETTLING_SECONDS
            if not launch.is_answered and (status is not None or is_settled or self._ran(launch)):
                launch.is_answered = True
                self._answer(launch.command, _failure(launch) if status else "", now)
                if launch.command.action == "resume" and (
                    run := self.state.find(launch.command.run)
                ):
                    self.runs.adopt(run, launch.process.pid, now)
            if status is not None:
                launch.errors.close()
                self.launches.remove(launch)

    def _ran(self, launch: Launch) -> bool:
        pids = [run.process.pid for run in self.runs.followed() if run.process]
        with suppress(psutil.Error):
            children = psutil.Process(launch.process.pid).children(recursive=True)
            return launch.process.pid in pids or any(child.pid in pids for child in children)
        return False

    def _launches_of(self, command: wire.Command) -> list[Launch]:
        return [each for each in self.launches if each.command.id == command.id]

    def _answer(self, command: wire.Command, error: str, now: float) -> None:
        self.state.outcomes[command.id] = error
        self.state.send(wire.Obeyed(**about(command.run, now), command=command.id, error=error))

    def _carry_out(self, command: wire.Command, now: float) -> None:
        needed = "approve" if command.action == "deny" else command.action
        if needed not in self.runs.checkout.allow:
            raise RefusedError(
                f"This machine does not allow it. Its owner can, with "
                f"`{wire.command_to_allow(needed, self.runs.checkout.allow)}`."
            )
        run = self.state.find(command.run)
        if command.action == "start":
            self._start(command, run, now)
        elif run is None:
            raise RefusedError("This machine does not know that run.")
        elif command.action == "stop":
            self._stop(run, now)
        elif command.action == "resume":
            self._resume(command, run, now)
        else:
            self._decide(command, run, now)

    def _stop(self, run: Run, now: float) -> None:
        process = run.own_process
        if run.has_ended:
            raise RefusedError("It has already ended.")
        if not process:
            raise RefusedError(
                "It has no process of its own to stop, as in a shared daemon. "
                "Stop it at its terminal."
            )
        if any(each is not run and process.is_same(each.process) for each in self.runs.followed()):
            raise RefusedError("It shares its process with another run. Stop it at its terminal.")
        run.stopped_at = now
        for each in family(process):
            with suppress(psutil.NoSuchProcess):
                each.terminate()

    def _decide(self, command: wire.Command, run: Run, now: float) -> None:
        late = "The request is no longer waiting here. Only the terminal can answer it now."
        request = next((each for each in run.requests if each.name == command.request), None)
        if request is None:
            raise RefusedError(late)
        path = Path(self.runs.files.request_file(run.session, request.name))
        if command.action == "deny":
            spool.write(f"{path}.why", {"text": command.text})
        try:
            path.rename(f"{path}.{command.action}")
        except FileNotFoundError:
            raise RefusedError(late) from None
        run.requests.remove(request)
        self._answer(command, "", now)
        base, run.asking, run.is_waiting = about(run.session, now), None, bool(run.requests)
        if run.requests:
            # The page shows one request at a time, and this one was behind it.
            left = run.requests[-1]
            run.asking, run.asker = left.asking, left.asker
            tool = left.asking.tool if left.asking else ""
            asked = wire.AskedPermission(**base, tool=tool, text=left.text, request=left.name)
            self.state.send(asked)
        elif (asking := request.asking) and command.action == "approve":
            self.state.send(wire.ToolBegan(**base, tool=asking.tool, line=asking.line))

    def _resume(self, command: wire.Command, run: Run, now: float) -> None:
        if not run.has_ended or any(each.command.run == command.run for each in self._resuming()):
            raise RefusedError("It has not ended, and two programs must not share one session.")
        words = [word.format(session=run.session) for word in programs.driving(run.program).resume]
        self._launch(command, run.program, words, run.first_folder, run.variables, now)

    def _resuming(self) -> list[Launch]:
        unsettled = (each for each in self.launches if not each.is_answered)
        return [each for each in unsettled if each.command.action == "resume"]

    def _start(self, command: wire.Command, last: Run | None, now: float) -> None:
        checkout = self.runs.checkout
        program = command.program or (last.program if last else next(iter(checkout.programs), ""))
        if last and Path(last.folder).is_dir():
            folder = last.folder
        else:
            folder = worktree_of(checkout, command.bead) or checkout.root
        self._launch(command, program, list(programs.driving(program).start), folder, {}, now)

    def _launch(
        self,
        command: wire.Command,
        program: str,
        words: list[str],
        folder: str,
        variables: dict[str, str],
        now: float,
    ) -> None:
        """The server's text goes to standard input, where it cannot be an option."""
        checkout = self.runs.checkout
        if program not in checkout.programs:
            raise RefusedError("That program is not connected on this machine.")
        if not (Path(folder).is_dir() and checkout.covers(folder)):
            raise RefusedError(f"{folder} is gone, or is no longer part of the repository.")
        text = command.text or (f"Work on {command.bead}." if command.action == "start" else GO_ON)
        errors = TemporaryFile()  # noqa: SIM115
        with TemporaryFile() as prompt:
            prompt.write(hook_mail.signed(text).encode())
            prompt.seek(0)
            process = subprocess.Popen(
                [checkout.programs[program], *words],
                cwd=folder,
                env=environment(checkout) | variables,
                stdin=prompt,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )
        self.launches.append(Launch(command, process, errors, now))


def _failure(launch: Launch) -> str:
    launch.errors.seek(0)
    lines = launch.errors.read(2**16).decode(errors="replace").strip().splitlines()
    # Codex echoes its prompt here, and prompts are not for sending.
    said = [line for line in lines if line not in hook_mail.signed(launch.command.text)]
    return first_line(f"It exited with status {launch.process.returncode}. {''.join(said[-1:])}")
