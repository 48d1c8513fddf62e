"""What Stalework stores. Only the services write it."""

from stalework.models.agents import Agent, Heartbeat, Message
from stalework.models.alerts import Alert, Channel, Delivery
from stalework.models.beads import Bead, Link
from stalework.models.changes import Change
from stalework.models.consultations import Consultation
from stalework.models.escalations import Escalation
from stalework.models.gaps import Attempt, Gap, KnownGap, Spec
from stalework.models.goals import Goal, Iteration
from stalework.models.history import Event, Tally
from stalework.models.invitations import Invitation
from stalework.models.machines import Command, Machine
from stalework.models.people import Membership, Role, Token, User
from stalework.models.projects import Project
from stalework.models.runs import Claim, Run, RunSession, Step
from stalework.models.sources import Source

__all__ = [
    "Agent",
    "Alert",
    "Attempt",
    "Bead",
    "Change",
    "Channel",
    "Claim",
    "Command",
    "Consultation",
    "Delivery",
    "Escalation",
    "Event",
    "Gap",
    "Goal",
    "Heartbeat",
    "Invitation",
    "Iteration",
    "KnownGap",
    "Link",
    "Machine",
    "Membership",
    "Message",
    "Project",
    "Role",
    "Run",
    "RunSession",
    "Source",
    "Spec",
    "Step",
    "Tally",
    "Token",
    "User",
]  # fmt: skip


WATCHED: tuple[type[Gap], type[Goal], type[Bead]] = (Gap, Goal, Bead)
"""The items that get a verdict."""
