"""`compare` and `run` from an installed wheel, outside the checkout, and the page that they write."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import yaml
from ratinglab.pipeline.own_data import comparison_config, dataset_name

from helpers import dataset_of, synthetic
from project import ROOT, small_config
from ratinglab.report.table_formats import latex, markdown
from ratinglab.report.tables import Table

ODD_NAME = "=<b>a {x} $(touch run) 'q' \"d\" 50%_$&#.csv"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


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
    folder = tmp_path_factory.mktemp("compare")
    table = synthetic(users=150, items=60)
    table.assign(user="<i>" + table["user"].astype(str)).to_csv(folder / ODD_NAME, index=False, sep=";")
    return folder, installed("compare", ODD_NAME, "--quick", "--out", "my {out}", cwd=folder)


def test_compare_says_how_it_read_what_it_runs_and_what_it_found(compared):
    folder, done = compared
    assert re.search(r"separated by ';'.*quick, smaller comparison.*jobs done", done.stderr, re.DOTALL)
    assert re.match(r"For top-N lists, .*\(Quick run\.\)", done.stdout)
    assert done.stdout.endswith("Report: my {out}/report.html\n")
    assert {path.name for path in folder.iterdir()} == {ODD_NAME, "my {out}"}


def test_the_command_that_it_gives_works(installed, compared):
    folder, done = compared
    installed(*shlex.split(done.stdout.split("To apply it: ratinglab ")[1].splitlines()[0]), cwd=folder)
    assert pd.read_csv(folder / "recommendations.csv")["user"].str.startswith("<i>").sum() == 1500
    (folder / "recommendations.csv").unlink()


def test_run_again_it_resumes_even_past_a_stale_lock(installed, compared):
    folder, first = compared
    out = folder / "my {out}"
    kept = {path: path.stat().st_mtime_ns for path in out.rglob("*.npz")}
    (out / "report.html").unlink()
    (out / ".snakemake/locks").mkdir(exist_ok=True)
    (out / ".snakemake/locks/0.output.lock").write_text("report.html\n")
    assert installed("compare", ODD_NAME, "--quick", "--out", out.name, cwd=folder).stdout == first.stdout
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*.npz")} == kept
    assert "Nothing to be done" in installed("run", "--configfile", "config.yaml", cwd=out).stderr


def test_the_page_is_whole_and_text_stays_text(installed, compared):
    out = compared[0] / "my {out}"
    page = (out / "report.html").read_text()
    assert ODD_NAME in html.unescape(page)
    assert "<b>a" not in page
    assert not re.search(r"(src|href)=\"(?!data:)|<script|>nan<", page)
    assert page.index("For top-N lists") < page.index("<figure>") < page.index("online test") < page.index("sha256:")
    (out / "repeat.yaml").write_text(html.unescape(page.rpartition("<pre>")[2].partition("</pre>")[0]))
    assert "Nothing to be done" in installed("run", "--configfile", "repeat.yaml", cwd=out).stderr


def test_tables_escape_text():
    table = Table("a_b & <c> $1 50% {x} \\", [{"Id": "[1]|*x*"}])
    assert r"\caption{a\_b \& \textless{}c\textgreater{} \$1 50\% \{x\} \textbackslash{}}" in latex(table)
    assert r"{[}1{]}\textbar{}{*}x{*} \\" in latex(table)
    assert markdown(table).splitlines()[::4] == [r"a\_b \& \<c\> \$1 50% {x} \\", r"| [1]\|\*x\* |"]


@pytest.mark.skipif(not BROWSER, reason="there is no Chromium on PATH")
def test_the_page_fits_a_phone_a_wide_screen_and_paper(compared, tmp_path):
    shutil.copy(compared[0] / "my {out}/report.html", tmp_path)
    (tmp_path / "frames.html").write_text(
        "".join(f'<iframe src="report.html" width="{width}"></iframe>' for width in (360, 1920))
        + """<script>onload = () => document.body.textContent = JSON.stringify(Array.from(frames, frame => {
            const page = frame.document.documentElement, images = [...frame.document.images];
            return [page.scrollWidth <= page.clientWidth, images.length, images.every(image => image.naturalWidth > 0)];
        }))</script>"""
    )

    def browse(name, action):
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
        flags += " disable-sync allow-file-access-from-files" + " no-sandbox" * (os.geteuid() == 0)
        command = [BROWSER, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}", action]
        return subprocess.run(
            [*command, (tmp_path / name).as_uri()], capture_output=True, text=True, timeout=120
        ).stdout

    assert json.loads(re.search(r"<body>(.*)</body>", browse("frames.html", "--dump-dom"))[1]) == [[True, 5, True]] * 2
    browse("report.html", f"--print-to-pdf={tmp_path / 'report.pdf'}")
    assert 2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 10


def test_run_works_in_an_empty_folder(installed, tmp_path):
    config = small_config() | {"datasets": ["ml-latest-small"], "catalog": {"ml-latest-small": {"studies": ["small"]}}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    installed("run", "--configfile", "study.yaml", cwd=tmp_path)
    assert "Which of the papers' claims hold" in (tmp_path / "results/report.html").read_text()
    assert "Skipped yahoo-r4" in installed("run", "-n", "--configfile", "config/papers.yaml", cwd=tmp_path).stderr


def test_with_too_little_data_it_cannot_decide(installed, tmp_path):
    synthetic(users=5, each=2).to_csv(tmp_path / "few.csv", index=False)
    assert installed("compare", "few.csv", cwd=tmp_path).stdout.startswith(
        "With so little data, this study cannot decide."
    )
    assert "too little data" in (tmp_path / "results/report.html").read_text()


def test_arms_with_the_same_training_data_run_once():
    table = synthetic()
    thumbs = dataset_of(table.assign(rating=(table["rating"] > 3).astype(int)))
    config = comparison_config(thumbs, "thumbs", {"path": "x", "split": "random"}, quick=False, seed=0)
    assert config["catalog"]["thumbs"]["same_arms"]["ranking"]["binarize"] == "none"
    assert config["catalog"]["thumbs"]["same_arms"]["ranking"]["threshold"] == "wcc"
    assert config["studies"]["comparison"]["grids"]["sweep"] is None


def test_large_data_is_scored_on_a_sample():
    many = dataset_of([(user, item, 1 + (user + item) % 5) for user in range(5001) for item in range(6)])
    assert comparison_config(many, "many", {"path": "x", "split": "random"}, quick=True, seed=0)["scored_users"] == 5000


@pytest.mark.parametrize(
    ("file", "name"), [("Zoë's Films.csv.gz", "zoe-s-films"), ("映画.csv", "ratings"), ("ml-1m.zip", "my-ml-1m")]
)
def test_a_files_folder_name(file, name):
    assert dataset_name(file) == name
