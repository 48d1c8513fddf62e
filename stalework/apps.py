"""What Django sets up for Stalework when it starts."""

import gc

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from stalework import write_queue


class StaleworkConfig(AppConfig):
    name = "stalework"

    def ready(self) -> None:
        connection_created.connect(write_queue.join)
        # At Python's 700, a batch of rows outlives two collections and sets off full ones.
        gc.set_threshold(25_000)
