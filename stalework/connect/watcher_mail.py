"""Puts the server's mail where hooks find it, and wakes an idle agent that has a queue."""

import logging

from stalework.connect import hook_mail, programs, wire
from stalework.connect.watcher_programs import environment
from stalework.connect.watcher_runs import Runs
from stalework.connect.watcher_state import Run
from stalework.repository.programs import ProgramError, run_program

QUEUE_SECONDS = 20
RETRY_SECONDS = 30

logger = logging.getLogger(__name__)


class Post:
    def __init__(self) -> None:
        self.tried_at: dict[str, float] = {}

    def sort(self, runs: Runs, mail: list[wire.Mail], now: float) -> None:
        for run in runs.state.runs.values():
            names = (run.session, *run.earlier)
            offered = {each.id: each.text for each in mail if each.run in names}
            if not (offered or run.has_mail):
                continue
            run.has_mail = bool(offered)
            mailbox = hook_mail.Mailbox(runs.files.run_folder(run.session))
            with runs.files.lock_run(run.session):
                for number in set(mailbox.numbers(hook_mail.WAITING)) - offered.keys():
                    mailbox.withdraw(number)
                for number, text in offered.items():
                    mailbox.put(number, text)
                taken = offered.keys() & mailbox.numbers(hook_mail.TAKEN)
            if not runs.files.unread():
                # The hook that took it could not leave word, as on a full disk.
                for number in sorted(taken):
                    runs.delivered(run, number, now)
                if offered and now - self.tried_at.get(run.session, 0) > RETRY_SECONDS:
                    self._wake(runs, run, mailbox, now)

    def _wake(self, runs: Runs, run: Run, mailbox: hook_mail.Mailbox, now: float) -> None:
        """Queued is not delivered. The hook says so when the text arrives as a prompt."""
        queue, program = (
            programs.driving(run.program).queue,
            runs.checkout.programs.get(run.program),
        )
        can_wake = run.located and run.located.can_wake and run.is_followed and not run.missed_at
        if not (queue and program and can_wake and run.is_idle):
            return
        with runs.files.lock_run(run.session):
            waiting = mailbox.texts(hook_mail.WAITING)
            mailbox.move(list(waiting), hook_mail.QUEUED)
        if not waiting:
            return
        text = hook_mail.signed("\n\n".join(waiting.values()))
        command = [program, *(word.format(session=run.session, text=text) for word in queue)]
        variables = environment(runs.checkout) | run.variables
        try:
            ran = run_program(command, env=variables, timeout=QUEUE_SECONDS)
            error = ran.stderr.decode(errors="replace") or "it failed" if ran.returncode else ""
        except ProgramError as failure:
            error = str(failure)
        if error:
            logger.warning("Could not wake %s: %s", run.session, error.strip())
            self.tried_at[run.session] = now
            with runs.files.lock_run(run.session):
                mailbox.move(list(waiting), hook_mail.WAITING)
