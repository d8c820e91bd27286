"""How any file is written, and what `-o` does to what is already there."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import file_size_limit, synthetic
from ratinglab import RatinglabError
from ratinglab.files import atomic, write_text

ROWS = "user,item,rating\n1,10,5\n1,20,3\n"
COMMAND = ("transform", "ratings.csv", "--transform", "none", "-o")


@pytest.fixture(autouse=True)
def files(cli):
    Path("ratings.csv").write_text(ROWS)
    Path("out.csv").write_text("mine")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("name", ["out.csv", "link.csv"])
def test_a_write_protected_file_is_refused(cli, name):
    Path("link.csv").symlink_to("out.csv")
    Path("out.csv").chmod(0o444)
    assert f"{name} is write-protected" in cli(*COMMAND, name).err
    with pytest.raises(RatinglabError, match="write-protected"):
        write_text(Path(name), "new")
    assert Path("out.csv").read_text() == "mine"


@pytest.mark.parametrize("bits", [0o600, 0o640, 0o666, 0o755], ids=oct)
def test_a_replaced_file_keeps_its_mode(cli, bits):
    Path("out.csv").chmod(bits)
    cli(*COMMAND, "out.csv")
    assert (Path("out.csv").read_text(), mode("out.csv")) == (ROWS, bits)


def test_a_new_file_gets_the_usual_mode(cli):
    cli(*COMMAND, "new/out.csv")
    assert mode("new/out.csv") == mode("ratings.csv")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(cli):
    os.chown("out.csv", 1234, 5678)
    cli(*COMMAND, "out.csv")
    status = Path("out.csv").stat()
    assert (status.st_uid, status.st_gid, status.st_size) == (1234, 5678, len(ROWS))


def test_others_cannot_reach_a_file_while_it_is_written():
    with atomic(Path("out.csv")) as path:
        path.write_text("private")
        assert (mode(path.parent), Path("out.csv").read_text()) == (0o700, "mine")


@pytest.mark.parametrize("name", ["out.csv", "not-yet.csv"])
def test_a_link_stays_a_link(cli, name):
    Path("link.csv").symlink_to(name)
    cli(*COMMAND, "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path(name).read_text() == ROWS


def test_a_pipe_is_written_to(cli):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    cli(*COMMAND, "pipe")
    assert os.read(reader, 1000).decode() == ROWS
    os.close(reader)
    assert Path("pipe").is_fifo()


def test_a_device_is_written_to(cli):
    controller, terminal = os.openpty()
    assert cli(*COMMAND, os.ttyname(terminal)).code == 0
    assert os.read(controller, 1000).startswith(b"user,item,rating")
    os.close(controller)
    os.close(terminal)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_text("x" * 5000),
        lambda path: np.savez(path, values=np.arange(5000)),
        lambda path: pd.DataFrame({"values": range(5000)}).to_parquet(path),
    ],
    ids=["text", "npz", "parquet"],
)
def test_a_failed_write_names_the_cause_and_the_file_and_loses_nothing(write):
    target = Path("out.csv").rename("out.npz")
    with pytest.raises(RatinglabError) as failure, file_size_limit(1000), atomic(target) as path:
        write(path)
    assert str(failure.value) == "Cannot write out.npz: File too large."
    assert (target.read_text(), sorted(map(str, Path().iterdir()))) == ("mine", ["out.npz", "ratings.csv"])


def test_a_failed_write_to_stdout_gets_one_message():
    synthetic(users=10).to_csv("ratings.csv", index=False)
    command = [sys.executable, "-B", "-c", "from ratinglab.cli.app import main; main()", *COMMAND[:-1]]
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with Path("out.csv").open("w") as file, file_size_limit(100):
        outcome = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True, env=buffered)
    assert (outcome.returncode, outcome.stderr) == (1, "Error: Cannot write to stdout: File too large.\n")
