"""Who may do what. Every route needs a row, and a method that a row leaves out is for nobody.

`{id}` is the number of a row of the project `shop`. A POST to a page repeats the query as its body.
"""

ACTORS = ("anonymous", "outsider", "agent", "viewer", "reviewer", "admin", "superuser")
"""The outsider is an admin of another project. An agent has only a token, and a superuser none."""

ANYONE = frozenset(ACTORS)
SUPERUSER = frozenset({"superuser"})
ADMIN = SUPERUSER | {"admin"}
REVIEWER = ADMIN | {"reviewer"}
VIEWER = REVIEWER | {"viewer"}
SIGNED_IN = VIEWER | {"outsider"}
ANY_ADMIN = ADMIN | {"outsider"}
NOBODY = frozenset()

REVIEWER_TOKEN = frozenset({"reviewer", "admin"})
AGENT_TOKEN = REVIEWER_TOKEN | {"agent"}
VIEWER_TOKEN = AGENT_TOKEN | {"viewer"}
ANY_TOKEN = VIEWER_TOKEN | {"outsider"}


def form(who):
    return {"GET": who, "POST": who}


LINKS = {
    "/invitation/{invitation}/": form(ANYONE),
    "/unsubscribe/{unsubscribe}/": form(ANYONE),
    "/password/set/{password}/": form(ANYONE),
    # There is a superuser, so even the right key is dead.
    "/setup/{setup}/": form(NOBODY),
}
"""Whoever has one of these was sent it."""

PAGES = {
    "/login/": form(ANYONE),
    "/logout/": {"POST": ANYONE},
    "/password/": form(SIGNED_IN),
    "/password/reset/": form(ANYONE),
    "/healthz": {"GET": ANYONE},
    "/api/v1/docs/": {"GET": ANYONE},
    "/api/v1/schema/": {"GET": ANYONE},
    # The inbox
    "/": {"GET": SIGNED_IN},
    "/pulse/": {"GET": SIGNED_IN},
    "/insights/": {"GET": SIGNED_IN},
    "/escalations/{id}/": {"GET": VIEWER},
    "/escalations/{id}/staffing/": {"GET": VIEWER},
    "/escalations/{id}/controls/": {"GET": VIEWER},
    "/escalations/group/?group=holder%3DPinkHill%26newest%3D{id}": {"GET": SIGNED_IN},
    "/escalations/accept/?escalation={id}": form(REVIEWER),
    "/projects/shop/incidents/1/wake/": {"POST": REVIEWER},
    "/backlog/": {"GET": SIGNED_IN},
    "/recap/": {"GET": SIGNED_IN},
    "/recap/looked/": {"POST": SIGNED_IN},
    "/escalations/act/?escalation={id}&action=acknowledge": {"POST": REVIEWER},
    # Gaps
    "/gaps/": {"GET": SIGNED_IN},
    "/gaps/{id}/": {"GET": VIEWER},
    "/gaps/decide/?gap={id}": form(REVIEWER),
    "/gaps/draft/?gap={id}": {"POST": REVIEWER},
    "/gaps/consult/?gap={id}": form(REVIEWER),
    "/gaps/{id}/consult/": form(REVIEWER),
    "/gaps/{id}/review-date/": {"POST": REVIEWER},
    "/gaps/changes/": {"GET": SIGNED_IN},
    "/specs/": {"GET": SIGNED_IN},
    "/specs/{id}/": {"GET": VIEWER},
    "/specs/{id}/stop/": {"POST": REVIEWER},
    "/specs/{id}/resume/": {"POST": REVIEWER},
    "/known-gaps/": {"GET": SIGNED_IN},
    "/known-gaps/export.csv": {"GET": SIGNED_IN},
    "/known-gaps/export.md": {"GET": SIGNED_IN},
    "/changes/{id}/results/": {"GET": VIEWER},
    "/changes/{id}/cancel/": {"POST": REVIEWER},
    "/changes/{id}/retry/": {"POST": REVIEWER},
    # Goals
    "/goals/": {"GET": SIGNED_IN},
    "/goals/{id}/": {"GET": VIEWER},
    "/goals/{id}/decide/?action=defer": {"POST": REVIEWER},
    "/goals/decide/?goal={id}": form(REVIEWER),
    "/goals/{id}/consult/": form(REVIEWER),
    "/consultations/": {"GET": SIGNED_IN},
    "/consultations/{id}/": {"GET": VIEWER},
    "/consultations/{id}/answer/": {"POST": REVIEWER},
    "/consultations/{id}/decide/?action=cancel": {"POST": REVIEWER},
    # Beads
    "/beads/": {"GET": SIGNED_IN},
    "/beads/abandoned/": {"GET": SIGNED_IN},
    "/beads/{id}/": {"GET": VIEWER},
    "/beads/reassign/?bead={id}": form(REVIEWER),
    "/beads/reassign/?agent={id}": form(REVIEWER),
    "/beads/reassign/?escalation={id}": form(REVIEWER),
    "/agents/": {"GET": SIGNED_IN},
    "/agents/{id}/": {"GET": VIEWER},
    "/agents/{id}/switches/": {"POST": REVIEWER},
    "/agents/{id}/reply/": {"POST": REVIEWER},
    "/agents/{id}/delete/": {"POST": REVIEWER},
    # Runs
    "/runs/{id}/": {"GET": VIEWER},
    "/runs/{id}/parts/": {"GET": VIEWER},
    "/runs/{id}/reply/": {"POST": REVIEWER},
    "/runs/{id}/decide/?action=stop": {"POST": REVIEWER},
    "/beads/{id}/start/": {"POST": REVIEWER},
    # Projects
    "/projects/": {"GET": SIGNED_IN},
    "/new-project/": form(ANY_ADMIN),
    "/projects/shop/": {"GET": VIEWER},
    "/projects/shop/connect/": {"POST": ADMIN},
    "/projects/shop/path/": {"POST": SUPERUSER},
    "/projects/shop/branch/": {"POST": ADMIN},
    "/projects/shop/delete/": form(ADMIN),
    "/projects/shop/history/": {"GET": VIEWER},
    "/projects/shop/settings/": {"GET": VIEWER, "POST": ADMIN},
    "/projects/shop/settings/preview/?patrol.stale_threshold=2h": {"GET": VIEWER},
    "/projects/shop/replay/": {"POST": ADMIN},
    "/projects/shop/replay/apply/?threshold=2h": {"POST": ADMIN},
    "/projects/shop/members/": {"GET": VIEWER, "POST": ADMIN},
    "/projects/shop/members/join/": {"POST": ADMIN},
    "/projects/shop/tokens/": form(ADMIN),
    "/members/{id}/role/?role=admin": {"POST": ADMIN},
    "/members/{id}/remove/": {"POST": ADMIN},
    "/invitations/{id}/withdraw/": {"POST": ADMIN},
    "/tokens/{id}/revoke/": {"POST": ADMIN},
    "/sources/{id}/": {"GET": VIEWER},
    "/sources/{id}/accept-loss/": {"POST": REVIEWER},
    # Alerts
    "/alerts/": form(SIGNED_IN),
    "/alerts/test/": {"POST": SIGNED_IN},
    "/projects/shop/alerts/": {"GET": ADMIN},
    "/projects/shop/alerts/channels/": {"POST": SUPERUSER},
    "/channels/{id}/test/": {"POST": ADMIN},
    "/channels/{id}/remove/": {"POST": ADMIN},
    "/deliveries/{id}/send-again/": {"POST": ADMIN},
    "/deliveries/{id}/dismiss/": {"POST": ADMIN},
}


def admin_of(model, *, add=NOBODY, change=NOBODY, delete=NOBODY, view=ANY_ADMIN):
    """An outsider gets the lists and the forms that add, but never a row of `shop`."""
    root, own = f"/admin/stalework/{model}/", view - {"outsider"}
    return {
        root: form(view),
        root + "add/": form(add),
        root + "{id}/change/": {"GET": own, "POST": change},
        root + "{id}/history/": form(own),
        root + "{id}/delete/": form(delete),
        # It only redirects to the change page, whatever the number.
        root + "{id}/": form(ANY_ADMIN),
    }


EDITABLE = {"add": ANY_ADMIN, "change": ADMIN, "delete": ADMIN}
ADMIN_SITE = {
    "/admin/": form(ANY_ADMIN),
    "/admin/stalework/": form(ANY_ADMIN),
    "/admin/jsi18n/": {"GET": ANY_ADMIN},
    "/admin/login/": form(NOBODY),
    "/admin/logout/": {"POST": ANY_ADMIN},
    "/admin/password_change/": form(ANY_ADMIN),
    "/admin/password_change/done/": {"GET": ANY_ADMIN},
    "/admin/autocomplete/?app_label=stalework&model_name=gap&field_name=spec": {"GET": ANY_ADMIN},
    "/admin/r/{bead_type}/{id}/": form(NOBODY),
    "/admin/nothing-here": form(NOBODY),
    "/admin/stalework/user/{id}/password/": form(SUPERUSER),
    **admin_of("user", view=SUPERUSER, add=SUPERUSER, change=SUPERUSER),
    **admin_of("project", add=SUPERUSER, change=ADMIN),
    **admin_of("membership", add=SUPERUSER, change=ADMIN, delete=ADMIN),
    **admin_of("spec", **EDITABLE),
    **admin_of("gap", **EDITABLE),
    **admin_of("goal", **EDITABLE),
    **admin_of("bead", **EDITABLE),
    **admin_of("agent", add=ANY_ADMIN, change=ADMIN, delete=ADMIN),
    **admin_of("escalation"),
    **admin_of("change"),
    **admin_of("consultation"),
    **admin_of("event"),
}

READ = {"GET": VIEWER_TOKEN}
REPORT = {"POST": AGENT_TOKEN}
DECIDE = {"POST": REVIEWER_TOKEN}
PROJECT_API = {
    "": READ,
    "escalations/": READ,
    "escalations/{id}/": READ,
    "escalations/{id}/history/": READ,
    "escalations/{id}/acknowledge/": DECIDE,
    "escalations/{id}/snooze/": DECIDE,
    "escalations/{id}/reopen/": DECIDE,
    "escalations/{id}/assign/": DECIDE,
    "escalations/{id}/comment/": DECIDE,
    "gaps/": READ,
    "known-gaps/": READ,
    "specs/": READ,
    "specs/checkout/": READ | {"PUT": AGENT_TOKEN},
    "specs/checkout/resume/": DECIDE,
    "specs/checkout/gaps/G-001/decisions/": DECIDE,
    "goals/": READ,
    "goals/G1/": READ | {"PUT": AGENT_TOKEN},
    "loops/G1/": {"PUT": AGENT_TOKEN},
    "goals/G1/attempts/": REPORT,
    "goals/G1/consultations/": REPORT,
    "goals/G1/decisions/": DECIDE,
    "goals/G1/guidance/": {"PUT": REVIEWER_TOKEN, "DELETE": REVIEWER_TOKEN},
    "consultations/": READ,
    "consultations/{id}/": READ,
    "consultations/{id}/answer/": DECIDE,
    "consultations/{id}/decisions/": DECIDE,
    "beads/": READ | REPORT,
    "beads/shop-1/": READ,
    "reassignments/": DECIDE,
    "pings/": DECIDE,
    "bead-decisions/": DECIDE,
    "goal-decisions/": DECIDE,
    "heartbeats/": REPORT,
    "agents/": READ,
    "agents/PinkHill/": READ | {"PATCH": REVIEWER_TOKEN, "DELETE": REVIEWER_TOKEN},
    "messages/": READ | DECIDE,
    "messages/collect/": REPORT,
    "messages/{id}/answer/": REPORT,
    "machines/": REPORT,
    # These take a machine's own token, which none of the actors has.
    "machines/own/": {"DELETE": NOBODY},
    "machines/exchange/": {"POST": NOBODY},
    "runs/": READ,
    "runs/s1/": READ,
    "runs/s1/decisions/": DECIDE,
    "beads/shop-1/decisions/": DECIDE,
    "changes/": READ,
    "changes/{id}/": READ,
    "changes/{id}/cancel/": DECIDE,
    "changes/{id}/retry/": DECIDE,
    "sync/": READ | REPORT,
    "sync/outcomes/": REPORT,
    "sync/replay/": REPORT,
}
API = {
    "/metrics": {"GET": ANY_TOKEN},
    "/api/v1/projects/": {"GET": ANY_TOKEN},
    "/api/v1/nothing-here/": form(NOBODY),
    **{f"/api/v1/projects/shop/{path}": methods for path, methods in PROJECT_API.items()},
}

TABLE = LINKS | PAGES | ADMIN_SITE | API

NEW_PASSWORD = "new_password1=a+new+passphrase&new_password2=a+new+passphrase"
CHANGED_PASSWORD = f"old_password=correct+horse+battery&{NEW_PASSWORD}"
FILLED = {
    "/invitation/{invitation}/": "password=a+new+passphrase&confirmation=a+new+passphrase",
    "/password/set/{password}/": NEW_PASSWORD,
    "/login/": "username=root@example.com&password=correct+horse+battery",
    "/password/": CHANGED_PASSWORD,
    "/password/reset/": "email=root@example.com",
    "/gaps/decide/?gap={id}": "action=accept&reason=Later&decision=Go+on&version={Gap}",
    "/gaps/consult/?gap={id}": "prompt_{id}=Why&version={Gap}",
    "/gaps/{id}/consult/": "prompt=Why&version={Gap}",
    "/goals/{id}/decide/?action=defer": "note=Later&version={Goal}",
    "/goals/decide/?goal={id}": "decision=defer&note=Later&seen={id}:{Goal}",
    "/consultations/{id}/answer/": "approach=Try+less&confidence=medium",
    "/beads/reassign/?bead={id}": "action=ping",
    "/beads/reassign/?agent={id}": "action=release",
    "/beads/reassign/?escalation={id}": "action=release",
    "/agents/{id}/switches/": "backup=on",
    "/agents/{id}/reply/": "text=Yes",
    "/runs/{id}/reply/": "text=Yes",
    "/beads/{id}/start/": "version={Bead}",
    "/new-project/": "name=Till&slug=till",
    "/projects/shop/members/": "email=guest@example.com&role=viewer",
    "/projects/shop/tokens/": "name=ci&role=agent",
    "/projects/shop/delete/": "slug=shop",
    "/alerts/": "time_zone=UTC&project-{id}=1",
    "/projects/shop/alerts/channels/": (
        "name=Pager&kind=webhook&address=https://pager.example/&least_severity=1"
    ),
    "/admin/password_change/": CHANGED_PASSWORD,
    "/admin/stalework/bead/": "action=ping&_selected_action={id}&assignee=Ash",
    "/admin/stalework/agent/add/": "project={id}&name=BlueLake",
    "/admin/stalework/membership/{id}/change/": "role=viewer",
    "/admin/stalework/membership/{id}/delete/": "post=yes",
}
"""What a person types into a form, beside its row's query. `{Gap}` is the version of that row."""
