"""From a split to a cell's results: transform, train and evaluate, or search."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import thread_time
from typing import Any

from ratinglab.components import Spec, Undefined
from ratinglab.data.dataset import Dataset, load
from ratinglab.data.folds import Split
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.backtest import Backtest, EarlierSteps, Scoring
from ratinglab.evaluation.metrics import Ndcg
from ratinglab.evaluation.protocols import Evaluator, Predictions
from ratinglab.files import read_json, write_json
from ratinglab.models.base import Context, Size, refuse_too_large
from ratinglab.models.custom import adopt_model
from ratinglab.recommender.own_signals import adopt_signal
from ratinglab.recommender.ranking import Ranking
from ratinglab.steps import parquet
from ratinglab.steps.job import log
from ratinglab.study.cell import cell_from_plain, run_cell
from ratinglab.study.results import CellResult, spell_settings
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.custom import adopt_transform
from ratinglab.user_code import rebuilt


def transform(ratings: Path, folds: Path, training_set: Path, rule: Spec, seed: int) -> None:
    """A fold of which the rule leaves nothing has no rows. Its cells then fail, or in a comparison are skipped."""
    dataset, split, applied = load(ratings), Split.load(folds), rebuilt(rule, adopt_transform, "transform")
    with parquet.writing(training_set, dataset) as file:
        for number, fold in enumerate(split.folds):
            past = dataset.history(fold.train, now=fold.window.start if fold.window else None)
            try:
                training = applied.training(past, Context(dataset.item_ids, seed, fold.index).rng("transform"))
            except Undefined as reason:
                log.warning("Warning: fold %d has no training set. %s", number, reason)
                continue
            parquet.add_training(file, number, training, applied)
            log.info(f"Fold {number}: {rule.name} kept {len(training.ratings):,} of {len(past.ratings):,} ratings.")


def train(
    ratings: Path,
    folds: Path,
    training_set: Path | None,
    searched: Path | None,
    factors: Path,
    predictions: Path,
    lists: Path,
    seconds: Path,
    rule: Spec,
    model: Spec,
    listing: dict[str, Any],
    seed: int,
    threads: int,
) -> None:
    """With `searched`, a cell's results, each fold takes the settings that were chosen for it."""
    dataset, split = load(ratings), Split.load(folds)
    arm = Arm(rebuilt(rule, adopt_transform, "transform"), rebuilt(model, adopt_model, "model"), Ndcg())
    refuse_too_large([arm.model], Size.of(dataset.events), in_study=True)
    arms: list[tuple[Arm, Ranking | None]] = [(arm, None)] * len(split.folds)
    if searched:
        signals = tuple(rebuilt(Spec(**one), adopt_signal, "signal") for one in listing["signals"])
        arm, repeats = replace(arm, signals=signals), CellResult.load(searched).repeats
        arms = [(arm.with_settings(one.chosen_for_transform, one.chosen), one.ranking) for one in repeats]
    earlier = EarlierSteps(_stored_training(training_set, arm.transform, dataset, split))
    backtest = Backtest(dataset, split.folds, seed, threads, target=split.target, earlier=earlier)
    scoring, spent = Scoring([listing["length"]], scored_users=listing["scored_users"]), []
    with (
        parquet.writing(factors, dataset) as of_factors,
        parquet.writing(predictions, dataset) as of_predictions,
        parquet.writing(lists, dataset) as of_lists,
    ):
        for number, (fold, (arm, ranking)) in enumerate(zip(split.folds, arms, strict=False)):
            start = thread_time()
            try:
                evaluator, training, fitted, made = backtest.fit(arm, scoring, fold, ranking)
            except Undefined as reason:  # `evaluate` meets it again, and decides whether that is a failure
                log.warning("Warning: %s cannot be trained on fold %d. %s", model.name, number, reason)
                break
            spent.append(thread_time() - start)
            if fitted.factors:
                parquet.add_factors(of_factors, number, *fitted.factors)
            parquet.add_predictions(of_predictions, number, made, evaluator.test, training)
            parquet.add_lists(of_lists, number, made.lists, evaluator)
            log.info(
                f"Fold {number}: trained {model.name} ({spell_settings(arm.model.settings) or 'no settings'}) on "
                f"{len(training.ratings):,} ratings, and scored {len(evaluator.test):,} test rows."
                + ("" if fitted.factors else " It has no factors.")
            )
            del evaluator, training, fitted, made  # before the next fold's are made
    write_json(seconds, spent)


def evaluate(
    ratings: Path,
    folds: Path,
    training_set: Path | None,
    predictions: Path,
    lists: Path,
    seconds: Path,
    rivals: list[Path],
    scores: Path,
    cell: dict[str, Any],
    seed: int,
) -> None:
    dataset, split = load(ratings), Split.load(folds)
    files = parquet.FoldReader(predictions, dataset), parquet.FoldReader(lists, dataset)

    def stored(evaluator: Evaluator) -> Predictions:
        return parquet.read_predictions(*files, _number(split, evaluator), evaluator)

    is_whole = len(files[0].facts) == len(split.folds)
    result = _run(dataset, split, training_set, stored if is_whole else None, rivals, cell, seed, 1)
    for repeat, spent in zip(result.repeats, read_json(seconds), strict=False):
        repeat.seconds["fit"] = spent
    result.save(scores)


def search(
    ratings: Path,
    folds: Path,
    training_set: Path | None,
    rivals: list[Path],
    scores: Path,
    cell: dict[str, Any],
    seed: int,
    threads: int,
) -> None:
    _run(load(ratings), Split.load(folds), training_set, None, rivals, cell, seed, threads).save(scores)


def _run(
    dataset: Dataset,
    split: Split,
    training_set: Path | None,
    predictions: Callable[[Evaluator], Predictions] | None,
    rivals: list[Path],
    plain: dict[str, Any],
    seed: int,
    threads: int,
) -> CellResult:
    cell = cell_from_plain(plain)
    refuse_too_large([cell.arm.model], Size.of(dataset.events), in_study=True)
    earlier = EarlierSteps(_stored_training(training_set, cell.arm.transform, dataset, split), predictions)
    result = run_cell(cell, dataset, split, seed, threads, awaited=list(map(CellResult.load, rivals)), earlier=earlier)
    if result.info.skipped:
        log.info("It was not tested. %s", result.info.skipped)
    measure = result.info.measure
    for number, repeat in enumerate(result.repeats):
        if chosen := spell_settings(repeat.chosen_for_transform | repeat.chosen):
            log.info(f"Fold {number}: chose {chosen}, after {len(repeat.attempts)} trials.")
        values = (f"{one[measure.key]:.4f} ({name})" for name, one in repeat.overall.items() if measure.key in one)
        log.info(f"Fold {number}: {measure.label} is {' and '.join(values) or 'undefined'}.")
    return result


def _stored_training(
    path: Path | None, rule: Transform, dataset: Dataset, split: Split
) -> Callable[[Evaluator], Training] | None:
    """None if a fold has no training set. The rule is then applied again, and says why."""
    file = parquet.FoldReader(path, dataset) if path else None
    if file is None or len(file.facts) < len(split.folds):
        return None
    return lambda evaluator: parquet.read_training(file, _number(split, evaluator), rule, evaluator)


def _number(split: Split, evaluator: Evaluator) -> int:
    """Of its fold, counted from the first that is tested."""
    return [fold.index for fold in split.folds].index(evaluator.context.repeat)
