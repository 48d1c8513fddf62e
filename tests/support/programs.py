"""Programs that some tests need."""

import os
import shutil

import pytest


def require(name):
    """The program's path."""
    return shutil.which(name) or lacking(f"{name}, which is not on PATH")


def lacking(what):
    """Skip the test, except in CI, where nothing may be missed."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must run every test, and this one needs {what}")
    pytest.skip(f"needs {what}")
