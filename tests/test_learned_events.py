"""`learned` on events: its formula, what it recovers from synthetic logs, and what it says."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logs
import ratinglab
from helpers import dataset_of
from logs import DAY, START
from ratinglab.evaluation.lookup import find_transform
from ratinglab.models.ease import Ease
from ratinglab.recommender.queries import Weighing
from ratinglab.transforms.weights import Reads, model_input

WORTH = {"view": 1, "cart": 4, "hide": -6, "purchase": 12}


def learned_on(log, **options):
    options = {"models": "ease", "target": "purchase", "windows": 3, "progress": False} | options
    result = ratinglab.compare(log, transforms="learned", **options)
    return result, next(arm for arm in result.decision.arms if arm.transform == "learned")


def test_the_weights_are_those_of_the_formula():
    log = logs.shop(users=20, items=12, worth=WORTH)
    kinds = {"view": 0.25, "hide": -2.0}
    settings = {
        "amounts": 0.5,
        "repeats": 0.75,
        "half_life": 10,
        "popularity": 0.3,
        "query_half_life": 3,
        "recency": 0.5,
    }
    rule, history = find_transform("learned").with_settings(settings | {"kinds": kinds}), dataset_of(log).history()
    training = rule.training(history, None)
    query = Weighing.of(rule, Reads.WEIGHTS, history, training).query(history, None)

    log["weight"] = log["event"].map(kinds).fillna(1) * log["amount"] ** 0.5
    pair = [log["user"], log["item"]]
    evidence = log["weight"].groupby(pair).sum()
    users = log.groupby("item")["user"].nunique()[evidence.index.get_level_values("item")].to_numpy()
    value = np.sign(evidence) * evidence.abs() ** 0.75 * users**-0.3

    def fade(half_life):
        sizes = log["weight"].abs()
        return (sizes * 2 ** ((log["time"] - START) / DAY / half_life)).groupby(pair).sum() / sizes.groupby(pair).sum()

    later = (log.groupby("user")["time"].rank(ascending=False, method="min") - 1).groupby(pair).min()
    trained, asked = (value * fade(10))[evidence != 0], (value * fade(3) * (1 + later) ** -0.5)[evidence != 0]
    assert model_input(training, Reads.WEIGHTS).values == approx(trained / trained[trained > 0].mean(), rel=1e-5)
    scaled = query.values / query.for_rows(query.reduce_by_user(np.maximum, np.abs(query.values), 1))
    assert scaled == approx(asked / asked.abs().groupby("user").transform("max"), rel=1e-5, abs=1e-8)


def test_the_shortest_half_life_leaves_no_denormal_weight():
    history, rule = (
        dataset_of(logs.shop(users=20)).history(),
        find_transform("decay").with_settings({"half_life": "1s"}),
    )
    training = rule.training(history, None)
    query = Weighing.of(rule, Reads.WEIGHTS, history, training).query(history, None)
    assert min(query.values.min(), model_input(training, Reads.WEIGHTS).values.min()) > 1e-10
    assert query.user_ranges()[1] == approx(1)


@pytest.mark.slow
def test_it_recovers_a_planted_order_of_kinds_and_a_harmful_kind():
    result, arm = learned_on(logs.shop(users=2500, each=24, worth=WORTH))
    kinds = arm.transform_settings["kinds"]
    assert kinds["hide"] < 0 <= kinds["view"] < kinds.get("cart", 1) <= kinds.get("purchase", 1)
    assert result.best == arm and result.decision.shown
    words = " ".join([str(result), *result.notes])
    assert "A hide counts against an item." in words and "A purchase is worth" in words
    assert "Ignore the amount: it adds nothing." in words


@pytest.mark.slow
@pytest.mark.parametrize("planted", [3, 12])
def test_it_recovers_a_planted_half_life(planted):
    log = logs.shop(users=700, days=90, each=45, half_life=planted)
    result, arm = learned_on(log, serve="live", settings={"learned": {"recency": 0}})
    assert planted / 2 <= arm.transform_settings["query_half_life"] <= planted * 2
    assert "In a user's history, halve each event's weight every" in " ".join(result.notes)


@pytest.mark.slow
def test_with_shuffled_kinds_and_no_drift_it_claims_nothing():
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(600), 20)
    genres = np.where(rng.random(len(users)) < 0.6, users % 20, rng.integers(20, size=len(users)))
    log = pd.DataFrame({"user": users, "item": genres * 15 + rng.integers(15, size=len(users))}).drop_duplicates()
    log["event"] = rng.choice(["view", "cart", "purchase"], len(log))
    log["time"] = START + rng.integers(60 * DAY, size=len(log))
    result, arm = learned_on(log, exclude="seen")
    assert (result.best.transform, result.decision.shown) == ("none", False)
    assert not [part.name for part in arm.parts if part.adds.verdict == "better"]
    assert not [note for note in result.notes if "is worth" in note or "halve" in note]


@pytest.mark.slow
def test_a_setting_of_the_query_and_the_ranking_cost_no_refit(monkeypatch):
    fits, trainer = [], Ease.trainer

    def counting(self, *given):
        fit = trainer(self, *given)
        return lambda model: fits.append(model) or fit(model)

    monkeypatch.setattr(Ease, "trainer", counting)
    of_fit = {"kinds": {}, "amounts": 0, "repeats": 0.5, "half_life": 20, "popularity": 0}
    settings = {"ease": {"regularization": 50}, "learned": of_fit}
    result, _ = learned_on(logs.shop(users=600, each=12), settings=settings, split="time", windows=None)
    assert (result.trials["transform"] == "learned").sum() > 5
    # The rule and the reference each have one on the validation rows and one that is reported. The ranking has one.
    assert len(fits) <= 5


@pytest.mark.slow
def test_the_ranking_lifts_a_users_own_model_to_the_simple_list():
    def blind(weights):
        return lambda users: np.tile(np.arange(weights.shape[1]) % 7.0, (len(users), 1))

    log = logs.shop(users=300)
    log["item"] = log["user"] % 50 + log["item"] % 4  # everyone orders the same few again
    result, arm = learned_on(log, models=blind, exclude="none")
    assert result.best.model == "own-items" and result.decision.outcome == "baseline"
    assert arm.value > 0.97 * result.best.value
