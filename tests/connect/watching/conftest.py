from contextlib import closing

import pytest

from tests.support.machines import Rig


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path)) as made:
        yield made


@pytest.fixture
def agent(rig):
    """Claude Code, at work on its first prompt."""
    started = rig.agent()
    started.fire("SessionStart", source="startup")
    started.fire("UserPromptSubmit", prompt="Mend the checkout page")
    return started
