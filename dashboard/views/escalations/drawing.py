"""The HTML of the inbox's rows. As a template, it took half of the page's time."""

from dataclasses import dataclass
from html import escape

from django.template import Context
from django.utils.safestring import SafeString

from dashboard.submissions.tag import csrf_token
from dashboard.templatetags.stalework import age, ago, severity_tag, sparkline, state_tag
from dashboard.templatetags.stalework import truncatechars as cut
from dashboard.views.escalations.accepting import seen_of
from dashboard.views.escalations.offers import label_of
from dashboard.views.escalations.rows import ShownRow
from dashboard.views.panels import address
from stalework.models import Escalation
from stalework.models.escalations import UnderWay
from stalework.rules.verdict import Severity

_ROW = (
    '<tr id="row-{}" data-row{}>\n<td class="pick">{}</td>\n'
    '<td class="main"><a class="title" dir="auto" href="{}"{}>{}</a>\n<small>{}</small></td>\n'
    '<td class="{}"><span class="tag">{}</span> {}</td>\n'
    '<td class="nowrap" data-label="Stalled for">{}</td>\n<td class="act">{}</td>\n</tr>\n'
)
_BOX = (
    '<input type="checkbox" form="bulk" data-is="{} {}{}" name="{}" value="{}"{} aria-label="{}">'
)
_ACCEPT = (
    '<form method="post" action="{0}" hx-post="{0}" hx-swap="none">{1}'
    '<input type="hidden" name="escalation" value="{2}">'
    '<input type="hidden" name="seen" value="{3}">'
    '<button type="submit" class="proposal{4}" data-accept>{5}</button></form>'
)


def _html(pattern: str, *values: object) -> SafeString:
    """As `format_html`, without its care for lazy texts."""
    escaped = [each if type(each) is SafeString else escape(str(each)) for each in values]
    return SafeString(pattern.format(*escaped))


@dataclass
class Drawing:
    """What the rows of one page share."""

    deciding: set[int]
    opened: Escalation | None
    shows_state: bool
    token: str

    def row(self, shown: ShownRow) -> str:
        lead = shown.row.lead
        decides = lead.project_id in self.deciding
        return _html(
            _ROW,
            lead.pk,
            SafeString(' class="current"' if self.opened and self.opened in shown else ""),
            _box(shown) if decides and not lead.resolved_at else "",
            shown.url or address("escalation", lead.pk),
            _target(shown),
            cut(shown.title, 160),
            _place(shown),
            shown.wording.tone,
            shown.wording.tag,
            self._why(shown),
            shown.length or age(shown.row.since),
            self._action(shown) if decides and shown.is_undecided else _link(shown, "View"),
        )

    def _why(self, shown: ShownRow) -> SafeString:
        row, lead, parts = shown.row, shown.row.lead, []
        if row.worst == Severity.CRITICAL and (row.is_group or lead.kind != "gap"):
            parts.append(severity_tag(row.worst))
        if self.shows_state or not shown.is_undecided:
            parts.append(state_tag(shown.standing))
        if lead.goal_id and not row.is_group:
            parts.append(sparkline(shown.words.values, "The goal's latest values"))
        if lead.under_way:
            parts.append(_html("<small>{}</small>", under_way(lead.under_way)))
        elif back := cut(lead.came_back, 220):
            parts.append(_html('<small class="clamp"><b>Back again:</b> {}</small>', back))
        if shown.rest:
            parts.append(_html('<small class="clamp">{}</small>', cut(shown.rest, 220)))
        if shown.proposal:
            what, why = shown.proposal
            pattern = '<small class="clamp proposed"><b>{}:</b> {}</small>'
            parts.append(_html(pattern, what, cut(why, 220)))
        return SafeString("\n".join(parts))

    def _action(self, shown: ShownRow) -> str:
        lead = shown.row.lead
        if offer := shown.offer:
            pattern = '<a class="button proposal{}" href="{}" data-panel data-accept>{}</a>'
            return _html(pattern, " long" if len(offer.label) > 14 else "", offer.url, offer.label)
        if shown.row.is_group or not lead.suggestion:
            return _link(shown, shown.wording.button)
        width, label = " long" if lead.suggested_assignee else "", cut(label_of(lead), 32)
        action = address("escalation-accept")
        return _html(_ACCEPT, action, self.token, lead.pk, seen_of(lead), width, label)


def draw_rows(context: Context, rows: list[ShownRow]) -> SafeString:
    shared = context["deciding"], context["opened"], context["shows_state"]
    return SafeString("".join(map(Drawing(*shared, csrf_token(context)).row, rows)))


def under_way(going: UnderWay) -> SafeString:
    pattern = "{}, by {}. Back in the inbox {} unless the work moves."
    return _html(pattern, cut(going.what, 100), cut(going.by, 60), ago(going.until))


def _target(shown: ShownRow) -> str:
    return " data-panel" if shown.url and not shown.is_backlog else ""


def _link(shown: ShownRow, label: str) -> str:
    pattern = '<a class="button" href="{}"{}>{}</a>'
    return _html(pattern, shown.url, _target(shown), label) if shown.url else ""


def _box(shown: ShownRow) -> SafeString:
    row, lead = shown.row, shown.row.lead
    kind = "bead" if row.is_group and lead.kind != "run" else lead.kind
    traits = kind, shown.standing, " proposed" if row.proposals and shown.is_undecided else ""
    if row.is_group:
        name = shown.title if lead.bundle else f"the beads of {cut(lead.holder, 60)}"
        count = _html(' data-count="{}"', row.size)
        return _html(_BOX, *traits, "group", shown.group, count, f"Select {name}")
    box = _html(_BOX, *traits, "escalation", lead.pk, "", f"Select {cut(lead.subject, 60)}")
    version = '{}<input type="hidden" form="bulk" name="version" value="{}:{}">'
    return _html(version, box, lead.pk, lead.version)


def _place(shown: ShownRow) -> SafeString:
    """What it is, where, and what hangs on it."""
    row, lead, parts = shown.row, shown.row.lead, list[str]()
    if incident := shown.incident:
        others = f", and {incident.unescalated:,} stale but not escalated yet"
        parts.append(f"{row.size:,} {lead.kind}s{others if incident.unescalated else ''}")
    elif not row.is_group:
        name = lead.subject[-8:] if lead.kind == "run" else cut(lead.subject, 60)
        parts += [_html("{} <code>{}</code>", lead.kind.capitalize(), name), cut(lead.holder, 60)]
    elif not lead.bundle:
        names = ", ".join(cut(subject, 40) for subject in row.subjects)
        more = f" and {row.unnamed:,} more" if row.unnamed else ""
        parts.append(_html("<code>{}</code>{}", names, more))
    spec = f" / {cut(lead.gap.spec, 60)}" if lead.gap and not row.is_group else ""
    parts.append(cut(lead.project, 40) + spec)
    if row.held_up:
        parts.append(f"holding up {row.held_up:,}")
    if lead.assigned_to:
        parts.append(f"assigned to {lead.assigned_to}")
    parts = [part for part in parts if part]
    return _html(" · ".join(["{}"] * len(parts)), *parts)
