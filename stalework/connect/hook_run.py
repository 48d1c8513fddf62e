"""The hook: put an event on disk, hand over what waits for the agent, and start the watcher.

The agent waits for this on every tool call. So it imports little, and never talks to the server.
"""

import json
import os
import select
import time

from stalework.connect import hook_checkouts, hook_events, hook_mail, hook_processes, spool
from stalework.connect.hook_events import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WAKING_STATUS = 75
"""How the waiting hook says that it has mail. Python itself exits 2 if the script is gone."""
MAIL_SECONDS = 24 * 3600
PERMISSION_SECONDS = 300
SILENCE_SECONDS = 8
"""A permission hook stops waiting when the server has not been heard for this long."""
PRESENCE_SECONDS = 600
"""For this long after a person's follow-up, permission is asked at the terminal straight away."""
INPUT_SECONDS = 3
LARGEST_INPUT = 64 * 2**20
LONGEST_REQUEST = 20_000
NEVER_APPROVED = (*hook_events.QUESTION_TOOLS, "ExitPlanMode")
UNKEPT = ("prompt", "prompt_response", "last_assistant_message", "tool_response")
VARIABLES = ("BEADS_ACTOR", "BD_ACTOR", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME")
NUDGE = (
    "Your turn is ending, but {beads} is still in progress in your hands. Go on with it, close it "
    "if it is done, or give it back. If you need something from a person, end with the question."
)


def run(machine_folder: str, program: str, *, wakes: bool = False) -> int:
    try:
        event = json.loads(_read_input().decode("utf-8-sig", "replace"))
        if not (hook_events.moment_of(event) and spool.is_session(event.get("session_id"))):
            return 0
        folder = text_of(event, "cwd") or os.getcwd()
        if checkout := hook_checkouts.find(machine_folder, folder):
            hook = Hook(spool.Spool(machine_folder, checkout["id"]), program, event, folder)
            if wakes:
                return WAKING_STATUS if hook.wait_for_mail() else 0
            hook.handle(may_approve="approve" in checkout.get("allow", ()))
    except Exception:
        pass  # Whatever is wrong here, the agent must go on.
    return 0


def _read_input() -> bytes:
    """All of it is read, since a program may take a closed pipe for a failure."""
    chunks, size = [], 0
    while select.select([0], [], [], INPUT_SECONDS)[0] and (chunk := os.read(0, 2**20)):
        if (size := size + len(chunk)) <= LARGEST_INPUT:
            chunks.append(chunk)
    return b"".join(chunks)


def _say(descriptor: int, text: str) -> None:
    with open(descriptor, "w", encoding="utf-8", errors="replace", closefd=False) as stream:
        stream.write(text)


class Hook:
    def __init__(self, files: spool.Spool, program: str, event: "dict[str, Any]", cwd: str) -> None:
        files.make()
        self.files, self.event = files, event
        self.session: str = event["session_id"]
        self.moment = hook_events.moment_of(event)
        self.process = hook_processes.find_agent(program, self.session)
        self.record: dict[str, Any] = {
            "at": time.time_ns(),
            "program": program,
            "session": self.session,
            "moment": self.moment,
            "folder": cwd,
            "process": self.process,
            "variables": {name: os.environ[name] for name in VARIABLES if name in os.environ},
            "delivered": [],
        }
        folder = os.path.join(files.runs, self.session)
        self.mailbox = hook_mail.Mailbox(folder)
        self.memory_file = os.path.join(folder, "memory")

    def handle(self, *, may_approve: bool) -> None:
        kept = [key for key in self.event if key not in UNKEPT][: hook_events.MOST_ITEMS]
        self.record["event"] = {key: hook_events.shortened(self.event[key]) for key in kept}
        try:
            self._follow_process()
            with self.files.lock_run(self.session):
                memory = spool.read(self.memory_file)
                before = json.dumps(memory)
                self._note(memory)
                # Remembered first: a nudge that a full disk forgot would come on every turn.
                if json.dumps(memory) != before:
                    spool.write(self.memory_file, memory)
                self._hand_over()
            if self.moment == "permission" and may_approve:
                self._open_request(memory)
        finally:
            self._report()
        if "request" in self.record:
            self._wait_for_decision()

    def wait_for_mail(self) -> bool:
        """Until the agent is at work again, or gone, or a later hook waits in this one's place."""
        began = self.record["at"]
        deadline = time.monotonic() + MAIL_SECONDS
        # The other hook of this event goes first, and a program that is leaving has time to.
        time.sleep(1)
        waiter_file = os.path.join(self.files.run_folder(self.session), "waiter")
        if spool.read(waiter_file).get("at", 0) < began:
            spool.write(waiter_file, {"at": began})
        while time.monotonic() < deadline and self._has_agent():
            with self.files.lock_run(self.session):
                is_busy = spool.read(self.memory_file).get("busy_at", 0) > began
                if is_busy or spool.read(waiter_file).get("at") != began:
                    return False
                if due := self.mailbox.due():
                    _say(2, hook_mail.signed("\n\n".join(due.values())))
                    self._took(list(due))
                    return True
            if not hook_checkouts.find(self.files.machine_folder, self.record["folder"]):
                return False
            spool.start_watcher(self.files.machine_folder)
            time.sleep(1)
        return False

    def _took(self, numbers: list[int]) -> None:
        self.mailbox.move(numbers, hook_mail.TAKEN)
        self.record |= {"at": time.time_ns(), "moment": "woken", "delivered": numbers}
        try:  # noqa: SIM105
            self._report()
        except OSError:
            pass  # The agent must still be woken. The watcher finds the mail taken.

    def _report(self) -> None:
        try:
            self.files.add(self.record)
        finally:
            spool.start_watcher(self.files.machine_folder)

    def _has_agent(self) -> bool:
        process = self.process
        return not process or hook_processes.is_running(process["pid"], process["started"])

    def _follow_process(self) -> None:
        """A session that takes another's place in its process shares that one's folder."""
        if self.moment not in ("start", "end") or not self.process:
            return
        path = os.path.join(self.files.runs, f"_{self.process['pid']}")
        last = spool.read(path)
        is_leaving = self.moment == "end" and self.event.get("reason") in hook_events.SAME_PROCESS
        now = {"session": self.session, "started": self.process["started"], "left": is_leaving}
        spool.write(path, now)
        if self.moment == "end" or last.get("started") != now["started"]:
            return
        # A daemon serves many sessions, so its last one need not be the one that was cleared.
        source = self.event.get("source")
        is_cleared = source == "clear" and not self._is_daemon()
        if last["session"] != self.session and (
            is_cleared or (last["left"] and source != "startup")
        ):
            self.record["replaces"] = last["session"]
            if not os.path.lexists(link := self.mailbox.folder):
                os.symlink(os.path.realpath(self.files.run_folder(last["session"])), link)

    def _is_daemon(self) -> bool:
        return bool(self.process and hook_processes.DAEMON in self.process["words"])

    def _note(self, memory: "dict[str, Any]") -> None:
        event, record = self.event, self.record
        is_main = not hook_events.subagent_of(event)
        if is_main and self.moment in ("prompt", "before_tool", "after_tool", "end"):
            memory["busy_at"] = record["at"]
        if self.moment == "start":
            is_new = event.get("source") in ("startup", "resume") and "replaces" not in record
            if is_new:
                memory |= {"prompted": False, "person_at": 0}
        elif self.moment == "prompt":
            self._note_prompt(memory)
        elif self.moment == "after_tool":
            self._note_tool(memory)
        elif self.moment == "turn_end":
            message = hook_events.last_message(event)
            record["message"] = hook_events.shortened(message)
            record["asks"] = hook_events.asks(message)
            if not (record["asks"] or hook_events.wakes_itself(event) or memory.get("person_at")):
                self._nudge(memory)

    def _note_prompt(self, memory: "dict[str, Any]") -> None:
        prompt = text_of(self.event, "prompt")
        is_automatic = hook_mail.HEADING in prompt or prompt.startswith("<task-notification>")
        if memory.get("prompted") and not is_automatic:
            self.record["by_person"], memory["person_at"] = True, time.time()
        memory["prompted"] = True
        queued = self.mailbox.texts(hook_mail.QUEUED)
        arrived = [number for number, text in queued.items() if text.strip() in prompt]
        if is_automatic:
            self.mailbox.move(arrived, hook_mail.TAKEN)
            self.record["delivered"] += arrived

    def _note_tool(self, memory: "dict[str, Any]") -> None:
        output, failed = hook_events.outcome_of(self.event)
        self.record |= {"output": hook_events.shortened(output), "failed": failed}
        memory["prompted"] = True
        if "bd " not in (command := hook_events.command_of(self.event)):
            return
        from stalework.connect import hook_claims  # Most calls can do without its cost.

        self.record["ran_bd"] = True
        self.record["beads"] = hook_claims.find(command, str(output), failed)
        claims = memory.setdefault("claims", {})
        for bead, is_held in self.record["beads"].items():
            if is_held:
                claims[bead] = claims.get(bead, {}) | {"at": self.record["at"]}
            else:
                claims.pop(bead, None)

    def _nudge(self, memory: "dict[str, Any]") -> None:
        heard = spool.read(self.files.heard)
        if not heard.get("nudge", True):
            return
        held = heard.get("beads", {}).get(self.session)
        for bead, claim in memory.get("claims", {}).items():
            has_moved = held is not None and claim["at"] <= heard["through"] and bead not in held
            if not (has_moved or claim.get("nudged")):
                claim["nudged"] = True
                self.record.setdefault("nudged", []).append(bead)

    def _hand_over(self) -> None:
        takes_text = self.moment in ("start", "prompt", "after_tool", "turn_end")
        if not takes_text or hook_events.subagent_of(self.event):
            return
        due = self.mailbox.due()
        nudges = [NUDGE.format(beads=bead) for bead in self.record.get("nudged", ())]
        if not (due or nudges):
            return
        text, name = hook_mail.signed("\n\n".join([*due.values(), *nudges])), self._name()
        if self.moment == "turn_end":
            _say(1, json.dumps({"decision": "block" if name == "Stop" else "deny", "reason": text}))
        else:
            self._answer(additionalContext=text)
        self.mailbox.move(list(due), hook_mail.TAKEN)
        self.record["delivered"] += list(due)

    def _name(self) -> str:
        return text_of(self.event, "hook_event_name")

    def _answer(self, **fields: object) -> None:
        _say(1, json.dumps({"hookSpecificOutput": {"hookEventName": self._name(), **fields}}))

    def _open_request(self, memory: "dict[str, Any]") -> None:
        text = hook_events.whole_request(self.event)
        is_present = time.time() - memory.get("person_at", 0) < PRESENCE_SECONDS
        is_approvable = self.event.get("tool_name") not in NEVER_APPROVED
        own = hook_processes.look_up(os.getpid())
        if own and is_approvable and not is_present and len(text) <= LONGEST_REQUEST:
            name = os.urandom(8).hex()
            spool.write(self.files.request_file(self.session, name), {})
            request = {"name": name, "text": text, "pid": os.getpid(), "started": own[1]}
            self.record["request"] = request

    def _wait_for_decision(self) -> None:
        """The watcher decides by renaming the request's file, which fails once it is too late."""
        path = self.files.request_file(self.session, self.record["request"]["name"])
        began, deadline = time.time(), time.monotonic() + PERMISSION_SECONDS
        while os.path.exists(path) and time.monotonic() < deadline and self._has_agent():
            if time.time() - max(began, self.files.last_heard()) > SILENCE_SECONDS:
                break
            time.sleep(0.2)
        if spool.remove(path):
            return
        if spool.remove(f"{path}.approve"):
            self._answer(decision={"behavior": "allow"})
        elif os.path.exists(f"{path}.deny"):
            why = text_of(spool.read(f"{path}.why"), "text")
            message = f"A person denied this request in Stalework. {why}".strip()
            self._answer(decision={"behavior": "deny", "message": message})
