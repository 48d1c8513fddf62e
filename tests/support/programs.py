"""Programs that some tests need."""

import os
import shutil

import pytest


def require(name):
    """The program's path. Without it the test skips, except in CI, where nothing may be missed."""
    if path := shutil.which(name):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed, and CI must run every test")
    pytest.skip(f"needs {name}, which is not on PATH")
