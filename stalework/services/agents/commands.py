"""The probe and ping commands, by which any other system reaches an agent."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from stalework.models import Bead, Message, Project
from stalework.queries.agents.holders import liveness_of, with_beads_held
from stalework.repository.files import clean
from stalework.repository.programs import ProgramError, run_program
from stalework.rules.liveness import Presence
from stalework.services import history
from stalework.services.agents.enlisting import find_agents
from stalework.services.agents.mailbox import mark_delivered
from stalework.services.batches import save_rows
from stalework.services.refusals import lock_project

TIMEOUT = 10
AT_ONCE = 8
GIVE_UP_AFTER = timedelta(days=1)
"""After this a message waits for its agent's next heartbeat alone."""


class Reply(NamedTuple):
    output: str = ""
    error: str = ""


def agents_to_probe(project: Project, now: datetime) -> set[str]:
    """Once any bead is idle, all holders: an outage shows only beside those that live.

    And always the dead for whom mail waits, to learn when it can be delivered.
    """
    if not settings.STALEWORK_PROBE_COMMAND:
        return set()
    undeliverable = _queued(project, now).filter(agent__probe="dead")
    names = {*undeliverable.values_list("agent__name", flat=True)}
    held = Bead.objects.in_progress(project).exclude(assignee="")
    if held.filter(updated_at__lt=now - project.policy.patrol.stale_threshold).exists():
        names |= {*held.values_list("assignee", flat=True).distinct()}
        names |= {*project.agents.filter(is_backup=True).values_list("name", flat=True)}
    return names - {*project.agents.filter(is_person=True).values_list("name", flat=True)}


def probe(names: Iterable[str]) -> dict[str, Reply]:
    replies = _ask(settings.STALEWORK_PROBE_COMMAND, dict.fromkeys(names, ""))
    for name, reply in replies.items():
        if not reply.error and reply.output not in ("alive", "dead"):
            replies[name] = Reply(error=f"It printed {reply.output!r}, not alive or dead")
    return replies


@transaction.atomic
def store_probes(project: Project, replies: Mapping[str, Reply], *, now: datetime) -> None:
    """Keep this patrol's answers, and forget those of agents that it did not ask."""
    lock_project(project.pk)
    probed_before = project.agents.exclude(probe="").values_list("name", flat=True)
    agents = list(find_agents(project, {*replies, *probed_before}).values())
    news = []
    for agent in agents:
        reply = replies.get(agent.name, Reply())
        answer = "error" if reply.error else reply.output
        if answer != agent.probe:
            agent.probe_since = now
            news.append(history.event(agent, "probed", reply.error or answer, now=now))
        agent.probe, agent.probe_error, agent.probed_at = answer, reply.error, now
    save_rows(agents, ("probe", "probe_error", "probe_since", "probed_at"))
    history.record_all([each for each in news if each.text])
    # A fresh `dead` may be newer than activity that outdated the last one.
    names = {each.subject for each in news} | {a.name for a in agents if a.probe == "dead"}
    Bead.objects.in_progress(project).filter(assignee__in=names).update(due_at=now)


def push_messages(project: Project, *, now: datetime) -> None:
    """Deliver queued messages through the ping command. A dead agent's wait for its next run."""
    if not settings.STALEWORK_PING_COMMAND:
        return
    queued = _queued(project, now)
    mailboxes = defaultdict(list)
    agents = with_beads_held(project.agents.filter(pk__in=queued.values("agent")), [project])
    dead = [
        agent
        for agent, liveness in zip(agents, liveness_of(list(agents), now), strict=True)
        if liveness.presence is Presence.DEAD
    ]
    for_next_run = Q(agent__in=dead) | Q(agent__state="exited", kind=Message.Kind.REPLY)
    for message in queued.exclude(for_next_run).select_related("agent").order_by("pk"):
        mailboxes[message.agent.name].append(message)
    texts = {name: "".join(map(_line, messages)) for name, messages in mailboxes.items()}
    for name, reply in _ask(settings.STALEWORK_PING_COMMAND, texts).items():
        if reply.error:
            queued.filter(agent__name=name).update(error=reply.error)
        else:
            mark_delivered(mailboxes[name], now=now)
    if texts:
        history.touch(project.pk)


def _line(message: Message) -> str:
    is_quoted = message.question and not message.outdated
    quote = f'You asked "{message.question}". The reply: ' if is_quoted else ""
    return f"[{message.kind} {message.pk}] {quote}{message.wording}\n"


def _queued(project: Project, now: datetime) -> QuerySet[Message]:
    recent = Message.objects.queued().filter(at__gt=now - GIVE_UP_AFTER)
    return recent.filter(agent__project=project, run=None)


def _ask(command: str, texts: Mapping[str, str]) -> dict[str, Reply]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        replies = pool.map(lambda name: _run(command, name, texts[name]), texts)
        return dict(zip(texts, replies, strict=True))


def _run(command: str, name: str, text: str) -> Reply:
    if name.startswith("-"):
        return Reply(error="The name starts with a dash, so the command would take it as an option")
    # The command may type the text into a terminal, where control characters would act.
    typed = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    try:
        done = run_program([*shlex.split(command), name], timeout=TIMEOUT, stdin=typed.encode())
    except (ProgramError, ValueError) as error:
        return Reply(error=str(error))
    output, complaint = (
        clean(stream[:300].decode(errors="replace")).strip()
        for stream in (done.stdout, done.stderr)
    )
    if done.returncode:
        return Reply(error=f"It exited with status {done.returncode}. {complaint}".strip())
    return Reply(output)
