"""No text is too long for a page, whichever template shows it.

What must stay whole, because it is copied or sent back, goes through `force_escape`.
"""

from html import escape
from typing import Any

from django.template import Context, Template
from django.template.base import VariableNode, render_value_in_context
from django.template.loaders import cached
from django.utils.safestring import SafeString

LONGEST_SHOWN = 24_000
"""More than a form or an agent's report may hold, so none of those is ever cut."""


def excerpt(text: str) -> str:
    if (rest := len(text) - LONGEST_SHOWN) <= 0:
        return text
    return f"{text[:LONGEST_SHOWN]}… [{rest:,} more characters are kept, but not shown here]"


class _Variable(VariableNode):
    def render(self, context: Context) -> str:
        value = self.filter_expression.resolve(context)
        if type(value) is str and context.autoescape:
            return escape(excerpt(value))
        if isinstance(value, SafeString) or type(value) is int:  # Django would try to localise it.
            return str(value)
        return render_value_in_context(value, context)


class Loader(cached.Loader):
    def get_template(self, *args: Any, **kwargs: Any) -> Template:
        template = super().get_template(*args, **kwargs)
        if not vars(template).get("is_bounded"):
            for node in template.nodelist.get_nodes_by_type(VariableNode):
                node.__class__ = _Variable
            vars(template)["is_bounded"] = True
        return template
