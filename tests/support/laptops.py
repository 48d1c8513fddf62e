"""A machine that reports its runs through the API."""

from itertools import count

from django.utils import timezone

from tests.support.api_client import ProjectClient


class Laptop:
    def __init__(self, api, allow=(), **facts):
        body = {"name": "laptop", "folder": "/src/shop"} | facts
        self.secret = api.post("machines/", body).json()["token"]
        self.api, self.allow = ProjectClient("shop", self.secret), list(allow)
        self.numbers = count(1)

    def event(self, kind, run="s1", **facts):
        at = timezone.now().isoformat()
        return {"kind": kind, "number": next(self.numbers), "run": run, "at": at} | facts

    def post(self, *events, **more):
        report = {"at": timezone.now().isoformat(), "events": events, "allow": self.allow}
        return self.api.post("machines/exchange/", report | {"programs": ["codex"]} | more)

    def tell(self, kind, **facts):
        return self.post(self.event(kind, **facts)).json()

    def begin(self, run="s1", **facts):
        place = {"program": "codex", "agent": "Ash", "folder": "/src/shop", "can_wake": True}
        self.post(self.event("located", run, **place | facts), self.event("prompted", run))
        return self


def shown(api, *names, run="s1"):
    found = api.get(f"runs/{run}/").json()
    return tuple(found[name] for name in names)


def decide(api, action, **body):
    return api.post("runs/s1/decisions/", {"action": action, **body})
