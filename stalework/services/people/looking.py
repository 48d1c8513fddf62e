"""When a person looked at the inbox."""

from datetime import datetime

from stalework.models import User
from stalework.queries.recap import last_look


def note_look(user: User, *, now: datetime) -> None:
    user.looked_before, user.looked_at = last_look(user, now), now
    user.save(update_fields=["looked_before", "looked_at"])
