"""Installed away from the checkout, the package brings its templates and styles."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.end_to_end import shop
from tests.support.processes import CHECKOUT
from tests.support.programs import require

pytestmark = pytest.mark.end_to_end

PACKAGED = ("stalework", "dashboard", "templates", "static")


def run(*arguments, cwd):
    done = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    return wheel


def as_git_url(source):
    git = [require("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Release"]):
        run(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_serves_a_repository(package, install, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    for name in PACKAGED:
        shutil.copytree(CHECKOUT / name, source / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, source)
    # It borrows the suite's libraries, so as to need no network. Their own .pth files, by which
    # the checkout is installed, are not followed.
    venv.create(environment, symlinks=True)
    (libraries,) = environment.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "-I"]
    run(python, "-m", "pip", "install", *offline, package(source), cwd=tmp_path)
    shutil.rmtree(source)
    place = run(python, "-c", "import dashboard; print(dashboard.__file__)", cwd=tmp_path)
    assert place.startswith(str(libraries))

    stalework = install("installed", program=[environment / "bin" / "stalework"])
    server = stalework.serve(shop.make_shop(tmp_path).root)

    page = server.get("/login/").text
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert "/static/stalework.css" in [asset.partition("?")[0] for asset in assets]
    assert {server.get(asset).status_code for asset in assets} == {200}
    shop.wait_for_patrol(stalework)
    assert "open" in shop.states(stalework, "escalation")
