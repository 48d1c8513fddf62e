"""What an admin can do about a delivery that was refused."""

from datetime import datetime

from django.db import transaction
from django.db.models import TextField, Value
from django.db.models.functions import Concat

from stalework.models import Alert, Delivery
from stalework.rules.verdict import counted
from stalework.services import history
from stalework.services.refusals import lock_project

State = Delivery.State


def send_again(delivery: Delivery, *, by: object, now: datetime) -> int:
    """Queue it, with the earlier refusals of the same destination. Returns how many there were."""
    return _settle(delivery, "alerts sent again", by, now, state=State.PENDING, tries=0, due_at=now)


def dismiss(delivery: Delivery, *, by: object, now: datetime) -> int:
    """Give it up, with the earlier refusals of the same destination. Returns how many."""
    error = Concat(Value(f"Dismissed by {by}. "), "error", output_field=TextField())
    return _settle(delivery, "refusal dismissed", by, now, state=State.DROPPED, error=error)


@transaction.atomic
def _settle(delivery: Delivery, action: str, by: object, now: datetime, **fields: object) -> int:
    """Later refusals stay, since the admin may not have seen them. A repeat finds none."""
    lock_project(delivery.project_id)
    refused = delivery.destination.delivery_set.filter(
        project=delivery.project_id, state=State.REFUSED, pk__lte=delivery.pk
    ).exclude(kind=Delivery.Kind.TEST)
    if delivery.user_id:
        # They were waiting for another recipient, and would now be addressed to this one anew.
        Alert.objects.filter(deliveries__in=refused, addressed_at=None).update(addressed_at=now)
    if count := refused.update(**fields):
        text = f"{counted(count, 'message')} to {delivery.destination}"
        history.record(delivery.project, action, text, by=by, now=now)
    return count
