"""Settings of the django-q2 clusters, and of what watches them."""

from typing import Any

from dashboard.settings import environment


def _broker() -> dict[str, str]:
    if not environment.variable("REDIS_URL"):
        return {"orm": "default"}
    environment.address("REDIS_URL", ("redis", "rediss", "unix"), needs_host=False)
    return {"redis": environment.variable("REDIS_URL")}


_TASK_SECONDS = 2000

STALEWORK_METRICS_TOKEN = environment.variable("METRICS_TOKEN")
STALEWORK_WATCHDOG_SECONDS = environment.count("WATCHDOG_SECONDS", 60)

Q_CLUSTER: dict[str, Any] = {
    "name": "stalework",
    # Queues of their own, so that neither a long sync nor a slow model holds up an alert.
    "ALT_CLUSTERS": {
        "errands": {"scheduler": False},
        "consultations": {"scheduler": False, "recycle": 1},
        # What `serve` and `worker` select for every queue, since their dispatcher schedules.
        "supervised": {"scheduler": False},
    },
    "workers": environment.count("WORKERS", 2),
    "timeout": _TASK_SECONDS,
    # A task that is taken may wait behind two others, and must not be offered again meanwhile.
    "retry": 4 * _TASK_SECONDS,
    "queue_limit": 1,
    "ack_failures": True,
    "catch_up": False,
    "save_limit": -1,
    "max_rss": 150_000,
    "poll": 0.5,
    **_broker(),
}
