"""Beads to look at, and forms sent as a browser would send them."""

from datetime import timedelta
from html.parser import HTMLParser

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stalework.models import Agent, Bead, Source
from stalework.services.agents.heartbeats import record_heartbeat
from stalework.services.beads.verdicts import review_beads

HTMX = {"HX-Request": "true"}


def add_beads(project, *keys, idle=timedelta(hours=2), assignee="PinkHill", **fields):
    now = timezone.now()
    if assignee:
        Agent.objects.get_or_create(project=project, name=assignee)
    fields |= {"project": project, "assignee": assignee, "updated_at": now - idle}
    beads = Bead.objects.bulk_create(
        Bead(**{"key": key, "title": f"Work on {key}"} | fields) for key in keys
    )
    review_beads(beads, now=now)
    return beads


def numbered(count, prefix="app"):
    return [f"{prefix}-{number}" for number in range(count)]


def add_source(project, **fields):
    now = timezone.now()
    read = {"origin": ".beads/issues.jsonl", "state": "current", "read_at": now, "synced_at": now}
    return Source.objects.create(project=project, key="beads", **read | fields)


def report(project, agent, **fields):
    record_heartbeat(project, agent=agent, now=timezone.now(), **fields)
    return project.agents.get(name=agent)


def holders(project):
    return dict(project.beads.values_list("key", "assignee"))


def queries_for(client, address):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(address).status_code == 200
    return len(queries)


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "input" and name and attrs.get("type") != "submit":
            if attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs:
                self.values[name] = attrs.get("value", "on" if "checked" in attrs else "")
        elif tag == "select":
            self.select = name
        elif tag == "option" and "selected" in attrs:
            self.values[self.select] = attrs["value"]
        elif tag == "textarea":
            self.textarea, self.values[name] = name, ""

    def handle_endtag(self, tag):
        self.textarea = None

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea] += data.removeprefix("\n")


def submit(client, page, **typed):
    """Send the page's fields back to its own address, with `typed` over them."""
    assert page.status_code in (200, 422)
    fields = _Fields()
    fields.feed(page.text)
    answer = client.post(page.wsgi_request.get_full_path(), fields.values | typed)
    if "form_result=" not in answer.get("Location", ""):
        return answer
    result = client.get(answer.url)
    result.context = answer.context  # The page was drawn when the form was posted.
    return result
