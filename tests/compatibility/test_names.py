"""Every Python name that 0.1.0 offered is still there, and takes the calls that it took."""

import ast
import inspect
import pkgutil
from collections import defaultdict

import pytest

from tests.fixtures.record_0_1_0 import KEPT

OFFERED = defaultdict(list)
for line in (KEPT / "names.txt").read_text().splitlines():
    OFFERED[line.partition(":")[0]].append(line)


def calls(parameters):
    """The fullest call by position, the fullest by keyword, and the shortest."""
    given = ast.parse(f"def old({parameters}: ...").body[0].args
    only, either, named = (
        [each.arg for each in group] for group in (given.posonlyargs, given.args, given.kwonlyargs)
    )
    placed = only + either
    needed = [name for name, default in zip(named, given.kw_defaults, strict=True) if not default]
    return [
        (placed, named),
        (only, either + named),
        (placed[: len(placed) - len(given.defaults)], needed),
    ]


def fault(line):
    name, _, parameters = line.partition("(")
    try:
        value = pkgutil.resolve_name(name)
        for placed, named in calls(parameters) if parameters else []:
            signature = inspect.signature(value)
            signature.bind(*placed, **dict.fromkeys(named))
            if list(signature.parameters)[: len(placed)] != placed:
                return f"{line}: the order is now {list(signature.parameters)}"
    except (ImportError, AttributeError, TypeError) as error:
        return f"{line}: {error}"
    return None


@pytest.mark.parametrize("module", OFFERED)
def test_what_a_module_offered_is_still_offered(module):
    assert not (faults := list(filter(None, map(fault, OFFERED[module])))), "\n".join(faults)


@pytest.mark.parametrize(
    "line",
    [
        "stalework.gone:patrol",
        "stalework.tasks:gone",
        "stalework.tasks:patrol(project)",
        "stalework.tasks:patrol(project_id=...)",
        "stalework.tasks:patrol(project_id, *, wait=...)",
        "stalework.tasks:Job(task, cluster)",
    ],
)
def test_a_break_is_noticed(line):
    assert fault(line)
