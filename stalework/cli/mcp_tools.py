"""The tools of the MCP server. A model reads their docstrings, so those are addressed to it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from importlib.metadata import version
from typing import Any, Literal, NotRequired

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from typing_extensions import TypedDict

from stalework.cli.connection import Connection, route
from stalework.cli.output import CommandError

INSTRUCTIONS = (
    "Stalework watches for stalled work. Send a heartbeat when you start, every few minutes while "
    "you work, and before you wait, pause or exit. Act on the messages that it returns, and answer "
    "each ping. Report every iteration of a fix loop or a clarification loop, and follow the "
    "guidance or the action that comes back."
)
MOST_LISTED = 50

Answer = dict[str, Any]


class ReportedGap(TypedDict):
    id: str
    question: NotRequired[str]
    priority: NotRequired[Literal["critical", "important", "minor"]]
    status: NotRequired[Literal["pending", "clarifying", "resolving", "deferred", "resolved"]]
    first_seen_iteration: NotRequired[int]
    references: NotRequired[str]
    last_answer: NotRequired[str]
    why_open: NotRequired[str]


@dataclass
class Tools:
    """`project`, `agent` and `run` stand in for those that a call leaves out."""

    connection: Connection
    project: str | None
    agent: str | None
    run: str | None

    def heartbeat(
        self,
        agent: str | None = None,
        state: Literal["working", "waiting", "paused", "exited"] = "working",
        run: str | None = None,
        bead: str | None = None,
        until: str | None = None,
        note: str | None = None,
        branch: str | None = None,
        unpushed: bool | None = None,
        project: str | None = None,
    ) -> Answer:
        """Report that you are alive, and get your waiting messages.

        `agent` is the name under which you hold beads. `waiting` means that you need a person: put
        the question in `note`, and look for the reply with `read_messages`, since `working` takes
        the question back. `paused` takes `until`, a time or a duration such as `45m`. `exited`
        lets your beads go to someone else, so set `unpushed` if you have work that is not pushed.
        """
        return self._post(
            self._route(project, "heartbeats"),
            agent=self._name(agent),
            state=state,
            run=run or self.run,
            bead=bead,
            until=until,
            note=note,
            branch=branch,
            unpushed=unpushed,
        )

    def read_messages(
        self, agent: str | None = None, include_earlier: bool = False, project: str | None = None
    ) -> Answer:
        """Get your new messages: pings, replies from people, hand-over notes and guidance.

        A reply answers only the `question` that it quotes.
        With `include_earlier`, also the latest of those that were delivered to you before.
        """
        name, earlier = self._name(agent), {}
        if include_earlier:
            page = self._list(project, "messages", agent=name, state="delivered")
            earlier = {"earlier": page["results"]}
        return self._post(self._route(project, "messages", "collect"), agent=name) | earlier

    def answer_message(
        self, message_id: int, text: str, agent: str | None = None, project: str | None = None
    ) -> Answer:
        """Answer a message. To a ping, say where the work stands: it counts as activity."""
        address = self._route(project, "messages", message_id, "answer")
        return self._post(address, text=text, agent=agent or self.agent)

    def report_attempt(
        self,
        goal: str,
        result: str,
        value: float | str | None = None,
        target: float | str | None = None,
        direction: Literal["lower", "higher"] | None = None,
        approach: str | None = None,
        why: str | None = None,
        iteration: int | None = None,
        agent: str | None = None,
        project: str | None = None,
    ) -> Answer:
        """Record one iteration of a fix loop, and get its verdict and any `next_fix_guidance`.

        `result` is `achieved`, `partial`, `not_achieved`, `failed` or `blocked`. `value` is what
        you measured, and `why` is why it fell short. The first attempt creates the goal. With
        `iteration`, repeating the call changes nothing. `direction` says which values are better.
        Do as the answer's `action` says: `continue`; `wait`, and call `get_guidance` until it says
        otherwise; or `stop` working on the goal. `action_reason` says why.
        """
        return self._post(
            self._route(project, "goals", goal, "attempts"),
            result=result,
            value=value,
            target=target,
            direction=direction,
            approach=approach,
            why=why,
            iteration=iteration,
            agent=agent or self.agent,
        )

    def report_gaps(
        self,
        spec: str,
        iteration: int,
        gaps: list[ReportedGap],
        loop_status: str | None = None,
        max_iterations: int | None = None,
        project: str | None = None,
    ) -> Answer:
        """Report a clarification loop's iteration and all of its gaps. One left out has gone.

        Returns refined questions, people's decisions, and `action`: continue, retry or terminate.
        """
        answer: Answer = self.connection.put(
            self._route(project, "specs", spec),
            iteration=iteration,
            gaps=gaps,
            loop_status=loop_status,
            max_iterations=max_iterations,
        )
        return answer

    def get_guidance(
        self, goal: str | None = None, spec: str | None = None, project: str | None = None
    ) -> Answer:
        """Get a goal's `next_fix_guidance` and consultations, or a spec's decisions and action."""
        if bool(goal) == bool(spec):
            raise ToolError("Give either `goal` or `spec`.")
        steps = ("goals", goal) if goal else ("specs", spec)
        answer: Answer = self.connection.get(self._route(project, *steps))
        return answer

    def list_stale_work(
        self, stale: str | None = None, assignee: str | None = None, project: str | None = None
    ) -> Answer:
        """List the stale gaps, stuck goals and stale beads that the last patrol found.

        With `stale`, a duration such as `30m`, the beads are those in progress and idle for longer.
        `more` names the lists that were cut short. An empty list proves little unless `project`
        shows a recent patrol and current sources.
        """
        level = None if stale else "stale"
        pages = {
            "gaps": self._list(project, "gaps", level="stale"),
            "goals": self._list(project, "goals", level="stale"),
            "beads": self._list(project, "beads", level=level, stale=stale, assignee=assignee),
        }
        return {kind: page["results"] for kind, page in pages.items()} | {
            "more": [kind for kind, page in pages.items() if page["next"]],
            "project": self.connection.get(self._route(project)),
        }

    def _post(self, path: str, **body: object) -> Answer:
        answer: Answer = self.connection.post(path, **body)
        return answer

    def _list(self, project: str | None, kind: str, **query: object) -> Any:
        return self.connection.get(self._route(project, kind), limit=MOST_LISTED, **query)

    def _route(self, project: str | None, *steps: object) -> str:
        if not (project or self.project):
            self.project = self._only_project()
        return route(project or self.project or "", *steps)

    def _only_project(self) -> str:
        slugs: list[str] = [each["slug"] for each in self.connection.get("projects/")["results"]]
        if not slugs:
            raise ToolError("There is no project yet. Create one with `stalework sync PATH`.")
        if len(slugs) > 1:
            raise ToolError(f"Give `project`, which is one of: {', '.join(slugs)}.")
        return slugs[0]

    def _name(self, agent: str | None) -> str:
        if name := agent or self.agent:
            return name
        raise ToolError("Give `agent`: the name under which you hold beads.")


def build_server(tools: Tools) -> MCPServer:
    server = MCPServer(
        "stalework", instructions=INSTRUCTIONS, version=version("stalework"), log_level="WARNING"
    )
    reading = (tools.get_guidance, tools.list_stale_work)
    reporting = (
        tools.heartbeat,
        tools.read_messages,
        tools.answer_message,
        tools.report_attempt,
        tools.report_gaps,
    )
    for tool in (*reporting, *reading):
        # Each tool only adds a report to Stalework's own records. Unless told so, Codex asks for
        # approval of every heartbeat.
        hints = ToolAnnotations(
            read_only_hint=tool in reading, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(_explaining(tool), description=inspect.getdoc(tool), annotations=hints)
    return server


def _explaining(tool: Callable[..., Answer]) -> Callable[..., Answer]:
    """The SDK shows a model the message of a ToolError, and of no other."""

    @wraps(tool)
    def call(**arguments: Any) -> Answer:
        try:
            return tool(**arguments)
        except CommandError as error:
            raise ToolError(error.message) from error

    return call
