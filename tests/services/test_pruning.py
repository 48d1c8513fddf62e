from datetime import timedelta

from stalework.backups.tables import kept_models
from stalework.models import Alert, Delivery, Heartbeat
from stalework.services.pruning import prune
from tests.fixtures.make_database import THEN, fill


def sizes():
    return {model.__name__: model._base_manager.count() for model in kept_models()}


def test_only_old_logs_are_pruned(db, tmp_path):
    fill(tmp_path)
    Delivery.objects.update(state=Delivery.State.SENT)
    before = sizes()

    prune(now=THEN + timedelta(days=29))
    assert sizes() == before

    prune(now=THEN + timedelta(days=3650))
    shrunk = {name for name, size in sizes().items() if size < before[name]}
    assert shrunk == {"Heartbeat", "Delivery", "Delivery_alerts", "Alert"}
    assert not Heartbeat.objects.exists()


def test_an_alert_that_was_never_sent_is_kept_however_old(db, tmp_path):
    fill(tmp_path)
    unsent = set(Alert.objects.exclude(deliveries=None))
    unaddressed = set(Alert.objects.filter(addressed_at=None))

    prune(now=THEN + timedelta(days=3650))

    assert unsent
    assert unaddressed
    assert set(Alert.objects.all()) == unsent | unaddressed
