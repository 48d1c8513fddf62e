"""A repository with stale gaps, and what process tests ask of the installation that serves it."""

from tests.support.checkout import INDEX, SPEC, SPEC_PATH, Checkout
from tests.support.processes import wait_until

LEAD = "lead@example.com"
API = "/api/v1/projects/shop"


def make_shop(folder):
    return Checkout(folder / "shop", spec=SPEC, index=INDEX)


def last_patrol(installation):
    return installation.sql("SELECT patrolled_at FROM stalework_project")[0][0]


def wait_for_patrol(installation, after=None):
    wait_until(lambda: last_patrol(installation) not in (None, after), "a patrol")


def patrol_again(installation):
    """Do what the passing of the interval would, and see a patrol follow."""
    before = last_patrol(installation)
    installation.sql("UPDATE stalework_project SET next_patrol_at = created_at")
    wait_for_patrol(installation, after=before)


def states(installation, table, where="true"):
    rows = installation.sql(f"SELECT state FROM stalework_{table} WHERE {where} ORDER BY id")
    return [state for (state,) in rows]


def accept_gap(server, token):
    decision = {"action": "accept", "reason": "Needs a trial", "decision": "Decide later"}
    response = server.post(f"{API}/specs/001-login/gaps/G-001/decisions/", token, decision)
    assert response.is_success, response.text


def markers(checkout):
    return checkout.text(SPEC_PATH).count("[KNOWN GAP")
