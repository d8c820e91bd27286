"""The learned ranking, a table of items and `update`, on a synthetic shop."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from ratinglab import RatinglabError, Recipe, Recommender
from ratinglab.data.folds import Holdout
from ratinglab.evaluation import learning, reranking
from ratinglab.evaluation.backtest import Backtest
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.trials import TrainingSet
from ratinglab.models.base import Context
from ratinglab.recommender.candidates import Design
from ratinglab.recommender.ranking import Network
from ratinglab.recommender.signals import SIGNALS
from served_cases import DAY, START, shop

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LOG = shop(each=30)
LOG["time"] += np.random.default_rng(0).permutation(len(LOG)) * 5  # no two at once
ITEMS = pd.DataFrame({"item": 100 + np.arange(74)}).assign(
    title=lambda table: [f"Shelf{item % 5} thing {item}" for item in table["item"]],
    price=lambda table: 1 + table["item"] % 7,
    available_from=lambda table: START + (table["item"] - 130).clip(0) * DAY,
)
FIXED = {"ease": {"regularization": 30}, "learned": {"half_life": 30, "popularity": 0.1, "recency": 0.3}}
OPTIONS = {"transforms": "learned", "reference": "learned", "models": "ease", "settings": FIXED, "progress": False}
OPTIONS |= {"target": "purchase", "horizon": 10, "windows": 2, "items": ITEMS}


@cache
def study(serve="live", refresh="2d", **more):
    return ratinglab.compare(LOG, serve=serve, refresh=refresh, **OPTIONS | more)


@cache
def recommender():
    return study().recipe_for("ease").fit(LOG, items=ITEMS)


def history_of(user="person-3"):
    return LOG[LOG["user"] == user]


def last_window(result, model):
    """The recipe as it was tested there, and the study's own predictions."""
    run = result._run
    [cell] = (one for one in run.cells if one.arm.model.name == model)
    [stored] = (one for one in result._finished.results.cells() if one.model == model)
    last, fold = stored.repeats[-1], run.split.folds[-1]
    arm = cell.arm.with_settings(last.chosen_for_transform, last.chosen)
    evaluator, _, _, made = Backtest(run.dataset, run.split.folds, target=run.split.target).fit(
        arm, cell.scoring, fold, last.ranking
    )
    assert np.nanmean(evaluator.values_of(made, arm.metric)) == approx(last.overall["fair"]["ndcg@10"], abs=0.02)
    recipe = result._comparison.recipe.of(replace(stored, final=None))
    return Recipe(recipe.with_format(run.dataset.readings)), evaluator, made


@pytest.mark.slow
@pytest.mark.parametrize(
    ("serve", "refresh", "model"),
    [
        ("live", "2d", "ease"),
        ("live", "2d", "trending"),
        ("live", "2d", "own-items"),
        ("batch", None, "ease"),
        ("next", "3d", "ease"),
    ],
)
def test_a_reloaded_and_updated_recommender_gives_the_lists_that_the_study_scored(serve, refresh, model, tmp_path):
    recipe, evaluator, made = last_window(study(serve, refresh), model)
    holdout, truth = evaluator.holdout, evaluator.truth
    users, items = (list(ids) for ids in study(serve, refresh)._run.dataset.given_ids)
    served = recipe.fit(LOG, items=ITEMS, now=holdout.window.start, accept_changes=True)
    checked, on_new_items = 0, 0
    for period in evaluator.periods:
        served.update(LOG, items=ITEMS, now=period.start).save(tmp_path / "model.npz")
        served = Recommender.load(tmp_path / "model.npz")
        for place in period.places[:40]:
            moment = truth.moments[place]
            if holdout.has_known_item[moment]:
                listed = served.recommend(history_of(users[holdout.owners[moment]]), now=holdout.times[moment])
                assert [one.item for one in listed] == [items[code] for code in made.lists.items[place]]
                checked, on_new_items = (
                    checked + 1,
                    on_new_items + (~evaluator.candidates[made.lists.items[place]]).any(),
                )
    assert checked >= 30 and (on_new_items or not refresh or model != "ease")


@pytest.mark.parametrize("serve", ["batch", "live", "next"])
def test_no_signal_sees_an_event_at_or_after_its_moment(serve):
    result = study(serve, None if serve == "batch" else "2d")
    dataset, fold, target = result._run.dataset, result._run.split.folds[-1], result._run.split.target
    [arm] = (cell.arm for cell in result._run.cells if cell.arm.model.name == "ease")
    design = Design("time", 10, ("view", "cart"), True, True)

    def columns(data):
        holdout = Holdout.of(data, fold, target)
        evaluator = Evaluator(holdout, Context(data.item_ids), [10])
        training_set = TrainingSet(arm.rule(), arm.model, holdout, evaluator.context)
        model = reranking.scores_of(arm.model.train(training_set.training, evaluator.context), True)
        signals = reranking.fit_signals(SIGNALS, (), holdout.past, target, design)
        one = reranking.Reranking(evaluator, signals, design, model, training_set.queries(arm.rule()).rows)
        moments = evaluator.truth.moments
        early = np.flatnonzero((holdout.times[moments] <= cut) & evaluator.truth.known)
        return [some.columns for _, some in one._described(early, holdout.hidden)]

    times = Holdout.of(dataset, fold, target).times
    cut = np.quantile(times[np.isfinite(times)], 0.5, method="lower")
    rng, events, is_later = np.random.default_rng(0), dataset.events, dataset.times >= cut
    items = np.where(is_later, rng.integers(events.n_items, size=len(events)), events.items).astype(np.int32)
    kinds = np.where(is_later, rng.permutation(dataset.kind_codes()), dataset.kind_codes())
    order = np.lexsort((items, events.users()))
    changed = replace(
        dataset,
        events=replace(events, items=items[order], values=events.values[order]),
        columns={name: one[order] for name, one in (dataset.columns | {"event": kinds}).items()},
    )
    before = columns(dataset)
    fold = replace(fold, labels=fold.labels[order])
    assert sum(one.shape[1] for one in before) > 1000
    np.testing.assert_equal(columns(changed), before)


def test_an_item_is_listed_in_a_backtest_only_from_its_stated_time():
    _, evaluator, made = last_window(study(), "ease")
    holdout, ids = evaluator.holdout, np.array(list(study()._run.dataset.given_ids[1]))
    offered = ITEMS.set_index("item")["available_from"]
    since = pd.concat([offered, LOG.groupby("item")["time"].min()], axis=1).min(axis=1)
    as_of = holdout.as_of[evaluator.truth.moments]
    listed = made.lists.items[evaluator.truth.known]
    assert (since[ids[listed].ravel()].to_numpy().reshape(listed.shape) < as_of[evaluator.truth.known, None]).all()
    undated = pd.concat([ITEMS, pd.DataFrame({"item": [900], "title": ["Shelf3 thing"]})])
    recipe = study().recipe_for("ease")
    assert 900 in recipe.fit(LOG, items=undated).items
    assert 900 not in recipe.fit(LOG, items=undated, now=LOG["time"].max()).items


def test_every_way_to_ask_gives_one_score_and_its_causes_add_up():
    served, history = recommender(), history_of()
    listed = served.recommend(history, explain=True)
    assert [sum(one.because.values()) for one in listed] == approx([one.score for one in listed], abs=1e-4)
    assert {cause for one in listed for cause in one.because} >= {"trending", "content", history["item"].iloc[0]}
    for lists in (served.recommend_all(LOG), study().recipe_for("ease").recommend(LOG, items=ITEMS)):
        rows = lists[lists["user"] == "person-3"]
        assert list(zip(rows["item"], rows["score"], strict=True)) == [one[:2] for one in listed]
    assert [one[:2] for one in served.recommend(history, only=[listed[4].item])] == [listed[4][:2]]
    assert len(served.recommend(history, top=500)) == len(
        {*served.items} - {*history.query("event == 'purchase' and amount > 0")["item"]}
    )


def test_an_update_lists_new_items_and_counts_an_event_once():
    old, at = recommender(), LOG["time"].max() + 600
    burst = pd.DataFrame({"user": [f"new-{k}" for k in range(60)], "item": 800, "event": "purchase", "time": at})
    table = pd.DataFrame({"item": [801], "title": ["Shelf3 thing"], "available_from": [at]})
    new, before = old.update(burst, items=table), old.recommend(history_of())
    assert new.recommend([])[0].item == 800 and {800, 801} <= {*new.items}
    assert [one.item for one in new.recommend(history_of(), only=[801])] == [801]
    assert {one.item % 5 for one in new.similar(801, top=5)} == {3}
    assert old.recommend(history_of()) == before and 800 not in old.items
    for again in (
        new.update(burst),
        old.update(burst[:40]).update(burst[20:], items=table),
        new.update(LOG),
        new.update([]),
    ):
        for history in ([], history_of()):
            ours, theirs = again.recommend(history, 80), new.recommend(history, 80)
            assert [one.item for one in ours] == [one.item for one in theirs]
            assert [one.score for one in ours] == approx([one.score for one in theirs], abs=0.01)


def test_a_crawler_or_a_wrong_date_does_not_take_over_an_update():
    old, at = recommender(), LOG["time"].max() + 600
    crawl = pd.DataFrame({"user": "bot", "item": 800, "event": "view", "time": at + np.arange(500)})
    assert old.update(crawl).recommend([])[0].item != 800
    with pytest.warns(UserWarning, match="dated in the future"):
        assert old.update(crawl[:1].assign(time=4e9)).recommend([]) == old.recommend([])


def test_an_update_needs_times_or_a_now_if_training_had_times():
    old, at = recommender(), LOG["time"].max() + 600
    burst = pd.DataFrame({"user": [f"new-{k}" for k in range(60)], "item": 800, "event": "purchase"})
    for now in (None, at - 601):
        with pytest.raises(RatinglabError, match=r"these events have none.*now"):
            old.update(burst, now=now)
    assert old.update(burst, now=at).recommend([]) == old.update(burst.assign(time=at)).recommend([])


def test_a_recipe_without_a_ranking_says_what_an_update_cannot_do():
    recipe = ratinglab.compare(
        LOG, **OPTIONS | {"transforms": "none", "reference": None, "settings": {"ease": FIXED["ease"]}}
    ).recipe_for("ease")
    event = [{"user": "new", "item": 800, "event": "view", "time": LOG["time"].max() + 1}]
    with pytest.warns(UserWarning, match="no learned ranking"):
        new = (old := recipe.fit(LOG)).update(event)
    assert new.recommend(history_of()) == old.recommend(history_of())
    assert [one.item for one in new.recommend(history_of(), only=[800])] == [800]
    with pytest.raises(RatinglabError, match="earlier release"):
        Recommender.load(next((Path(__file__).parent / "release-3/served").glob("*.npz"))).update([])


def test_the_answer_names_the_signals_and_what_renewing_gains():
    result = study(reference="trending")
    [arm] = (one for one in result.decision.arms if one.transform == "learned")
    assert {part.name for part in arm.parts if part.signal} == {*SIGNALS}
    assert {"ndcg@10 unrenewed", "ndcg@10 renewed sooner", "similar_hits", "co_view_hits"} <= arm.described.keys()
    assert "Renewed every 2 days" in str(result) and "every 12 hours" in str(result)
    with pytest.raises(RatinglabError, match="reads a table of items"):
        study().recipe_for("ease").fit(LOG)


def test_a_renewed_study_forecasts_what_score_measures():
    result = study()
    [arm] = (one for one in result.decision.arms if one.transform == "learned")
    recipe, start = result.recipe_for("ease"), result._comparison.windows[-1].start
    score = recipe.fit(LOG, items=ITEMS, now=start, accept_changes=True).score(LOG)
    assert score.forecast.value == arm.described["ndcg@10 unrenewed"] != arm.value
    assert "like this test without `update`" in score.lines()[2]


def test_similar_goes_by_what_users_went_on_to():
    rng = np.random.default_rng(0)
    starts = rng.integers(40, size=400)
    rows = [
        (user, (start + 7 * step) % 40, START + user * 3000 + 60 * step)
        for user, start in enumerate(starts)
        for step in range(4)
    ]
    log = pd.DataFrame(rows, columns=["user", "item", "time"])
    served = ratinglab.compare(log, transforms="none", models="trending", progress=False).recipe.fit(log)
    assert served.similar(1)[0].item == 8
    assert {one.item for one in served.similar([1, 2, "unknown"], top=2)} == {8, 9}


def examples_of(lists, relevance):
    rng, shape = np.random.default_rng(0), (lists, learning.WIDTH)
    columns = rng.normal(size=(*shape, 12)).astype(np.float32)
    gains = np.eye(learning.WIDTH, dtype=np.float32)[(relevance(columns) + rng.gumbel(size=shape)).argmax(axis=1)]
    return learning.Examples(columns, np.zeros(shape, np.float32), gains, np.ones(lists), np.arange(lists))


def learned_from(examples):
    return learning.learn(examples, Design("none", 1, (), False, False), {"any": 12}, np.random.default_rng(0))


def test_thin_data_leaves_the_best_single_signal_and_ample_data_finds_what_no_line_can():
    weights = np.abs(learned_from(examples_of(25, lambda x: 2 * x[..., 5])).weights)
    assert weights[5] > 10 * np.delete(weights, 5).max()
    examples = examples_of(2000, lambda x: 3 * np.abs(x[..., 0]))
    network, columns = Network(learned_from(examples)), examples.columns[:50].reshape(-1, 12).T
    assert np.corrcoef(network.scores(network.inputs(columns)), np.abs(columns[0]))[0, 1] > 0.9


class SameShelf(ratinglab.Signal):
    def fit(self, events):
        return {item: int(item) % 5 for item in events["item"]}

    def score(self, history, candidates):
        return (history["value"] == candidates["value"][:, None]).mean(axis=1)


@pytest.mark.slow
def test_a_signal_of_ones_own_is_learned_saved_and_named_again(tmp_path):
    result = ratinglab.compare(
        LOG, **OPTIONS | {"items": None, "models": "popularity", "settings": None}, signals=[SameShelf]
    )
    [part] = (part for part in result.decision.arms[0].parts if part.name == "SameShelf")
    weights = result.recipe_for("popularity")._stored.ranking.weights
    assert part.is_gain and weights[-1] >= sorted(weights)[-2]  # what others went on to also finds the shelves
    (served := result.recipe_for("popularity").fit(LOG)).save(tmp_path / "model.npz")
    with pytest.raises(RatinglabError, match="your own code"):
        Recommender.load(tmp_path / "model.npz")
    assert Recommender.load(tmp_path / "model.npz", signals=SameShelf).recommend(history_of()) == served.recommend(
        history_of()
    )
    with pytest.raises(RatinglabError, match="one finite number"):
        ratinglab.compare(LOG, **OPTIONS, signals=[lambda history, candidates: [1]])


@pytest.mark.slow
def test_a_copy_of_a_signal_adds_next_to_nothing_however_much_it_weighs():
    class Again(SameShelf):
        pass

    options = OPTIONS | {"items": None, "models": "popularity", "settings": None}
    [alone], twins = (
        ratinglab.compare(LOG, **options, signals=signals).decision.arms[0].own_signals()
        for signals in ([SameShelf], [SameShelf, Again])
    )
    assert len(twins) == 2 and all(abs(twin.adds.estimate) < alone.adds.estimate / 3 for twin in twins)


@pytest.mark.slow
@pytest.mark.parametrize("split", ["random", "leave-one-out"])
def test_a_signal_gets_true_steps_and_days_on_any_split(split):
    seen = []

    def spy(history, candidates):
        seen.append(history)
        return candidates["value"]

    rows = [(user, (user + step) % 40, 3 * 86_400 * step + 10**9) for user in range(90) for step in range(20)]
    log = pd.DataFrame(rows, columns=["user", "item", "time"])
    ratinglab.compare(log, split=split, quick=True, transforms="learned", signals=[spy], progress=False)
    for history in seen:
        by_steps = history["age"][np.argsort(history["steps_back"])]
        assert by_steps[0] == 0 and set(np.diff(by_steps)) <= set(range(3, 60, 3))
    assert max(history["steps_back"].max() for history in seen) > 10


def test_a_signal_is_told_that_its_settings_are_not_searched():
    class Searched(SameShelf):
        power: float = 1.0
        space = {"power": ratinglab.Range(0.1, 10)}

    with pytest.raises(RatinglabError, match="not searched"):
        ratinglab.compare(LOG, **OPTIONS, signals=[Searched])


@pytest.mark.slow
def test_from_files_to_an_updated_model(cli, without_figures):
    at = LOG["time"].max() + 600
    LOG.to_csv("log.csv", index=False)
    ITEMS.to_csv("items.csv", index=False)
    Path("hour.csv").write_text(f"user,item,event,amount,time\nsomeone,800,View,1,{at}\n")
    Path("new.csv").write_text(f"item,title,available_from\n801,Shelf3 thing,{at}\n")
    words = (
        "--target",
        "purchase",
        "--items",
        "items.csv",
        "--gain",
        "price",
        "--refresh",
        "2d",
        "--windows",
        2,
        "--quick",
    )
    done = cli("compare", "log.csv", *words, "--transform", "learned", "--reference", "learned", "--json")
    assert done.code == 0, done.err
    answer = json.loads(done.out)
    assert answer["refresh"]["every"] == 2 and "Shelf3 thing" in Path("results/report.html").read_text()
    assert cli(*answer["command"].split()[1:]).code == 0
    assert cli("train", "log.csv", "--recipe", "results/recipe.json", "--items", "items.csv", "-o", "m.npz").code == 0
    for new in (2, 0):
        assert (
            f"{new} new item(s)"
            in cli("update", "hour.csv", "--trained", "m.npz", "--items", "new.csv", "-o", "m.npz").err
        )
    assert len(cli("similar", "m.npz", 801, 103, "--basket").out.splitlines()) == 11
