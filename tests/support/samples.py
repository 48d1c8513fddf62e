"""Real exports and specs, which belong to other projects and so are not in this one."""

from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "samples"
needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir(), reason="the real samples are not beside the checkout"
)
