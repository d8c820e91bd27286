"""Supplied and derived datasets, on synthetic files of their layouts."""

import numpy as np
import pandas as pd
import pytest

from helpers import synthetic
from project import Project
from ratinglab.files import read_json

pytestmark = pytest.mark.slow


def test_yahoo_r4_and_netflix_get_their_papers_figures(tmp_path):
    project = Project(tmp_path)
    project.config = {"datasets": ["yahoo-r4", "netflix"], "features": [2], "repeats": 2}
    table = synthetic()
    r4 = table.assign(item=table["item"] + 1_800_000_000, fine=table["rating"] * 3 - 2)[
        ["user", "item", "fine", "rating"]
    ]
    for name in ("yahoo-r4", "netflix"):
        (tmp_path / "data" / name).mkdir(parents=True)
    for part, rows in (("train-v1_0.txt", r4[r4.index % 10 > 0]), ("test-v1_0.txt.gz", r4[r4.index % 10 == 0])):
        rows.to_csv(
            tmp_path / f"data/yahoo-r4/ydata-ymovies-user-movie-ratings-{part}", sep="\t", header=False, index=False
        )
    for movie, rows in table.groupby("item"):
        lines = "".join(f"{row.user},{row.rating},2005-01-01\n" for row in rows.itertuples())
        (tmp_path / f"data/netflix/mv_{movie:07}.txt").write_text(f"{movie}:\n{lines}")
    project.run()

    summary = read_json(project.result("yahoo-r4/summary.json"))
    assert (summary["ratings"], list(summary["votes"])) == (1080, list("12345"))
    assert read_json(project.result("netflix/summary.json"))["ratings"] == 1200
    metrics = pd.read_csv(project.result("yahoo-r4/metrics.csv"))
    assert set(metrics.query("metric == 'test_rows' and split == 'given'")["value"]) == {120}
    claims = pd.read_csv(project.result("claims.csv"))
    assert (set(claims["split"]), set(claims["papers_own_dataset"]), len(claims)) == ({"given", "mahout"}, {True}, 20)
    for figure in (
        "yahoo-r4/figures/rmse_by_features",
        "yahoo-r4/figures/rating_ranges",
        "netflix/figures/item_statistics",
    ):
        assert project.result(f"{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert project.result(f"{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_a_derived_dataset_a_moment_and_a_sample_of_users(tmp_path):
    project = Project(tmp_path)
    table = synthetic()
    table.assign(
        time=np.where(table["user"] > 50, "2024-03-01", np.where(table.index % 4, "2024-01-01", "2024-03-01"))
    ).to_csv(tmp_path / "toy.csv", index=False)
    derived = {
        "source": "toy",
        "derive": {"core": 2, "thin": {"density": 0.3}},
        "split": "time",
        "split_time": "2024-02-01",
        "studies": ["small"],
    }
    project.config["catalog"]["dense"] = derived
    project.config |= {"datasets": ["dense"], "scored_users": 40}
    project.run("results/dense/metrics.csv", "results/dense/summary.json")

    assert read_json(project.result("dense/summary.json"))["density"] == 0.3
    metrics = pd.read_csv(project.result("dense/metrics.csv")).set_index("metric")["value"]
    assert set(metrics["test_users"]) == {40}
    assert metrics["new_users"].min() > 0
    samples = [np.load(path)["users"].tolist() for path in project.result("dense/cells").glob("*.npz")]
    assert samples == [samples[0]] * 3
