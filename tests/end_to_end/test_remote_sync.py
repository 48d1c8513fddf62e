import pytest

from tests.support.checkout import SPEC_PATH
from tests.support.processes import free_port, wait_until
from tests.support.shop import ACCEPT, ACCEPTANCE, shop_checkout

pytestmark = pytest.mark.end_to_end
API = "/api/v1/projects/shop/"


def test_a_decision_on_the_server_reaches_a_repository_elsewhere(stalework, install, tmp_path):
    shop, port = shop_checkout(tmp_path), free_port()
    stalework.run("project", "add", "shop")
    agent, reviewer = (stalework.add_token("shop", role) for role in ("agent", "reviewer"))
    laptop = install("laptop", fresh=True)
    laptop.env |= {"STALEWORK_URL": f"http://127.0.0.1:{port}", "STALEWORK_TOKEN": agent}

    watcher = laptop.start("sync", shop.root, "--watch", "--write", "--every", "1s")
    watcher.wait_for_output("Cannot reach .* Trying again")
    server = stalework.serve("--port", port, "--no-worker")
    watcher.wait_for_output("Synced shop: 1 bead, 1 spec, 1 goal")

    def applied():
        changes = server.get(f"{API}changes/?state=applied", reviewer).json()["results"]
        return [change for change in changes if change["action"] == "accept"]

    assert server.post(API + ACCEPT, reviewer, ACCEPTANCE).status_code == 200
    wait_until(applied, "the change to be read back")
    assert shop.text(SPEC_PATH).count("[KNOWN GAP") == 1
    assert "Needs a trial" in shop.text(SPEC_PATH)
    assert not laptop.home.exists()
    assert "Traceback" not in watcher.output + server.output
