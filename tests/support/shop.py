"""A repository with a stale gap, a goal and a stale bead, for syncing."""

import json

from tests.support.api_client import bead_record
from tests.support.checkout import GOAL, GOAL_PATH, INDEX, SPEC, Checkout

EXPORT_PATH = ".beads/issues.jsonl"
ACCEPT = "specs/001-login/gaps/G-001/decisions/"
ACCEPTANCE = {"action": "accept", "reason": "Needs a trial", "decision": "Decide while building"}


def shop_checkout(folder):
    checkout = Checkout(folder / "shop", spec=SPEC, index=INDEX)
    checkout.put(GOAL_PATH, GOAL)
    checkout.put(EXPORT_PATH, json.dumps(bead_record()) + "\n")
    return checkout
