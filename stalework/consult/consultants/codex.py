"""The Codex CLI, read-only and in an empty folder."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stalework.consult.consultants.base import Consultant, ConsultantError, Reply, token_count
from stalework.repository.programs import ProgramError, run_program


class Codex(Consultant):
    name = "codex"

    def arguments(self, reply_file: Path) -> list[str]:
        model = [f"--model={self.model}"] if self.model else []
        return [
            *("codex", "exec", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral"),
            *("--json", "--output-last-message", str(reply_file), *model, "-"),
        ]

    def ask(self, prompt: str) -> Reply:
        # Stalework's own variables hold the passwords of its database and its mail server.
        env = {name: text for name, text in os.environ.items() if not name.startswith("STALEWORK_")}
        with TemporaryDirectory(prefix="stalework-codex-") as scratch:
            empty, reply_file = Path(scratch, "empty"), Path(scratch, "reply.md")
            empty.mkdir()
            try:
                ran = run_program(
                    self.arguments(reply_file),
                    timeout=self.timeout,
                    cwd=empty,
                    stdin=prompt.encode(),
                    env=env,
                )
            except ProgramError as error:
                raise ConsultantError(str(error)) from error
            text = reply_file.read_text("utf-8", "replace") if reply_file.exists() else ""
        if ran.returncode or not text.strip():
            said = _last(ran.stdout, "turn.failed", "error").get("message")
            said = said or ran.stderr.decode(errors="replace").strip()[-300:] or "no reason given"
            ending = f"exited with status {ran.returncode}" if ran.returncode else "gave no reply"
            raise ConsultantError(f"codex {ending}: {said}")
        usage = _last(ran.stdout, "turn.completed", "usage")
        tokens = token_count(usage.get("input_tokens")), token_count(usage.get("output_tokens"))
        return Reply(text, self.model or self.name, *tokens)


def _last(events: bytes, kind: str, member: str) -> dict[str, Any]:
    """One member of the last event of a kind, among the JSON lines that `--json` prints."""
    for line in reversed(events.splitlines()):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict) and event.get("type") == kind:
            found = event.get(member)
            return found if isinstance(found, dict) else {}
    return {}
