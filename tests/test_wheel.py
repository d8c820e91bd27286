"""`compare` and `run` from an installed wheel, outside the checkout."""

import html
import os
import re
import shlex
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import yaml

from helpers import planted
from project import ROOT, small_config

pytestmark = pytest.mark.slow

ODD_NAME = "=<b>a {x} $(touch run) 'q' \"d\" 50%_$&#.csv"
OUT = "o/{2024}"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the command from the wheel's own files, which it must leave as they are."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    site = folder / "site"
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(site)
    files = set(site.rglob("*"))
    for path in files:
        path.chmod(0o555)

    def run(*arguments, cwd):
        program = f"import ratinglab.cli.app as app; assert app.__file__.startswith({str(site)!r}); app.main()"
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-c", program, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert set(site.rglob("*")) == files
        return done

    yield run
    for path in files:
        path.chmod(0o755)


@pytest.fixture(scope="module")
def compared(installed, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("compare"), planted(users=90)
    table.assign(user="<i>" + table["user"].astype(str)).to_csv(folder / ODD_NAME, index=False, sep=";")
    (folder / "mine.py").write_text("def likes(ratings): return ratings[ratings.rating > 2]\n")
    rules = ("--transform", "mine.py:likes", "--transform", "learned")
    return folder, installed("compare", ODD_NAME, "--quick", *rules, "--out", OUT, cwd=folder)


def test_compare_says_how_it_read_what_it_runs_and_what_it_found(compared):
    folder, done = compared
    assert re.search(r"separated by ';'.*quick, smaller comparison.*Expect.*100% done", done.stderr, re.DOTALL)
    assert re.match(r".*EASE .*\(Quick run\.\)", done.stdout)
    assert done.stdout.endswith(f"Report: {OUT}/report.html\n")
    assert {path.name for path in folder.iterdir()} == {ODD_NAME, "mine.py", "o"}
    page = (folder / OUT / "report.html").read_text()
    assert ODD_NAME in html.unescape(page)
    assert "<b>a" not in page and "<i>1" not in page


def test_the_command_that_it_gives_works(installed, compared):
    folder, done = compared
    installed(*shlex.split(done.stdout.split("To apply it: ratinglab ")[1].splitlines()[0]), cwd=folder)
    assert pd.read_csv(folder / "recommendations.csv")["user"].str.startswith("<i>").sum() == 900
    (folder / "recommendations.csv").unlink()


def test_a_trained_recommender_serves_a_new_visitor(installed, compared, tmp_path):
    folder, done = compared
    words = shlex.split(done.stdout.split("To apply it: ratinglab recommend ")[1].splitlines()[0])
    installed("train", *words[:-1], tmp_path / "model.npz", cwd=folder)
    (tmp_path / "visit.csv").write_text("user,item,rating\nnew,0,5\nnew,6,5\n")
    (tmp_path / "sold-out.txt").write_text("12\n18\n")
    own = ("--transform", f"{folder}/mine.py:likes") if "--transform" in words else ()
    options = ("--trained", "model.npz", *own, "--without", "sold-out.txt", "-o", "list.csv")
    installed("recommend", "visit.csv", *options, cwd=tmp_path)
    listed = pd.read_csv(tmp_path / "list.csv")["item"]
    assert len(listed) == 10 and not listed.isin([0, 6, 12, 18]).any()


def test_its_config_gives_the_same_numbers_through_snakemake(installed, compared):
    out = compared[0] / OUT

    def tables():
        return {
            path: path.read_bytes() for path in out.rglob("*") if path.suffix == ".csv" or path.name == "recipe.json"
        }

    before = tables()
    assert "Jobs: 100% done" in installed("run", "--configfile", "config.yaml", cwd=out).stderr
    assert tables() == before


def test_run_works_in_an_empty_folder_on_a_dataset_called_default(installed, tmp_path):
    config = small_config() | {
        "datasets": ["default"],
        "catalog": {"default": {"embedded": True, "studies": ["small"]}},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    installed("run", "--configfile", "study.yaml", cwd=tmp_path)
    assert "W2" in (tmp_path / "results/report.html").read_text()
    assert "Skipped yahoo-r4" in installed("run", "-n", "--configfile", "config/papers.yaml", cwd=tmp_path).stderr
