"""How honest the answer is where the truth is known: simulated studies, through the real decision.

    python -m benchmarks.decision [RUNS [WINDOWS]]

One real study of MovieLens 100K gives every arm's value in every case. Each arm's values are scaled to a true score
that the scenario sets. A run then draws users with replacement, and new period effects like the real ones.
"""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import ratinglab
from benchmarks.common import MOVIELENS, shared_data
from ratinglab.data.ratings import Floats
from ratinglab.study.declared import declare
from ratinglab.study.differences import PROTOCOL, Differences
from ratinglab.study.results import CellResult

_OWN_LUCK = 0.03  # of an arm in a window, on top of the measured period effects: a standard deviation, as a share
_GAINS = (0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Figures:
    """Shares of the runs, and mean gains."""

    advised: float  # a change from the plain alternative
    shown: float
    covered: float  # the interval holds the true gain of the arms that were scored
    printed: float
    scored: float  # that true gain


class Simulation:
    def __init__(self, real: Differences) -> None:
        self.real, self.cells = real, [*real.arms, *real.baselines]
        values = np.array([cell.arrays(f"{PROTOCOL}/{real.measure.key}")[0] for cell in self.cells])
        self.scores = np.nanmean(values, axis=(1, 2))
        self.is_plain = np.array(list(map(real.is_plain, self.cells)))
        self.best_plain = float(self.scores[self.is_plain].max())
        shares = values / self.scores[:, None, None]
        self.period_effects, by_window = _period_effects(shares), np.nanmean(shares, axis=2, keepdims=True)
        levels = by_window.mean(axis=0)  # some windows are easier for every arm
        self.shapes = shares / by_window.clip(1e-9) * levels  # arms × windows × users

    def scenarios(self) -> dict[str, Floats]:
        """Each arm's true score. The plain alternatives keep their real ones, unless all are equal."""
        capped = self.scores.clip(max=self.best_plain)
        truths = {
            "none: no arm is above the best plain one": capped,
            "none: every tuned arm equals it": np.where(self.is_plain, capped, self.best_plain),
            "none: all arms are equal": np.full(len(capped), self.best_plain),
        }
        winner = np.arange(len(capped)) == np.where(self.is_plain, 0, self.scores).argmax()
        return truths | {f"{gain:+.0%}": np.where(winner, (1 + gain) * self.best_plain, capped) for gain in _GAINS}

    def figures(self, truth: Floats, runs: int) -> Figures:
        rng = np.random.default_rng(0)
        return Figures(*np.mean([self._run(truth, rng) for _ in range(runs)], axis=0).tolist())

    def _draw(self, truth: Floats, rng: np.random.Generator) -> Floats:
        arms, windows, users = self.shapes.shape
        luck = 1 + self.period_effects @ rng.standard_normal((windows, windows)) / np.sqrt(windows - 1)
        luck += _OWN_LUCK * rng.standard_normal((arms, windows))
        return self.shapes[:, :, rng.integers(users, size=users)] * (truth[:, None] * luck)[:, :, None]

    def _study(self, truth: Floats, rng: np.random.Generator) -> Differences:
        """Its validation windows are another draw's first, with as many cases as the real ones had."""
        tested, earlier, real = self._draw(truth, rng), self._draw(truth, rng), self.real
        cases = np.count_nonzero(~np.isnan(earlier[0]), axis=1).cumsum()
        last = int(np.abs(cases - self.cells[0].repeats[0].validation_cases).argmin())
        made = {
            cell: _with_values(cell, values, float(np.nanmean(before[: last + 1])), int(cases[last]))
            for cell, values, before in zip(self.cells, tested, earlier, strict=True)
        }
        references = {model: made[cell] for model, cell in real.references.items()}
        arms, baselines = ([made[cell] for cell in some] for some in (real.arms, real.baselines))
        return Differences(real.measure, arms, references, baselines, real.delta)

    def _run(self, truth: Floats, rng: np.random.Generator) -> list[Any]:
        study = self._study(truth, rng)
        cells = [*study.arms, *study.baselines]
        declared, weights = declare(study, cells), np.nansum(self.shapes[0], axis=1)
        ours = np.average(truth[list(map(cells.index, declared.leaders))], weights=weights)
        theirs = truth[cells.index(declared.reference)]
        found, true_gain = declared.difference, (ours - theirs) / theirs
        is_covered = found.low / declared.base - 1e-9 <= true_gain <= found.high / declared.base + 1e-9
        is_advised = declared.advised is not declared.reference
        return [is_advised, declared.is_shown, is_covered, found.estimate / declared.base, true_gain]


def _period_effects(shares: Floats) -> Floats:
    """arms × windows: how far each arm lay above its usual place among the arms, less what its cases' noise explains.

    `shares` are the values over their arm's score. Mixtures of these columns keep related arms moving together.
    """
    beside_others = shares - shares.mean(axis=0)
    effects = np.nanmean(beside_others, axis=2)
    effects -= effects.mean(axis=1, keepdims=True)
    of_cases = np.nanvar(beside_others, axis=2, ddof=1) / np.count_nonzero(~np.isnan(beside_others), axis=2)
    return effects * np.sqrt(max(1 - of_cases.mean() / effects.var(axis=1, ddof=1).mean(), 0))


def _with_values(cell: CellResult, values: Floats, validation_score: float, validation_cases: int) -> CellResult:
    key = cell.info.measure.key
    repeats = [
        replace(repeat, overall={PROTOCOL: repeat.overall[PROTOCOL] | {key: float(score)}})
        for repeat, score in zip(cell.repeats, np.nanmean(values, axis=1), strict=True)
    ]
    repeats[0] = replace(repeats[0], validation_score=validation_score, validation_cases=validation_cases)
    return replace(cell, repeats=repeats, read_array={f"{PROTOCOL}/{key}": values}.__getitem__)


def real_study(windows: int | None) -> Differences:
    options: dict[str, Any] = {"columns": "user,item,rating,time", "windows": windows, "cores": 1}
    result = ratinglab.compare(shared_data(MOVIELENS["ml-100k"]), models=["ease", "item-knn"], **options)
    return Differences.of(result._finished.results, "windows", result.decision.measure)


def report(simulation: Simulation, runs: int) -> bool:
    """Prints the figures, and returns whether they meet the targets."""
    arms, windows, _ = simulation.shapes.shape
    print(
        f"{arms} arms, {simulation.real.cases:,} cases in {windows} windows, period effects of "
        f"{simulation.period_effects.std():.1%} and {_OWN_LUCK:.0%}, {runs:,} runs each.\n\n"
        "| true gain | a change is advised | shown | covered | printed gain | true gain of the arms scored |\n"
        "|---|---|---|---|---|---|"
    )
    found = {name: simulation.figures(truth, runs) for name, truth in simulation.scenarios().items()}
    for name, one in found.items():
        shares = f"{one.advised:.1%} | {one.shown:.1%} | {one.covered:.1%}"
        print(f"| {name} | {shares} | {one.printed:+.1%} | {one.scored:+.1%} |")
    every = list(found.values())
    nulls, gains = every[: -len(_GAINS)], [0.0] * (len(every) - len(_GAINS)) + list(_GAINS)
    targets = {
        "with no gain, shown in at most 5%": max(one.shown for one in nulls) <= 0.05,
        "with no gain, a change advised in at most 25%": max(one.advised for one in nulls) <= 0.25,
        "with +20%, shown in at least 75%": every[-1].shown >= 0.75,
        "the printed gain is not above the true one": all(
            one.printed <= gain for one, gain in zip(every, gains, strict=True)
        ),
        "covered in at least 93%": min(one.covered for one in every) >= 0.93,
    }
    print("", *(f"{'met' if is_met else 'MISSED'}: {target}" for target, is_met in targets.items()), sep="\n")
    return all(targets.values())


def main(runs: int = 1000, windows: int | None = None) -> None:
    sys.exit(not report(Simulation(real_study(windows)), runs))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
