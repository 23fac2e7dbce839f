import os
from pathlib import Path

import pytest
from hypothesis import settings

# A first call may compile, and the examples are the same on every run.
settings.register_profile("seeded", deadline=None, derandomize=True, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and awkward cases."""
    folder = os.environ.get("THREADTOPICS_SHARED")
    if not folder:
        pytest.skip("THREADTOPICS_SHARED names no folder of real data")
    return Path(folder).resolve()
