"""Hooked runs in every state, as the watchers of two machines would report them."""

from dataclasses import dataclass, field
from datetime import timedelta
from hashlib import blake2b
from itertools import count
from typing import Any

from stalework.connect import wire
from stalework.demo.stage import Moments, Stage, days, minutes
from stalework.services.runs.exchange import exchange

ATTACH = {"claude": "claude --resume", "codex": "codex resume", "gemini": "gemini --resume"}


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=6).hexdigest()


class Watcher:
    def __init__(self, stage: Stage, name: str, allow: list[wire.Allowance]) -> None:
        self.stage, self.allow, self.numbers = stage, allow, count(1)
        self.machine = stage.project.machines.create(
            name=name, folder="/srv/infra", enrolled_at=stage.now
        )
        self.events: list[wire.Event] = []

    def start(self, program: str, branch: str, *, unpushed: bool = False) -> "Session":
        session = Session(self, _digest(branch), f"{program}-{self.machine.name}")
        session.tell(
            wire.Located,
            program=program,
            agent=session.agent,
            folder=f"{self.machine.folder}/worktrees/{branch}",
            branch=branch,
            unpushed=unpushed,
            can_wake=program != "gemini",
            attach=f"{ATTACH[program]} {session.key}",
        )
        session.tell(wire.Started)
        session.tell(wire.Prompted)
        return session

    def report(self) -> None:
        """Send what has happened, and hand the runs their mail."""
        events, self.events, now = self.events, [], self.stage.now
        report = wire.Report(at=now, events=events, allow=self.allow, programs=list(ATTACH))
        self.machine.refresh_from_db()
        for mail in exchange(self.machine, report, now=now).mail:
            number = next(self.numbers)
            self.events.append(wire.Delivered(number=number, run=mail.run, at=now, message=mail.id))


@dataclass
class Session:
    watcher: Watcher
    key: str
    agent: str
    ago: timedelta = field(default_factory=timedelta)

    def tell(self, kind: type[wire.Event], **fields: Any) -> None:
        number, at = next(self.watcher.numbers), self.watcher.stage.now - self.ago
        self.watcher.events.append(kind(number=number, run=self.key, at=at, **fields))

    def use(self, line: str, *, tool: str = "Bash", failure: str = "", **fields: Any) -> None:
        self.tell(wire.ToolBegan, tool=tool, line=line)
        self.tell(
            wire.ToolEnded,
            tool=tool,
            line=line,
            input_hash=_digest(line),
            output_hash=_digest(failure or line) if tool == "Bash" else "",
            failed=bool(failure),
            failure=failure,
            **fields,
        )

    def claim(self, key: str, title: str) -> "Session":
        stage = self.watcher.stage
        stage.tracker.start(key, title, stage.now, self.agent)
        self.use(f"bd update {key} --claim", claimed=(key,))
        return self


def hooked_runs(stage: Stage) -> Moments:
    """A build machine that allows every command, and a laptop that falls asleep."""
    yield minutes(20)
    builder = Watcher(stage, "builder", ["stop", "resume", "start", "approve"])
    laptop = Watcher(stage, "laptop", [])
    busy = builder.start("claude", "flow-logs").claim("infra-n1", "Turn on network flow logs")
    halted = builder.start("codex", "old-buckets").claim("infra-n2", "Remove the unused buckets")
    asker = builder.start("claude", "retention").claim("infra-n3", "Expire old backups")
    looper = builder.start("codex", "pool-size").claim("infra-n4", "Pool database connections")
    killed = builder.start("claude", "tls-13", unpushed=True).claim("infra-n5", "Require TLS 1.3")
    idler = builder.start("gemini", "runbook").claim("infra-n6", "Write the failover runbook")
    limited = builder.start("claude", "alarms").claim("infra-n7", "Quieten the disk alarms")
    done, left = builder.start("codex", "lint"), builder.start("gemini", "readme")
    laptop.start("claude", "dashboards").use("make dashboards")
    builder.report()
    laptop.report()

    yield minutes(10)
    busy.use("modules/network/main.tf", tool="Edit")
    busy.use("terraform validate")
    halted.use("aws s3 ls")
    asker.use("modules/backups/lifecycle.tf", tool="Read")
    question = "Should backups be kept for 30 days, as the spec says, or 90, as the contract does?"
    asker.tell(wire.TurnEnded, message=question, asks=True)
    _fail(looper, times=5)
    killed.use("modules/ingress/tls.tf", tool="Edit")
    killed.tell(wire.Died)
    idler.use("docs/failover.md", tool="write_file")
    idler.tell(wire.TurnEnded, message="I have drafted the first half of the runbook.")
    limited.tell(wire.Paused, error="rate_limit", line="The usage limit has been reached.")
    for session in (done, left):
        session.use("make lint")
        session.tell(wire.TurnEnded, message="Everything passes.")
    left.tell(wire.Exited)
    builder.report()

    yield minutes(0)
    _fail(looper, times=4)
    halted.ago = busy.ago = minutes(1)
    command = "aws s3 rb s3://infra-staging-logs --force"
    halted.tell(wire.AskedPermission, tool="Bash", text=command, request="demo")
    busy.tell(wire.ToolBegan, tool="Bash", line="terraform plan -out flow-logs.plan")
    builder.report()
    # Nothing reports for it from now on, and it would be out of touch before anyone had looked.
    builder.machine.heard_at = stage.now + days(365)
    builder.machine.save(update_fields=["heard_at"])


def _fail(session: Session, *, times: int) -> None:
    for _ in range(times):
        session.use("db/pool.py", tool="apply_patch")
        session.use("pytest tests/test_pool.py", failure="TimeoutError: no connection within 5 s")


INFRA = (hooked_runs,)
