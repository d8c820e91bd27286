import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

# Keeps the tests' kernels and downloads out of the user's own cache.
os.environ["RATINGLAB_CACHE"] = str(Path(__file__).parents[1] / "build" / "test-cache")
# Idle BLAS threads spin, which makes small matrices many times slower while other tests run.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def embedded():
    from ratinglab.data.options import ReadOptions
    from ratinglab.data.readers.read import read_dataset
    from ratinglab.files import EMBEDDED_RATINGS

    return read_dataset(EMBEDDED_RATINGS, ReadOptions(scale=(0.5, 5), like=4))


@pytest.fixture(scope="session")
def licensed():
    """The folder with ml-100k/, ml-1m/ and lastfm-2k/, whose terms keep them out of the repository."""
    if not os.environ.get("RATINGLAB_TEST_DATA"):
        pytest.skip("RATINGLAB_TEST_DATA is not set")
    return Path(os.environ["RATINGLAB_TEST_DATA"])


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder. An unexpected exception fails the test."""
    from ratinglab.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ratinglab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        code = stopped.value.code
        return Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code or 0, out, err)

    return run


@pytest.fixture
def empty_process(monkeypatch):
    """For a test of a limit on memory, which would count all that earlier tests left in this process."""
    from ratinglab import machine

    monkeypatch.setattr(machine, "_resident", lambda: 0)
    monkeypatch.setattr(machine, "_STILL_TO_LOAD", 0)


@pytest.fixture
def without_figures(monkeypatch):
    """For a test of `compare` that does not look at them. Drawing takes most of a small study's time."""
    from ratinglab.pipeline import exhibits

    monkeypatch.setattr(exhibits, "_figures_of", lambda *arguments: {})
