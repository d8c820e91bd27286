"""Where a gain comes from and who wins: on made-up scores, and on a synthetic log beside synthetic ratings."""

from dataclasses import replace

import pandas as pd
import pytest

from atlas_cases import arms_of, studied
from helpers import synthetic
from logs import shop
from project import run_config
from ratinglab.files import read_json
from ratinglab.report.atlas_tables import (
    effects_table,
    parts_table,
    simple_lists_sentence,
    splits_sentence,
    splits_table,
)
from ratinglab.study.across import across, part_effects, rule_effects
from ratinglab.study.comparison import Change, LearnedPart, ModelAdvice, Outcome, Pair
from ratinglab.study.statistics import Verdict

UP, DOWN = Change(0.5, 0.4, 0.6, Verdict.BETTER), Change(-0.3, -0.4, -0.2, Verdict.WORSE)


def with_age(name, adds, **facts):
    none, wcc, learned = arms_of({"none": 0.2, "wcc": 0.1, "learned": 0.3})
    parts = [LearnedPart(part, True, 1, replace(UP, estimate=adds)) for part in ("age", "trend")]
    return studied(name, [none, wcc, replace(learned, parts=parts)], **facts)


def deciding(dataset, **facts):
    return replace(
        dataset, comparison=replace(dataset.comparison, decision=replace(dataset.comparison.decision, **facts))
    )


def test_the_typical_change_is_a_geometric_mean_with_a_t_interval():
    [model] = across([with_age("a", 0), with_age("b", 1), with_age("c", 3)]).models
    [(part, age)] = part_effects(model).items()  # the trend is inside the blend
    reach = 2 ** (4.30265 / 3**0.5)
    assert (part, age.datasets, age.better, age.typical.verdict) == ("age", 3, 3, Verdict.UNDECIDED)
    assert (age.typical.estimate, age.typical.low, age.typical.high) == pytest.approx(
        (1, 2 / reach - 1, 2 * reach - 1), 1e-4
    )
    assert (rule_effects(model)["wcc"].worse, rule_effects(model)["wcc"].typical.estimate) == (3, pytest.approx(-0.5))


def test_a_family_counts_once_in_the_typical_change():
    datasets = [with_age("a", 0, family="Site"), with_age("b", 0, family="Site"), with_age("c", 3)]
    assert part_effects(across(datasets).models[0])["age"].typical.estimate == pytest.approx(1)


def test_without_times_the_whole_gain_is_the_ratings():
    result = across([with_age("timed", 1), studied("plain", {"none": 0.2, "learned": 0.25})])
    timed, plain = parts_table(result).rows
    assert (timed["Kind or rating"].text, plain["Age"].text) == ("", "")
    assert plain["Kind or rating"].text == "+25.0% [+20.0%, +30.0%]"
    names = [row["Rule or part"] for row in effects_table(result).rows]
    assert names == ["wcc", "learned", "learned: kind or rating", "learned: age"]


def test_learned_is_set_beside_the_best_plain_alternative():
    def dataset(name, presence, trending):
        scores = {"none": 0.1, "presence": presence, "learned": 0.3}
        arms = [replace(arm, cell=arm.transform, is_plain=arm.transform != "learned") for arm in arms_of(scores)]
        simple = replace(arms[0], model="trending", cell="trending", value=trending)
        pairs = [Pair("learned", arm.cell, replace(UP, estimate=0.3 / arm.value - 1)) for arm in (*arms, simple)]
        return deciding(studied(name, arms), baselines=[simple], pairs=pairs)

    result = across([dataset("a", 0.25, 0.2), dataset("b", 0.2, 0.36)])
    assert [row["Over plain"].value for row in parts_table(result).rows] == pytest.approx([0.2, -1 / 6])
    typical = {row["Rule or part"]: row["Typical change"].value for row in effects_table(result).rows}
    assert (typical["learned"], typical["learned, from the best plain alternative"]) == pytest.approx((2, 0))


def test_the_wins_of_simple_lists_are_counted():
    simple, model = (replace(arms_of({"none": 0.2}, name)[0], cell=name) for name in ("trending", "ease"))
    cases = [(Outcome.BASELINE, DOWN), *[(Outcome.CHANGE, UP)] * 3]
    arms = {"simple_list": simple, "best_of_models": model}
    datasets = [
        deciding(with_age(str(k), 1), outcome=outcome, pairs=[Pair("ease", "trending", change)], **arms)
        for k, (outcome, change) in enumerate(cases)
    ]
    words = simple_lists_sentence(across(datasets))
    assert "on 1 of 4 datasets (25%; Wilson's 95% interval is 5% to 70%" in words
    assert "beat it on 3, and to lose on 1" in words


def test_a_second_split_shows_its_winner_and_changes_no_rank():
    def under(split, scores, winner, change):
        arms = {arm.transform: replace(arm, cell=f"{split} {arm.transform}") for arm in arms_of(scores)}
        facts = {"best": arms[winner], "by_model": [ModelAdvice(arms[winner], None)]}
        one = deciding(
            studied("d", list(arms.values())), pairs=[Pair(f"{split} wcc", f"{split} none", change)], **facts
        )
        return replace(one, comparison=replace(one.comparison, split=split))

    first = under("windows", {"none": 0.2, "wcc": 0.14}, "none", DOWN)
    second = under("rolling", {"none": 0.2, "wcc": 0.3}, "wcc", UP)
    other = studied("e", {"none": 0.2, "wcc": 0.1})
    both = across([replace(first, other_splits=(second.comparison,)), other])
    assert both.models[0].by_dataset == across([first, other]).models[0].by_dataset
    overall, of_ease = splits_table(both).rows
    assert (overall["First split's winner"], of_ease["Second split's winner"]) == (
        "windows: none with ease",
        "rolling: wcc",
    )
    assert [of_ease[f"Change under the {one}"].mark for one in ("first", "second")] == ["†", "*"]
    assert "in 1 of 1 comparisons. In 1," in splits_sentence(both)


@pytest.mark.slow
def test_a_log_and_ratings_on_two_splits_fill_the_atlas(tmp_path):
    log = shop(users=80, items=36, half_life=5)
    log.assign(amount=log.amount.where(log.index % 20 > 0, -1)).to_csv(tmp_path / "log.csv", index=False)
    ratings = synthetic(users=80)
    ratings.assign(time=log.time.sample(len(ratings), random_state=0).to_numpy()).to_csv(
        tmp_path / "stars.csv", index=False
    )
    catalog = {
        "log": {"path": "log.csv", "signal": "counts", "target": "purchase", "split": "windows"},
        "stars": {"path": "stars.csv", "scale": [0.5, 5], "study_splits": {"comparison": ["windows", "rolling"]}},
    }
    study = {"models": ["ease"], "transforms": ["none", "wcc", "learned"], "budget": 2, "figures": []}
    config = {"datasets": list(catalog), "catalog": catalog, "repeats": 2, "studies": {"comparison": study}}
    run_config(config, tmp_path)

    def table(part):
        return pd.read_csv(tmp_path / f"results/tables/across.comparison.{part}.csv")

    windows, rolling = (one["decision"] for one in read_json(tmp_path / "results/stars/comparisons.json"))
    [none] = (arm for arm in windows["arms"] if arm["transform"] == "none")
    assert table("with-ease").set_index("Dataset").loc["stars", "none"] == pytest.approx(none["value"])
    assert table("ranks")["Datasets"].max() == 2
    assert table("splits")["Second split's winner"][1] == f"rolling: {rolling['by_model'][0]['advised']['transform']}"
    arms = read_json(tmp_path / "results/log/comparisons.json")[0]["decision"]["arms"]
    adds = {part["name"]: part["adds"]["estimate"] for arm in arms for part in arm["parts"]}
    shown = table("parts").set_index("Dataset").loc["log", ["Kind or rating", "Amount", "Age", "Recency", "Blend"]]
    assert shown.tolist() == pytest.approx([adds[name] for name in ("kinds", "amounts", "age", "recency", "blend")])
    assert table("simple-lists")["Dataset"].tolist() == ["log", "stars"]
    assert 'id="across.comparison.splits"' in (tmp_path / "results/report.html").read_text()
