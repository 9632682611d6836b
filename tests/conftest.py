import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests, and the commands they start, out of the user's cache."""
    os.environ["CLINAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and other tools' results that sits beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the validation data in ../shared")
    return folder


@pytest.fixture(scope="session")
def clinal():
    """Runs the command. `clinal(...)` must succeed; `clinal(..., fails=True)` must fail with no traceback."""

    def run(*words, fails=False):
        command = [sys.executable, Path(__file__).parents[1] / "app.py", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, done.stderr
        return done

    return run
