import numpy as np
import pytest
from pytest import approx

import plain_models
from helpers import all_scores, dataset_of, dense, frame, planted, split, synthetic, trial
from ratinglab import RatinglabError
from ratinglab.data.sampling import generator, mahout_doubles
from ratinglab.data.scale import DeclaredScale
from ratinglab.evaluation.lookup import find_model, find_transform
from ratinglab.models.base import Context
from ratinglab.models.solvers.mahout_pairing import mispaired
from ratinglab.registry import MODELS
from ratinglab.tasks import make_arm


@pytest.fixture(scope="module")
def dataset():
    return dataset_of(synthetic(users=330, items=24, each=20))  # items have more raters than one run of the solver


@pytest.fixture(scope="module")
def on_four_scales():
    table, scales = synthetic(), [(1, 0), (5, -15), (0.25, -0.25), (25, -25)]
    return [dataset_of(table.assign(rating=table["rating"] * factor + shift)) for factor, shift in scales]


@pytest.mark.parametrize("features", [1, 2, 8, 9, 16, 17, 35])
def test_als_wr_equals_plain_numpy(dataset, features):
    uniform = mahout_doubles(24 * (features - 1)).reshape(24, -1)
    expected = plain_models.als_wr(dense(dataset.ratings()), uniform, 0.05, 3)
    assert all_scores(dataset, "als-wr", features=features, iterations=3, init="mahout") == approx(expected, abs=2e-3)


@pytest.mark.parametrize("features", [3, 16])
def test_biased_als_equals_plain_numpy(dataset, features):
    start = generator(0, "model").normal(0, 0.1, (24, features))
    expected = plain_models.biased_als(dense(dataset.ratings()), start, 0.08, 3)
    assert all_scores(dataset, "biased-als", features=features, iterations=3) == approx(expected, abs=1e-3)


@pytest.mark.parametrize("aggregation", ["deviation", "count"])
@pytest.mark.parametrize(("neighbors", "min_overlap"), [(1, 1), (7, 1), (7, 3), (500, 1)])
def test_user_knn_equals_plain_numpy(aggregation, neighbors, min_overlap):
    sparse = dataset_of(synthetic(users=80, items=40, each=8), scale=(1, 5), like=4)
    expected = plain_models.user_knn(dense(sparse.ratings()), neighbors, aggregation, min_overlap, 1, 5, 4)
    found = all_scores(sparse, "user-knn", neighbors=neighbors, aggregation=aggregation, min_overlap=min_overlap)
    assert found == approx(expected, abs=1e-5, nan_ok=True)


def test_mahouts_hash_order():
    dataset = dataset_of([("a", item, 3) for item in (10, 20, 30, 40, 50)])
    order = mispaired(dataset.ratings(), dataset.item_ids).items
    assert [dataset.item_ids[item] for item in order] == ["40", "30", "20", "10", "50"]


@pytest.mark.parametrize(("row", "message"), [(("a", "x", 3), "plain integers"), (("a", 1, 0), "ratings of 0")])
def test_mahouts_pairing_is_refused_where_it_is_undefined(row, message):
    with pytest.raises(RatinglabError, match=message):
        all_scores(dataset_of([row]), "als-wr", pairing="mahout")


@pytest.mark.parametrize("model", MODELS)
class TestEveryModel:
    def test_gives_the_same_bits_on_any_number_of_threads(self, dataset, model):
        one, three = (all_scores(dataset, model, threads=threads) for threads in (1, 3))
        assert one.dtype == np.float32
        assert np.array_equal(one, three, equal_nan=True)

    def test_ignores_ids_that_only_test_rows_have(self, model):
        table = synthetic()
        with_strangers = dataset_of(table, frame([(999, 1, 5), (1, 999, 1)]))
        alone = all_scores(dataset_of(table), model)
        assert all_scores(with_strangers, model)[:-1, :-1] == approx(alone, abs=1e-5, nan_ok=True)

    def test_is_scored_without_nan_on_any_scale(self, model, on_four_scales):
        for dataset in on_four_scales:
            overall = trial(dataset, model, "wcc", split(dataset, "random", 0, 0)).scores["fair"].overall
            assert np.isfinite(list(overall.values())).all(), dataset.events.values.max()
            assert ("rmse" in overall) == (find_model(model).reads == "ratings")


@pytest.mark.parametrize("model", ["als-wr", "biased-als", "svdpp", "user-knn"])
def test_rating_models_learn_planted_tastes(model):
    dataset = dataset_of(synthetic(users=200, each=40))
    labels = split(dataset, "random", 0, 0)
    learned, baseline = (trial(dataset, name, labels=labels).scores["fair"].overall["rmse"] for name in (model, "bias"))
    assert learned < 0.85 * baseline


def test_a_diverged_fit_is_an_error(dataset):
    with pytest.raises(RatinglabError, match="diverged"):
        all_scores(dataset, "svdpp", learning_rate=50)


@pytest.mark.parametrize(
    ("model", "transform", "settings", "message"),
    [
        ("als", "none", {}, "Unknown model 'als'"),
        ("als-wr", "wwc", {}, "Did you mean 'wcc'"),
        ("als-wr", "none", {"feature": 2}, "Did you mean 'features'"),
        ("als-wr", "none", {"features": 0}, "features"),
        ("als-wr", "none", {"regularization": "nan"}, "regularization"),
        ("als-wr", "presence", {}, "nothing to learn"),
        ("user-knn", "binarize", {"thresholded": True}, "applies only"),
        ("ease", "learned", {}, "Run `compare`"),
    ],
)
def test_a_bad_arm_is_refused(model, transform, settings, message):
    with pytest.raises(RatinglabError, match=message):
        make_arm(model, transform, settings, DeclaredScale())


@pytest.mark.parametrize("model", ["ease", "item-knn", "implicit-als"])
def test_the_search_fits_what_is_reported(dataset, model):
    chosen, context = find_model(model), Context(dataset.item_ids)
    training, users = find_transform("binarize").training(dataset.history(), context.rng()), np.arange(50)
    chosen = chosen.with_settings({"regularization": 5, "iterations": 4} if model == "implicit-als" else {})
    searched, reported = chosen.trainer(training, context)(chosen), chosen.train(training, context)
    assert searched.scores(users) == approx(reported.scores(users), abs=2e-3, nan_ok=True)


def test_bpr_is_implicits_own_on_the_likes_alone():
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from scipy.sparse import csr_matrix

    table = planted(users=60)
    likes = table[table["rating"] >= 4]
    plain = BayesianPersonalizedRanking(
        8, 0.03, 0.01, iterations=20, num_threads=1, random_state=Context([]).model_seed()
    )
    items, columns = np.unique(likes["item"], return_inverse=True)
    plain.fit(csr_matrix((np.ones(len(likes), np.float32), (likes["user"], columns))), show_progress=False)
    ours = all_scores(dataset_of(table), "bpr", "binarize", features=8, iterations=20)
    assert ours[:, items] == approx(plain.user_factors @ plain.item_factors.T, abs=1e-5)
