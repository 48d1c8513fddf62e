from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_no_modules_import_each_other_even_inside_functions():
    graph = grimp.build_graph(
        "stalework", "dashboard", exclude_type_checking_imports=True, cache_dir=None
    )
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "stalework.workers.startup" in imports["stalework.cli.worker"], "made in a function"
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])), pytrace=False)
