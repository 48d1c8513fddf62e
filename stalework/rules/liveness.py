"""Whether the holder of a bead is still there. Only evidence of death lets work be taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration
from stalework.rules.listening import Listening, look_again_at
from stalework.rules.policy import PatrolPolicy
from stalework.rules.verdict import latest

HEARTBEAT_STATES = ("working", "waiting", "paused", "exited")


class Presence(StrEnum):
    NOBODY = "nobody"
    PERSON = "person"
    WAITING = "waiting"
    PAUSED = "paused"
    ALIVE = "alive"
    DEAD = "dead"
    SILENT = "silent"
    UNKNOWN = "unknown"

    @property
    def cause(self) -> Cause:
        return Cause(self.value)


THERE = (Presence.ALIVE, Presence.WAITING, Presence.PAUSED)


@dataclass(frozen=True, kw_only=True)
class Holder:
    name: str = ""
    is_person: bool = False
    state: str = ""
    question_number: int = 0
    left_question: str = ""
    """It exited without an answer to this."""
    heartbeat_at: datetime | None = None
    paused_until: datetime | None = None
    note: str = ""
    bead: str = ""
    branch: str = ""
    unpushed: bool = False
    probe: str = ""
    """`alive`, `dead`, `error`, or empty when no probe was run."""
    probed_at: datetime | None = None

    def exited_before(self, moment: datetime | None) -> bool:
        exited_at = self.heartbeat_at if self.state == "exited" else None
        return bool(exited_at and moment and exited_at <= moment)


@dataclass(frozen=True, kw_only=True)
class Signs:
    """What one bead adds to what is known about its holder."""

    last_activity: datetime | None = None
    lease_expires_at: datetime | None = None
    lease_renewed_at: datetime | None = None
    unanswered_ping_at: datetime | None = None
    watching_since: datetime | None = None
    """When patrols resumed after missing some. Silence before it is not the agent's."""
    listening: Listening | None = None
    """Of the site, if the holder's reports depend on it."""
    handed_over_at: datetime | None = None
    """Set if its last activity is a reassignment, which says nothing of the new holder."""


@dataclass(frozen=True)
class Liveness:
    presence: Presence
    evidence: str
    changes_at: datetime | None = None


def assess(holder: Holder, signs: Signs, policy: PatrolPolicy, now: datetime) -> Liveness:
    """The first that fits decides."""
    if not holder.name:
        return Liveness(Presence.NOBODY, "Nobody holds it")
    if holder.is_person:
        return Liveness(Presence.PERSON, f"{holder.name} is a person")
    if holder.state == "waiting":
        return Liveness(Presence.WAITING, _noted(f"{holder.name} waits on a person", holder))
    if holder.state == "paused" and holder.paused_until and now < holder.paused_until:
        evidence = _noted(f"{holder.name} is paused", holder)
        return Liveness(Presence.PAUSED, evidence, holder.paused_until)
    return (
        _alive(holder, signs, policy, now)
        or _dead(holder, signs, policy, now)
        or _unheard(holder, signs, policy, now)
    )


def _noted(evidence: str, holder: Holder) -> str:
    return f"{evidence}: {holder.note}" if holder.note else evidence


def _probe_expires_at(holder: Holder, policy: PatrolPolicy) -> datetime | None:
    return holder.probed_at and holder.probed_at + max(policy.heartbeat_window, 2 * policy.interval)


def _alive(holder: Holder, signs: Signs, policy: PatrolPolicy, now: datetime) -> Liveness | None:
    window = policy.heartbeat_window
    beat = holder.heartbeat_at if holder.state != "exited" else None
    proofs = (
        (beat and beat + window, f"sent a heartbeat within {format_duration(window)}"),
        (signs.lease_expires_at, "holds a live bd lease"),
        (signs.lease_renewed_at and signs.lease_renewed_at + window, "renewed its bd lease"),
        (
            _probe_expires_at(holder, policy) if holder.probe == "alive" else None,
            "passed the probe",
        ),
    )
    for good_until, proof in proofs:
        if good_until and now <= good_until:
            return Liveness(Presence.ALIVE, f"{holder.name} {proof}", good_until)
    return None


def _dead(holder: Holder, signs: Signs, policy: PatrolPolicy, now: datetime) -> Liveness | None:
    seen_at = latest(signs.last_activity, signs.lease_renewed_at)

    def is_news(moment: datetime | None) -> bool:
        return moment is not None and (seen_at is None or moment > seen_at)

    has_exited = holder.state == "exited" and (
        is_news(holder.heartbeat_at) or holder.exited_before(signs.handed_over_at)
    )
    if has_exited and not _unheard_until(holder, signs, policy):
        return Liveness(Presence.DEAD, f"{holder.name} reported that it exited")
    expires_at = _probe_expires_at(holder, policy)
    if holder.probe == "dead" and is_news(holder.probed_at) and expires_at and now <= expires_at:
        return Liveness(Presence.DEAD, f"The probe says that {holder.name} is dead", expires_at)
    return None


def _unheard_until(holder: Holder, signs: Signs, policy: PatrolPolicy) -> datetime | None:
    """If the site may have missed a report, the soonest that the lack of one can mean anything."""
    site, window = signs.listening, policy.heartbeat_window
    if site and holder.heartbeat_at and not site.would_have_heard(holder.heartbeat_at, window):
        return site.since + window
    return None


def _unheard(holder: Holder, signs: Signs, policy: PatrolPolicy, now: datetime) -> Liveness:
    name, silent_at, site = holder.name, None, signs.listening
    if until := _unheard_until(holder, signs, policy):
        last = "reported an exit" if holder.state == "exited" else "was last heard"
        evidence = f"The site has been down since {name} {last}, so it may be at work unheard"
        return Liveness(Presence.UNKNOWN, evidence, look_again_at(until, now))
    if holder.heartbeat_at and holder.state != "exited" and signs.unanswered_ping_at:
        resumed_at = site.since if site else signs.watching_since
        starts = (signs.unanswered_ping_at, resumed_at, holder.paused_until)
        silent_at = max([holder.heartbeat_at, *filter(None, starts)]) + policy.ping_timeout
        if min(now, site.until if site else now) > silent_at and holder.probe != "error":
            waited = format_duration(policy.ping_timeout)
            evidence = f"{name} stopped its heartbeats and left a ping unanswered for {waited}"
            return Liveness(Presence.SILENT, evidence)
    if holder.probe == "error":
        evidence = f"The probe failed for {name}"
    elif holder.state == "exited":
        evidence = f"{name} reported an exit, but the bead has changed since"
    elif holder.heartbeat_at:
        evidence = (
            f"{name} has sent no heartbeat for over {format_duration(policy.heartbeat_window)}"
        )
    elif signs.lease_expires_at:
        evidence = f"The bd lease of {name} expired, which proves nothing"
    else:
        evidence = f"{name} has never sent a heartbeat"
    if silent_at and (silent_at >= now or holder.probe != "error"):
        return Liveness(Presence.UNKNOWN, evidence, look_again_at(silent_at, now))
    return Liveness(Presence.UNKNOWN, evidence)


def is_outage(
    died_at: datetime, deaths: Sequence[datetime], agents: int, policy: PatrolPolicy
) -> bool:
    """Whether enough agents died around `died_at` that a shared cause is likelier than crashes."""
    together = sum(abs(death - died_at) <= policy.stale_threshold for death in deaths)
    return together >= policy.outage_agents and together * 2 > agents
