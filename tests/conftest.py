import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.folders"]

# A background job starts with SIGINT ignored, and would pass that on to the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    # The workers must name their tests alike, and a file's bytes can hold the time, as gzip's do.
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def real_studies():
    if not os.environ.get("VERACITY_DATA"):
        pytest.skip("set VERACITY_DATA to the folder that holds the real studies (docs/real-data.md)")
    return Path(os.environ["VERACITY_DATA"]).resolve()
