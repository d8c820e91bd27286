"""Verdicts, claims and answers, on synthetic cells with planted effects."""

from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from ratinglab.evaluation.make_arm import make_arm
from ratinglab.evaluation.results import CellResult, save_cell
from ratinglab.report.breakdown import breakdown_rows
from ratinglab.report.claims import first_paper, second_paper
from ratinglab.report.claims.finding import claim_rows
from ratinglab.report.study import Study

from ratinglab.evaluation.protocols import Scores
from ratinglab.evaluation.trial import Trial
from ratinglab.report import verdicts
from ratinglab.report.answer import answer_for

USERS = 200
USES_PART = np.arange(USERS) < 80
TOP = [2, 10, 20]
MEANINGS = ("ndcg@10", "ndcg_own_mean@10", "ndcg_graded@10")


@pytest.fixture
def cell(tmp_path):
    rng = np.random.default_rng(0)

    def cell(model, transform, means, forgets=False, noise=0.002, **settings):
        """Each user has one test row. With `forgets`, the arm itself cannot predict those of USES_PART."""
        trials = []
        for _ in range(5):
            scores = Scores({"kept": 0.5})
            for metric, mean in means.items():
                values = mean + rng.normal(0, noise, USERS)
                scores.add_mean(metric, values, True)
                if metric == "rmse":
                    scores.by_user |= {"squared_error": values**2, "scored": np.ones(USERS)}
                    scores.errors = np.where(USES_PART & forgets, np.nan, values)
            profile = {"range_used": np.where(USES_PART, 0.5, 1), "train_rows": np.arange(USERS) % 9 + 1}
            trials.append(Trial(np.arange(USERS), profile, dict.fromkeys(("published", "fair"), scores), {}, None, {}))
        arm, name = make_arm(model, transform, settings, counts=False), str(len(list(tmp_path.iterdir())))
        save_cell(
            tmp_path / f"{name}.npz", {"dataset": "d", "split": "random", "name": name, "arm": asdict(arm)}, trials
        )
        return CellResult(tmp_path / f"{name}.npz")

    return cell


def study_of(cells, protocol="fair"):
    grids = {"ranking": {"reference": "none", "cells": range(len(cells))}}
    return Study.of("s", {"grids": grids, "protocols": [protocol], "metrics": [], "top": TOP}, cells, delta=0.01)


def claims_on(paper, cells, whole_scale_users=100):
    readings = paper.readings(study_of(cells), cells, "fair", {"whole_scale_users": whole_scale_users, "users": USERS})
    return pd.DataFrame(claim_rows(paper.CLAIMS, readings, {})).set_index("claim")


def test_each_outcome_and_the_set_tied_with_the_best(cell):
    planted = {"none": 1, "wcc": 1.1, "zscore": 0.9, "percentile": 0.903, "threshold": 1.003}
    cells = [cell("als-wr", name, {"rmse": rmse}) for name, rmse in planted.items()]
    rows = pd.DataFrame(verdicts.verdict_rows(study_of(cells)))
    assert rows["verdict"].tolist() == ["reference", "worse", "better", "better", "the same"]
    assert rows.loc[rows["tied_with_best"], "transform"].tolist() == ["zscore", "percentile"]
    assert rows["estimate"][1] == approx(0.1, abs=1e-3)


@pytest.mark.parametrize(("protocol", "verdict"), [("fair", "undecided"), ("published", "better")])
def test_a_win_that_comes_from_forgotten_rows_is_withheld(cell, protocol, verdict):
    cells = [
        cell("als-wr", "none", {"rmse": 1}),
        cell("als-wr", "wcc", {"rmse": np.where(USES_PART, 0.2, 1.05)}, forgets=True),
    ]
    row = list(verdicts.verdict_rows(study_of(cells, protocol)))[1]
    assert (row["verdict"], row["withheld"], row["common_value"]) == (
        verdict,
        protocol == "fair",
        approx(1.05, abs=1e-3),
    )


def test_the_breakdown_finds_who_gains(cell):
    cells = [cell("als-wr", "none", {"rmse": 1}), cell("als-wr", "wcc", {"rmse": np.where(USES_PART, 0.8, 1)})]
    rows = pd.DataFrame(breakdown_rows(study_of(cells))).set_index("group")
    assert rows.loc[["whole scale", "part of the scale", "part less whole"], "verdict"].tolist() == [
        "the same",
        "better",
        "better",
    ]
    assert rows.loc["part less whole", "estimate"] == approx(-0.2, abs=1e-3)
    assert rows["exploratory"].all()


@pytest.mark.parametrize(
    ("none", "wcc", "whole", "verdict"),
    [((1.1, 1.2), (1.05, 1.06), 100, "supported"), ((1, 0.9), (1.1, 1.2), 180, "contradicted")],
)
def test_the_first_papers_claims(cell, none, wcc, whole, verdict):
    arms = (("none", none), ("wcc", wcc))
    cells = [
        cell("als-wr", name, {"rmse": errors[k]}, features=size)
        for name, errors in arms
        for k, size in enumerate((2, 20))
    ]
    claims = claims_on(first_paper, cells, whole)
    assert claims["verdict"].tolist() == [verdict] * 4 + ["described"]
    assert claims.loc["W2", "estimate"] == approx(none[1] - none[0], abs=1e-3)
    assert claims.loc["W2", "other_verdict"] == "not tested"  # no cell has Mahout's pairing


@pytest.mark.parametrize(("sign", "verdict"), [(1, "supported"), (-1, "contradicted")])
def test_the_second_papers_claims(cell, sign, verdict):
    def knn(transform, gain, **settings):
        means = {f"{metric}@{n}": 0.5 + gain * n for metric in ("precision", "recall") for n in TOP}
        return cell("user-knn", transform, means, **settings)

    cells = [knn("binarize", 0)]
    for neighbors in (100, 150, 200):
        gain = 0.01 if sign > 0 else -neighbors / 10_000
        cells += [knn("none", 0, neighbors=neighbors, thresholded=True), knn("none", gain, neighbors=neighbors)]
        cells.append(knn("binarize", gain, neighbors=neighbors, aggregation="count"))
    claims = claims_on(second_paper, cells)
    assert claims["verdict"].tolist() == [verdict] * 6
    assert claims.loc["B1", "other_estimate"] == approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("wcc", "threshold", "noise", "headline", "applied"),
    [
        ((0.6, 0.6, 0.6), (0.55, 0.5, 0.4), 0.002, "use wcc", "wcc"),
        ((0.55, 0.6, 0.5), (0.6, 0.55, 0.5), 0.002, "depends on what you call relevant", "threshold"),
        ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5), 0.002, "makes no difference", "none"),
        ((0.4, 0.4, 0.4), (0.5, 0.5, 0.5), 0.002, "leave the ratings as they are", "none"),
        ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5), 0.3, "cannot decide", "none"),
    ],
)
def test_the_answer(cell, wcc, threshold, noise, headline, applied):
    planted = {"none": (0.5, 0.5, 0.5), "wcc": wcc, "threshold": threshold}
    cells = [
        cell("implicit-als", name, dict(zip(MEANINGS, means, strict=True)), noise=noise)
        for name, means in planted.items()
    ]
    rows = pd.DataFrame(verdicts.verdict_rows(study_of(cells)), columns=verdicts.COLUMNS).astype({"threshold": float})
    data = SimpleNamespace(
        studies={"s": {"figures": ["intervals"]}},
        comparison=lambda study: rows,
        entry={"path": "my $ratings.csv", "scale": [1, 5]},
        tuning=pd.DataFrame({"cell": [], "chosen": []}),
    )
    answer = answer_for(data)
    assert headline in answer.headline
    assert answer.commands[0].startswith(f"ratinglab recommend 'my $ratings.csv' --scale 1 5 --transform {applied} ")
