"""`Recipe.recommend` on a window's past gives the lists that the study scored on that window."""

import pytest

from served_cases import EVERY_PART, LEARNED, by_user, scored


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("data", "rule", "model", "exclude", "settings"),
    [
        ("shop", "learned", "ease", "target", LEARNED),
        ("shop", "decay", "item-knn", "none", {"decay.half_life": 7}),
        ("shop", "none", "own-items", "none", {"half_life": 7}),
        ("shop", "none", "trending", "seen", {"half_life": 3}),
        ("stars", "learned", "item-knn", "seen", EVERY_PART),
        ("stars", "threshold", "implicit-als", "seen", {}),
        ("stars", "zscore", "bias", "seen", {}),
    ],
)
def test_a_recipe_lists_what_was_tested(data, rule, model, exclude, settings):
    study = scored(data, rule, model, "batch", exclude, settings)
    assert len(study.lists) > 50
    assert by_user(study.recipe.recommend(study.past), study.lists) == study.lists
