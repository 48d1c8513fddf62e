"""Reads a page's forms, and sends one as a browser without scripts would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    action: str
    fields: dict = field(default_factory=dict)
    """The hidden ones."""

    def send(self, client, *, follow=False, **typed):
        return client.post(self.action, self.fields | typed, follow=follow)


class _Reader(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.is_inside = address, [], False

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.is_inside = given.get("method") == "post"
            if self.is_inside:
                self.forms.append(Form(given.get("action") or self.address))
        elif self.is_inside and given.get("type") == "hidden":
            self.forms[-1].fields[given["name"]] = given.get("value", "")


def forms_on(response):
    reader = _Reader(response.wsgi_request.get_full_path())
    reader.feed(response.text)
    return reader.forms


def form_at(client, page, action=None):
    """The form on `page` that posts to `action`, or else to the page itself."""
    return next(form for form in forms_on(client.get(page)) if form.action == (action or page))
