"""Takes the place of Django's `{% csrf_token %}`, so that every form also names its page."""

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from dashboard.submissions.origin import PAGE_FIELD, page_shown

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    token = CsrfTokenNode().render(context)
    if not (request := getattr(context, "request", None)):
        return token
    field = '{}<input type="hidden" name="{}" value="{}">'
    return format_html(field, token, PAGE_FIELD, page_shown(request))
