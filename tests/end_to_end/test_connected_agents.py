import subprocess
import sys

import pytest

from tests.support.processes import CHECKOUT
from tests.support.programs import require

pytestmark = pytest.mark.end_to_end


def test_the_real_programs_are_seen_and_got_moving():
    """The scenes share a site, and run inside the programs' own home and network."""
    for name in ("npm", "unshare", "bd"):
        require(name)
    tools = ["tests/tools/with-agents", "tests/tools/with-bd"]
    scenes = [sys.executable, "-m", "pytest", "-q", "tests/end_to_end/agent_scenes.py"]
    assert subprocess.run([*tools, *scenes], cwd=CHECKOUT, stdin=subprocess.DEVNULL).returncode == 0
