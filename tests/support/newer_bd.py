"""A stand-in for `bd` 1.3, which conda-forge does not package, run as a program.

It is written from that version's changelog, published output and source, and holds the commands
that Stalework and its tests use. Its database is one JSON file. It imports only the standard
library, so that it starts quickly. Unless usage reporting is switched off, each call is noted in
`.beads/usage-reports`. NEWER_BD_LAG sets its clock back by that many seconds.
"""

import fcntl
import json
import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

VALUE, SWITCH = True, False
GLOBAL_FLAGS = {"actor": VALUE, "readonly": SWITCH, "json": SWITCH, "help": SWITCH}
BUILT_IN = {
    "open": "active", "in_progress": "wip", "blocked": "wip", "hooked": "wip",
    "deferred": "frozen", "pinned": "frozen", "closed": "done",
}  # fmt: skip
MODES = {"embedded": "embeddeddolt", "proxied-server": "dolt"}
NO_PROXY = "strict readonly is unavailable for dolt proxied-server backend; refusing to open it"
COMMANDS = {}


class FailureError(Exception):
    """`said` goes to standard error. With --json, `answer` goes to standard output."""

    def __init__(self, said, *, status=1, answer=None):
        self.said, self.status, self.answer = said, status, answer


def command(name, *, writes=False, values="", switches=""):
    flags = dict.fromkeys(values.split(), VALUE) | dict.fromkeys(switches.split(), SWITCH)
    return lambda function: COMMANDS.setdefault(name, (function, flags, writes))[0]


def now(**ahead):
    lag = timedelta(seconds=int(os.environ.get("NEWER_BD_LAG", 0)))
    return (datetime.now(UTC) - lag + timedelta(**ahead)).strftime("%Y-%m-%dT%H:%M:%SZ")


def append_to_journal(store):
    """As Dolt does with each write."""
    (noms := store / "beads/.dolt/noms").mkdir(parents=True, exist_ok=True)
    with (noms / ("v" * 32)).open("a") as journal:
        journal.write("commit\n")


class Database:
    def __init__(self, folder, mode, actor):
        self.folder, self.mode, self.actor = folder, mode, actor
        self.path = folder / MODES[mode] / "store.json"
        if not self.path.exists():
            if mode == "embedded":
                raise FailureError("Error: no beads database found")
            where = 'database "beads" not found on Dolt server at 127.0.0.1'
            raise FailureError(f"Error: failed to open database: {where}")
        self.lock = os.open(self.path.parent, os.O_RDONLY)
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        self.data = json.loads(self.path.read_text())
        self.beads = self.data["beads"]

    def save(self):
        (draft := self.path.with_suffix(".new")).write_text(json.dumps(self.data))
        draft.replace(self.path)
        append_to_journal(self.path.parent)

    def find(self, id_):
        """An id may be cut short, as long as only one bead's begins that way."""
        found = [id_] if id_ in self.beads else [key for key in self.beads if key.startswith(id_)]
        if len(found) > 1:
            raise FailureError(f'Error: ambiguous ID "{id_}" matches {len(found)} issues')
        if not found:
            why = f'resolving {id_}: no issue found matching "{id_}"'
            why = why if self.mode == "embedded" else f"issue {id_} not found"
            raise FailureError(f"Error: {why}", answer={"error": why})
        return self.beads[found[0]]

    def touch(self, bead):
        (self.folder / "last-touched").write_text(f"{bead['id']}\n")

    def change(self, bead, **fields):
        bead.update(fields, updated_at=now(), revision=str(int(bead.get("revision", 0)) + 1))
        self.touch(bead)
        return [shown(bead)]


def shown(bead, *, comments=False):
    row = {key: value for key, value in bead.items() if value not in ("", [], None)}
    row["comment_count"] = len(bead["comments"])
    if not comments and row.pop("comments", None):
        row["comments_omitted"] = True
    return row


def one_id(database, words):
    if not words:
        raise FailureError("Error: an issue ID is required when standard input is not a terminal")
    return database.find(words[0])


@command("export")
def export(database, words, flags):
    for bead in database.beads.values():
        print(json.dumps({"_type": "issue", **shown(bead, comments=True)}))


@command("show", switches="include-comments")
def show(database, words, flags):
    try:
        bead = database.find(words[0])
    except FailureError as error:
        if not error.answer:
            raise
        hint = "run 'bd list' to see the issues"
        answer = {"error": "no issues found matching the provided IDs", "hint": hint}
        said = f"Issue {words[0]} not found\nHint: {hint}"
        print(said, file=sys.stderr)
        raise FailureError("", answer=answer | {"schema_version": 1}) from None
    database.touch(bead)
    return [shown(bead, comments="include-comments" in flags)]


@command("comments")
def comments(database, words, flags):
    return database.find(words[0])["comments"]


@command("comments add", writes=True, values="author")
def add_comment(database, words, flags):
    bead = database.find(words[0])
    comment = {"id": len(bead["comments"]) + 1, "issue_id": bead["id"], "text": words[1]}
    comment |= {"author": flags.get("author", database.actor), "created_at": now()}
    bead["comments"].append(comment)
    return comment


@command("statuses")
def statuses(database, words, flags):
    kinds = {"built_in_statuses": BUILT_IN, "custom_statuses": database.data["statuses"]}
    return {
        kind: [{"name": name, "category": category} for name, category in named.items()]
        for kind, named in kinds.items()
        if named
    }


@command("config set", writes=True)
def configure(database, words, flags):
    if words[0] != "status.custom":
        raise FailureError(f"Error: the stand-in has no setting {words[0]}")
    database.data["statuses"] = dict(each.split(":") for each in words[1].split(","))


@command("create", writes=True, values="id title type")
def create(database, words, flags):
    bead = {"id": flags["id"], "title": flags["title"], "status": "open", "priority": 2}
    bead |= {
        "issue_type": flags.get("type", "task"),
        "assignee": "",
        "comments": [],
        "dependencies": [],
    }
    database.beads[bead["id"]] = bead
    return database.change(bead, created_at=now())[0]


@command("delete", writes=True, switches="force")
def delete(database, words, flags):
    del database.beads[database.find(words[0])["id"]]


@command("dep add", writes=True, values="type")
def add_dependency(database, words, flags):
    bead, other = map(database.find, words)
    link = {"issue_id": bead["id"], "depends_on_id": other["id"]}
    bead["dependencies"].append(link | {"type": flags.get("type", "blocks")})


@command(
    "update",
    writes=True,
    values="assignee status title defer if-assignee if-status",
    switches="claim force",
)
def update(database, words, flags):
    bead = one_id(database, words)
    check_conditions(database, bead, flags)
    fields = {name: flags[name] for name in ("assignee", "status", "title") if name in flags}
    if fields.get("status", "open") not in BUILT_IN | database.data["statuses"]:
        raise FailureError(f'Error: invalid status "{fields["status"]}"')
    if fields.get("assignee", bead["assignee"]) != bead["assignee"]:
        fields |= {"heartbeat_at": None, "lease_expires_at": None}
    if "claim" in flags:
        if bead["assignee"] not in ("", database.actor):
            raise FailureError(f"Error: issue already claimed by {bead['assignee']}")
        fields |= {"assignee": database.actor, "status": "in_progress", "started_at": now()}
        fields |= {"heartbeat_at": now(), "lease_expires_at": now(minutes=5)}
    if "defer" in flags:
        fields["defer_until"] = flags["defer"]
        if flags["defer"] > now():
            fields["status"] = "deferred"
    if fields.get("status") == "closed":
        if "force" not in flags:
            check_closable(database, bead)
        fields["closed_at"] = now()
    return database.change(bead, **fields)


def check_closable(database, bead):
    unclosed = {id_: each for id_, each in database.beads.items() if each["status"] != "closed"}
    id_ = bead["id"]
    if blockers := [other for other in linked(bead, "blocks") if other in unclosed]:
        why = f"{id_} is blocked by [{' '.join(blockers)}] (use --force to override)"
        raise FailureError(f"cannot close blocked issue: {why}")
    if children := sum(id_ in linked(each, "parent-child") for each in unclosed.values()):
        raise FailureError(f"cannot close {id_}: {children} open child issue(s); close them first")


def linked(bead, kind):
    return [link["depends_on_id"] for link in bead["dependencies"] if link["type"] == kind]


@command("close", writes=True, values="reason", switches="force")
def close(database, words, flags):
    bead = one_id(database, words)
    id_, holder = bead["id"], bead["assignee"]
    if bead["status"] == "closed":
        return []
    if "force" not in flags:
        if bead["status"] == "pinned":
            raise FailureError(f"cannot modify pinned issue {id_} (use --force to override)")
        if holder not in ("", database.actor):
            why = f'assignee is "{holder}", actor is "{database.actor}"; use --force to override'
            raise FailureError(f"cannot close {id_}: {why}")
        check_closable(database, bead)
    return database.change(bead, status="closed", closed_at=now(), close_reason=flags.get("reason"))


@command("defer", writes=True, values="until reason")
def defer(database, words, flags):
    bead = one_id(database, words)
    notes = "\n".join(filter(None, (bead.get("notes"), flags.get("reason"))))
    return database.change(bead, status="deferred", defer_until=flags.get("until"), notes=notes)


@command("reopen", writes=True, values="reason")
def reopen(database, words, flags):
    bead = one_id(database, words)
    if bead["status"] == "closed":
        return database.change(bead, status="open", closed_at=None, close_reason=None)
    why = f"is not closed (status: {bead['status']}); nothing to do"
    print(bead["id"], "is already open" if bead["status"] == "open" else why, file=sys.stderr)
    return []


@command("ready", writes=True)
def ready(database, words, flags):
    """Asking for ready work is what ends a deferral."""
    for bead in database.beads.values():
        if bead["status"] == "deferred" and (bead.get("defer_until") or "never") <= now():
            database.change(bead, status="open", defer_until=None)
    beads = database.beads
    return [
        shown(bead)
        for bead in beads.values()
        if bead["status"] == "open"
        and (bead.get("defer_until") or "") <= now()
        and all(beads[other]["status"] == "closed" for other in linked(bead, "blocks"))
    ]


def check_conditions(database, bead, flags):
    id_, holder, status = bead["id"], bead["assignee"], bead["status"]
    if "force" in flags and "if-assignee" in flags:
        raise FailureError("Error: --force and --if-assignee cannot be used together")
    if (expected := flags.get("if-assignee", holder)) != holder:
        why = f'assignee mismatch: {id_} is held by "{holder}", expected "{expected}"'
        raise FailureError(f"Error updating {id_}: {why}", status=13)
    if (expected := flags.get("if-status", status)) != status:
        why = f'status mismatch: {id_} has status "{status}", expected "{expected}"'
        raise FailureError(f"Error updating {id_}: {why}", status=13)
    is_anothers = status == "in_progress" and holder not in ("", database.actor)
    is_taken = flags.get("assignee", holder) != holder
    if is_anothers and is_taken and not {"if-assignee", "force"} & flags.keys():
        why = f'held by "{holder}" (in_progress); pass --if-assignee or --force'
        raise FailureError(f"Error: cannot reassign {id_}: {why}")


@command("heartbeat", writes=True)
def heartbeat(database, words, flags):
    bead = database.find(words[0])
    if bead["assignee"] != database.actor:
        raise FailureError(f"Error: {bead['id']} is not held by {database.actor}")
    bead.update(heartbeat_at=now(), lease_expires_at=now(minutes=5))
    return {"id": bead["id"], "owner": database.actor, "status": "heartbeat"}


@command("init", values="prefix mode", switches="skip-hooks skip-agents")
def init(flags):
    """`--mode` is the stand-in's own way to choose `dolt_mode`."""
    mode = flags.get("mode", "embedded")
    (store := Path(".beads", MODES[mode])).mkdir(parents=True)
    (store / "store.json").write_text(json.dumps({"beads": {}, "statuses": {}}))
    metadata = {"database": "dolt", "backend": "dolt", "dolt_mode": mode}
    Path(".beads/metadata.json").write_text(json.dumps(metadata))
    Path(".beads/.gitignore").write_text("*\n!metadata.json\n!*.jsonl\n!.gitignore\n")


def find_folder():
    given = [Path(os.environ["BEADS_DIR"])] if os.environ.get("BEADS_DIR") else []
    for folder in (*given, *(place / ".beads" for place in (Path.cwd(), *Path.cwd().parents))):
        if (folder / "redirect").exists():
            return folder.parent / (folder / "redirect").read_text().strip()
        if (folder / "metadata.json").exists():
            return folder
    raise FailureError("Error: no beads database found")


def parse(arguments):
    """The command's name, its other words, and its flags."""
    name, words, flags, rest = "", [], {}, iter(arguments)
    for argument in rest:
        known = GLOBAL_FLAGS | (COMMANDS[name][1] if name in COMMANDS else {})
        if argument == "--":
            words += rest
        elif argument.startswith("-"):
            flag, has_value, value = argument.lstrip("-").partition("=")
            if flag not in known:
                raise FailureError(f"Error: unknown flag: --{flag}")
            flags[flag] = next(rest) if known[flag] and not has_value else value
        elif name not in COMMANDS or (not words and f"{name} {argument}" in COMMANDS):
            name = f"{name} {argument}".strip()
        else:
            words.append(argument)
    if name not in COMMANDS:
        raise FailureError(f'Error: unknown command "{name}" for "bd"')
    return name, words, flags


def execute(name, words, flags):
    function, own_flags, writes = COMMANDS[name]
    if "help" in flags:
        return print("Flags:", *(f"      --{flag}" for flag in own_flags | GLOBAL_FLAGS), sep="\n")
    if function is init:
        return init(flags)
    folder = find_folder()
    if os.environ.get("BD_DISABLE_METRICS") != "1":
        with (folder / "usage-reports").open("a") as reports:
            print(name, file=reports)
    mode = json.loads((folder / "metadata.json").read_text()).get("dolt_mode", "embedded")
    if "readonly" in flags and mode == "proxied-server":
        answer = {"code": "proxy.readonly.unsupported", "error": NO_PROXY, "mutates": False}
        raise FailureError(f"Error: {NO_PROXY}", answer=answer)
    if "readonly" in flags and writes:
        raise FailureError(f"Error: operation '{name}' is not allowed in read-only mode")
    if writes and (folder / "MIGRATION-FREEZE").exists():
        raise FailureError("Error: the workspace is frozen for a migration", status=14)
    database = Database(folder, mode, flags.get("actor", "unknown"))
    answer = function(database, words, flags)
    if writes:
        database.save()
    return answer


def main(arguments):
    flags = {}
    try:
        name, words, flags = parse(arguments)
        answer = execute(name, words, flags)
    except FailureError as error:
        if "json" in flags and error.answer:
            print(json.dumps(error.answer))
        elif error.said:
            print(error.said, file=sys.stderr)
        return error.status
    if "json" in flags and answer is not None:
        print(json.dumps(answer, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
