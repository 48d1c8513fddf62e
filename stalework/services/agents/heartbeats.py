"""What an agent reports about itself."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction

from stalework.models import Agent, Heartbeat, Message, Project
from stalework.rules.liveness import HEARTBEAT_STATES, Presence, Signs, assess
from stalework.rules.runs import Run, hear
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.agents.mailbox import collect_messages
from stalework.services.agents.verdicts import reconsider_agent
from stalework.services.batches import assign
from stalework.services.pruning import append_to_log
from stalework.services.refusals import RefusedError, lock_project

REPORTS_KEPT = 50
"""Of each agent. Those that were ignored count apart, so the last that was heeded stays."""
_WORK = ("branch", "unpushed")


@dataclass(frozen=True)
class Beat:
    messages: list[Message]
    ignored: bool = False
    """It was the exit of a run that is not the agent's current one."""


class _Heard(NamedTuple):
    agent_id: int
    may_have_mail: bool = True
    ignored: bool = False


def record_heartbeat(
    project: Project,
    *,
    agent: str,
    run: str = "",
    state: str = "working",
    bead: str | None = None,
    until: datetime | None = None,
    note: str | None = None,
    branch: str | None = None,
    unpushed: bool | None = None,
    automatic: bool = False,
    keep_mail: bool = False,
    through_site: bool = False,
    now: datetime,
) -> Beat:
    """Take a report, and hand over the agent's messages.

    `branch` and `unpushed` carry over. So do `bead` and `note`, within a state and into an exit.
    """
    if state not in HEARTBEAT_STATES:
        raise RefusedError(f"The state is one of {', '.join(HEARTBEAT_STATES)}.", field="state")
    if not agent.strip():
        raise RefusedError("An agent needs a name.", field="agent")
    policy = project.policy.patrol
    until = min(until or now + policy.escalate_after, now + policy.max_pause)
    given = {"bead_key": bead, "note": note, "branch": branch, "unpushed": unpushed}
    report: dict[str, Any] = {"state": state, "paused_until": until if state == "paused" else None}
    report["through_site"] = through_site
    report |= {column: value for column, value in given.items() if value is not None}

    heard = None if state == "exited" else _record_repeat(project, agent, run, report, now)
    heard = heard or _record_news(project, agent, run, report, automatic, now)
    # A run that is leaving would read nothing, so its messages wait for the next.
    if state == "exited" or keep_mail or not heard.may_have_mail:
        return Beat([], heard.ignored)
    return Beat(collect_messages(Agent(pk=heard.agent_id, project=project), now=now))


def _record_repeat(
    project: Project, name: str, run: str, report: dict[str, Any], now: datetime
) -> _Heard | None:
    """Nearly every heartbeat repeats the last. Building its queries would cost most of its time."""
    agents, messages = Agent._meta.db_table, Message._meta.db_table
    given = {column: value for column, value in report.items() if column != "paused_until"}
    adapt = connection.ops.adapt_datetimefield_value
    if until := report["paused_until"]:
        given["paused_until"] = adapt(until)
    same = " AND ".join(f"{column} = %s" for column in given)
    alive_since = adapt(now - project.policy.patrol.heartbeat_window)
    with connection.cursor() as cursor:
        cursor.execute(
            f"""SELECT id, runs, EXISTS(
                    SELECT 1 FROM {messages} m WHERE m.agent_id = a.id AND m.state = %s)
                FROM {agents} a WHERE project_id = %s AND name = %s AND heartbeat_at >= %s
                    AND {same} AND paused_until IS {"NOT NULL" if until else "NULL"}""",
            [Message.State.QUEUED.value, project.pk, name, alive_since, *given.values()],
        )
        key, runs, has_mail = cursor.fetchone() or (0, "[]", False)
        if [each[0] for each in json.loads(runs)[-1:]] != [run]:
            return None
        cursor.execute(f"UPDATE {agents} SET heartbeat_at = %s WHERE id = %s", [adapt(now), key])
    return _Heard(key, has_mail)


@transaction.atomic
def _record_news(
    project: Project, name: str, run: str, report: dict[str, Any], automatic: bool, now: datetime
) -> _Heard:
    lock_project(project.pk)
    agent = find_agents(project, [name])[name]
    agent.project = project
    agent.through_site = report["through_site"]
    before, was_working = _evidence(agent, now), agent.state in ("", "working")
    exited = report["state"] == "exited"
    defers = automatic and report["state"] == "working" and _word_stands(agent, run, now)
    runs, is_current = hear([Run(*each) for each in agent.runs], run, exited=exited)
    agent.runs = [list(each) for each in runs]
    speaks = is_current or (not exited and _has_a_say(agent, run, report["state"]))
    if not is_current and agent.unpushed:
        report = report | {"unpushed": True}
    if defers:
        assign(agent, heartbeat_at=now, **{k: report[k] for k in _WORK if k in report})
    elif speaks:
        _take_report(agent, report, now)
    elif not exited:
        agent.heartbeat_at = now
        agent.unpushed = agent.unpushed or report.get("unpushed", False)
    agent.save()
    if not defers:
        heartbeat = Heartbeat(
            agent=agent,
            at=now,
            run=run,
            state=report["state"],
            bead_key=report.get("bead_key", ""),
            note=report.get("note", ""),
            ignored=not speaks,
        )
        append_to_log([heartbeat], keep=REPORTS_KEPT, of_each=("agent_id", "ignored"))
    if _evidence(agent, now) != before:
        # That a working agent is still there changes no verdict but a stale one.
        stale = project.beads.stale().filter(assignee=name)
        if was_working and agent.state == "working" and not stale.exists():
            history.touch(project.pk)
        else:
            reconsider_agent(agent, now)
    return _Heard(agent.pk, ignored=exited and not is_current)


def _word_stands(agent: Agent, run: str, now: datetime) -> bool:
    """Whether it has a pause or an unanswered question, which a hook knows nothing about."""
    if all(known != run for known, *_ in agent.runs):
        return False
    if agent.state == "waiting":
        return not agent.replies().exists()
    return agent.paused_until is not None and now < agent.paused_until


def _take_report(agent: Agent, report: dict[str, Any], now: datetime) -> None:
    state, was, asked = report["state"], agent.state, agent.question
    if state not in (agent.state, "exited"):
        agent.bead_key = agent.note = ""
    assign(agent, heartbeat_at=now, **report)
    is_left = state == "exited" and asked and not _has_read_a_reply(agent)
    agent.left_question = asked if is_left else ""
    asks_anew = state == "waiting" and agent.question != asked
    if state != was or asks_anew:
        agent.state_since = now
    if asks_anew:
        agent.question_number += 1
        Message.objects.queued().filter(agent=agent, kind=Message.Kind.REPLY).update(outdated=True)


def _has_read_a_reply(agent: Agent) -> bool:
    return agent.replies().exclude(state=Message.State.QUEUED).exists()


def _has_a_say(agent: Agent, run: str, state: str) -> bool:
    """A run beside the current one may ask or pause, and may take its own word back."""
    if state != "working":
        return True
    heeded = agent.heartbeats.filter(ignored=False).order_by("pk")
    return heeded.values_list("run", flat=True).last() == run


def _evidence(agent: Agent, now: datetime) -> tuple[object, ...]:
    """All that the verdicts on its beads take from an agent."""
    holder, policy = agent.holder(), agent.project.policy.patrol
    liveness = assess(holder, Signs(), policy, now)
    is_heard = bool(agent.heartbeat_at and now <= agent.heartbeat_at + policy.heartbeat_window)
    note = agent.note if liveness.presence in (Presence.WAITING, Presence.PAUSED) else ""
    exited_at = agent.heartbeat_at if agent.state == "exited" else None
    asks_about = agent.bead_key if agent.state == "waiting" else ""
    pause = agent.paused_until
    return liveness.presence, is_heard, note, pause, exited_at, asks_about, agent.left_question
