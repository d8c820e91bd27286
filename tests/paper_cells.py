"""Synthetic cells of the papers' studies, with planted values, and the files that a run makes of them."""

import numpy as np

from ratinglab.components import Spec
from ratinglab.csv_files import write_csv
from ratinglab.evaluation.backtest import FoldResult
from ratinglab.evaluation.protocols import PROTOCOLS, Scores
from ratinglab.evaluation.records import Measure
from ratinglab.papers.claims import COLUMNS
from ratinglab.papers.rows import paper_claims
from ratinglab.report.results import read_table
from ratinglab.study.cell import gathered
from ratinglab.study.contrasts import StudyOutline
from ratinglab.study.results import CellInfo, ComponentInfo

USERS = 200
EASY = np.arange(USERS) < 100
TOP = [2, 10, 20]
SIZES = (2, 20)
SUMMARY = {"users": USERS, "whole_scale_users": 100}


def cell(model, transform, settings, means, dataset="d", tuned=False, noise=0.002):
    """Each user has one test row. `means` gives each metric's value, or each user's, for a protocol."""
    name = "_".join(map(str, [model, transform, *settings.values(), tuned]))
    rng, trials = np.random.default_rng(list(name.encode())), []
    for _ in range(5):
        scores = {protocol: Scores({"kept": 0.5 if transform == "wcc" else 1.0}) for protocol in PROTOCOLS}
        for protocol, result in scores.items():
            for metric, mean in means(protocol).items():
                values = mean + rng.normal(0, noise, USERS)
                result.add_mean(metric, values)
                if metric == "rmse":
                    result.by_user |= {"squared_error": values**2, "scored": np.ones(USERS)}
                    result.errors, result.overall["rmse"] = values, float(np.sqrt(np.mean(values**2)))
        trials.append(FoldResult(np.arange(USERS), {}, scores))
    top = None if "rmse" in means("fair") else 10
    measure = Measure("precision@10" if top else "rmse", "", "", lower_is_better=top is None, top=top)
    parts = (ComponentInfo(Spec(one, "", {})) for one in (transform, model))
    return gathered(CellInfo(dataset, name, "random", *parts, settings, measure, top is None, tuned=tuned), trials)


def als_cells(errors, pairing="correct", **labels):
    """`errors` has each transform's RMSE at each of SIZES."""
    return [
        cell("als-wr", transform, {"features": size, "pairing": pairing}, lambda _, at=error: {"rmse": at}, **labels)
        for transform, by_size in errors.items()
        for size, error in zip(SIZES, by_size, strict=True)
    ]


def knn_cell(transform, aggregation, value, thresholded=False, neighbors=150):
    """`value` is a function of the protocol, the metric and the list length."""

    def means(protocol):
        return {f"{metric}@{n}": value(protocol, metric, n) for metric in ("precision", "recall") for n in TOP}

    settings = {"neighbors": neighbors, "aggregation": aggregation, "min_overlap": 1, "thresholded": thresholded}
    return cell("user-knn", transform, settings, means)


def votes_cells(counted_ratings=0.3):
    """As published, thresholded lists reach only the easy users, and are no better for them. Counting wins fairly."""

    def scoring(fairly, thresholded=False):
        def value(protocol, metric, n):
            if protocol == "fair":
                return fairly / (2 if metric == "recall" else 1)
            if metric == "recall":
                return n / (80 if thresholded else 40)
            return np.where(EASY, 0.8, np.nan if thresholded else 0.4) - n / 1000

        return value

    cells = [knn_cell("binarize", "deviation", scoring(0.1)), knn_cell("none", "count", scoring(counted_ratings))]
    for neighbors in (100, 150, 200):
        cells += [
            knn_cell("none", "deviation", scoring(0.1, thresholded=True), True, neighbors),
            knn_cell("none", "deviation", scoring(0.1), False, neighbors),
            knn_cell("binarize", "count", scoring(0.3), False, neighbors),
        ]
    return cells


def study_of(cells):
    grids = {"any-name": list(range(len(cells)))}
    return StudyOutline("s", grids, {"any-name": "none"}, list(PROTOCOLS), [], TOP, delta=0.01).filled(cells)


def claims_of(paper, cells, folder, summary=SUMMARY):
    """The rows of claims.csv, written and read back."""
    rows = list(paper_claims(study_of(cells), paper, "d", False, summary))
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "claims.csv", COLUMNS, rows)
    return read_table(folder / "claims.csv")
