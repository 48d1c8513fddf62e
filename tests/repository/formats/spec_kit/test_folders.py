import pytest

from stalework.repository.formats.spec_kit import folders
from tests.support.git import Repository


@pytest.mark.parametrize("most_walked", [1, 2000])
def test_specs_outside_their_usual_folder_are_found_however_far_the_walk_gets(
    tmp_path, monkeypatch, most_walked
):
    def found():
        return [each.path for each in folders.find_folders(tmp_path)[0]]

    monkeypatch.setattr(folders, "_MOST_WALKED", most_walked)
    paths, checkout = ["app/specs/a", "build/specs/b", "specs/c"], Repository(tmp_path)
    for path in paths:
        checkout.put(f"{path}/spec.md", "# Spec\n")
    assert found() == paths
    checkout.git("init", "-q")
    checkout.put(".gitignore", "build/\n")
    assert found() == ["app/specs/a", "specs/c"]
