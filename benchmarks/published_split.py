"""The first fold of Anelli and others (UMAP 2022): MovieLens 1M's ratings of 4 or more, as ones, in their 10-core."""

from pathlib import Path

import numpy as np
import pandas as pd

from ratinglab.data.ratings import Ratings


def published_split(folder: Path) -> tuple[Ratings, Ratings]:
    """The training and the test rows. The folder has ratings.dat.gz and anelli-fold0-test.tsv.gz."""
    rows = pd.read_csv(folder / "ratings.dat.gz", sep=":", usecols=[0, 2, 4], header=None)
    rows = rows.set_axis(["user", "item", "rating"], axis=1).query("rating >= 4").sort_values(["user", "item"])
    while True:
        core = (rows.groupby("user").item.transform("size") >= 10) & (rows.groupby("item").user.transform("size") >= 10)
        if core.all():
            break
        rows = rows[core]
    pairs = pd.read_csv(folder / "anelli-fold0-test.tsv.gz", sep="\t", names=["user", "item"])
    is_test = pd.MultiIndex.from_frame(rows[["user", "item"]]).isin(pd.MultiIndex.from_frame(pairs))
    item_ids, items = np.unique(rows.item, return_inverse=True)
    offsets = np.concatenate([[0], np.cumsum(rows.groupby("user").size())])
    ones = Ratings(offsets, items.astype(np.int32), np.ones(len(rows), dtype=np.float32), len(item_ids))
    return ones.select(~is_test), ones.select(is_test)
