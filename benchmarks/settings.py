"""The real settings, with the baselines' routes added."""

from dashboard.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.baselines"
