"""The recipes and recommenders that the third release saved open, and give the lists that they gave.

release-3/served/ was recorded from that release, on synthetic data. Do not record it again.
"""

from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from ratinglab import Recipe, Recommender

pytestmark = pytest.mark.filterwarnings("ignore:.*repeat a user and item")

STORED = Path(__file__).parent / "release-3" / "served"
NAMES = sorted(path.stem for path in STORED.glob("*.npz"))


def data_and_lists(name, source):
    lists = pd.read_csv(STORED / f"{name}.lists.csv", dtype={"item": str, "because": str}).query("source == @source")
    return STORED / f"synthetic-{name.partition('_')[0]}.csv", lists


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_recommender_gives_its_lists_and_does_so_once_saved_again(name, tmp_path):
    data, wanted = data_and_lists(name, "saved")
    stored, events = Recommender.load(STORED / f"{name}.npz"), pd.read_csv(data)
    lists = wanted[["user", "rank"]].merge(stored.recommend_all(data, 5, explain=True))
    assert len(lists) == 60 and lists["item"].tolist() == wanted["item"].tolist()
    assert lists["score"].tolist() == approx(wanted["score"].tolist(), rel=1e-6)
    assert [str(next(iter(because))) for because in lists["because"]] == wanted["because"].tolist()
    stored.save(tmp_path / "again.npz")
    again = Recommender.load(tmp_path / "again.npz")
    for user, rows in lists.groupby("user"):
        listed = again.recommend(events[events["user"] == user], 5)
        assert [(one.item, one.score) for one in listed] == list(zip(rows["item"], rows["score"], strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_recipe_gives_its_lists(name):
    data, wanted = data_and_lists(name, "recipe")
    lists = wanted[["user", "rank"]].merge(Recipe.load(STORED / f"{name}.json").recommend(data, 5))
    assert lists["score"].tolist() == approx(wanted["score"].tolist(), abs=0.004)  # as docs/workflow.md allows
    assert (lists["item"].to_numpy() == wanted["item"].to_numpy()).mean() > 0.95  # near ties may change places
