"""The Codex CLI, in an empty folder, with no shell and none of its user's tools."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stalework.consult.consultants.base import Consultant, ConsultantError, Reply, token_count
from stalework.repository.programs import ProgramError, run_program

_ISOLATION = (
    *("--ignore-user-config", "--ignore-rules"),
    # These are set up in files of their own, or in the account. `--disable` would do the same, but
    # fails in a version that lacks the feature.
    *(f"--config=features.{name}=false" for name in ("hooks", "plugins", "apps", "shell_tool")),
    # The ignored configuration is also what says that the sign-in is in the system's keyring.
    "--config=cli_auth_credentials_store=auto",
)


class Codex(Consultant):
    name = "codex"

    def arguments(self, reply_file: Path) -> list[str]:
        model = [f"--model={self.model}"] if self.model else []
        return [
            *("codex", "exec", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral"),
            *(*_ISOLATION, "--json", "--output-last-message", str(reply_file), *model, "-"),
        ]

    def ask(self, prompt: str) -> Reply:
        # Stalework's own variables hold the passwords of its database and its mail server.
        env = {name: text for name, text in os.environ.items() if not name.startswith("STALEWORK_")}
        with TemporaryDirectory(prefix="stalework-codex-") as name:
            (empty := Path(name, "empty")).mkdir()
            (reply := Path(name, "reply")).touch()
            try:
                ran = run_program(
                    self.arguments(reply),
                    cwd=empty,
                    env=env,
                    stdin=prompt.encode(),
                    timeout=self.timeout,
                    should_stop=self.should_stop,
                )
            except ProgramError as error:
                raise ConsultantError(str(error)) from error
            status, text = ran.returncode, reply.read_text("utf-8", "replace")
        events, errors = (each.decode(errors="replace") for each in (ran.stdout, ran.stderr))
        if status or not text.strip():
            said = _last(events, "turn.failed", "error").get("message")
            said = said or errors.strip()[-300:] or "no reason given"
            ending = f"exited with status {status}" if status else "gave no reply"
            raise ConsultantError(f"codex {ending}: {said}")
        usage = _last(events, "turn.completed", "usage")
        tokens = token_count(usage.get("input_tokens")), token_count(usage.get("output_tokens"))
        return Reply(text, self.model or self.name, *tokens)


def _last(events: str, kind: str, member: str) -> dict[str, Any]:
    """One member of the last event of a kind, among the JSON lines that `--json` prints."""
    for line in reversed(events.split("\n")):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict) and event.get("type") == kind:
            found = event.get(member)
            return found if isinstance(found, dict) else {}
    return {}
