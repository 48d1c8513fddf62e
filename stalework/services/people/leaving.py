"""What becomes of the tokens and invitations of someone who leaves a project, or steps down.

They have seen each secret, so any of these would let them keep the role that they lost.
"""

from datetime import datetime

from django.db.models import Q, QuerySet

from stalework.models import Project, Role, Token, User
from stalework.models.people import TokenQuerySet
from stalework.services.history import record
from stalework.services.people.tokens import revoke_token

_DECIDING = Role.at_least(Role.REVIEWER)


def take_back_access(project: Project, *, user: User, by: object, now: datetime) -> None:
    """Call it once the role has changed. Agents and syncs depend on their tokens, so those stay."""
    if user.is_active and Project.objects.visible_to(user, Role.ADMIN).contains(project):
        return
    for invitation in project.invitations.made_by(user):
        invitation.delete()
        record(project, "invitation withdrawn", invitation.email, by=by, now=now)
    # A machine is its owner's, and is sent the replies that people write to its runs.
    personal = Q(role__in=_DECIDING) | Q(machine__isnull=False)
    for token in _beyond_role(project, user).working().filter(personal):
        revoke_token(token, by=by, now=now)
    if left := _names(_beyond_role(project, user).working()):
        record(project, "tokens left", f"Made by {user}, and still working: {left}", by=by, now=now)


def token_notices(project: Project, *, user: User, since: datetime) -> list[str]:
    """What whoever changed the role has to know about this person's tokens."""
    tokens, notices = _beyond_role(project, user), []
    revoked = tokens.filter(revoked_at__gte=since)
    if deciding := _names(revoked.filter(machine=None)):
        notices.append(f"Revoked the tokens that they made and that can decide: {deciding}.")
    if machines := _names(revoked.exclude(machine=None)):
        notices.append(
            f"Disconnected the machines that used a token of theirs: {machines}. Their runs are "
            "unknown until `stalework connect` is run there with another person's token."
        )
    if left := _names(tokens.working()):
        notices.append(
            f"These tokens that they made still work: {left}. Replace them on the Tokens tab."
        )
    return notices


def _beyond_role(project: Project, user: User) -> TokenQuerySet:
    """The tokens that this person made and that may do more than they now may."""
    if user.is_active and user.is_superuser:
        return project.tokens.none()
    member = project.memberships.filter(user=user, user__is_active=True).first()
    beyond = Role.at_least(member.role)[1:] if member else Role.values
    return project.tokens.made_by(user).filter(role__in=beyond).order_by("pk")


def _names(tokens: QuerySet[Token]) -> str:
    return ", ".join(tokens.values_list("name", flat=True))
