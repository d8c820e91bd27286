"""How good the advice is: choose an arm on half of the users, and score it on the other half.

    python -m benchmarks.decision RESULTS

RESULTS is the folder of an atlas. Three ways to choose are set side by side: the product's, the highest score, and
"proof first", which advises a rule only where an interval over all models' arms shows it to beat its reference.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools
from ratinglab.files import read_json
from ratinglab.study.contrasts import family_for
from ratinglab.study.decision import decide
from ratinglab.study.differences import PROTOCOL, Differences
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Verdict, mean

_HALVINGS = 10  # and each half chooses once


def among(cell: CellResult, users: Bools) -> CellResult:
    """With the primary metric alone, of those users."""
    key = cell.info.measure.key
    values = np.where(users, cell.read_array(f"{PROTOCOL}/{key}"), np.nan)
    counts = ("test_users", "new_users", "fallback_users", "training_rows", key)
    repeats = [
        replace(one, overall={PROTOCOL: {name: v for name, v in one.overall[PROTOCOL].items() if name in counts}})
        for one in cell.repeats
    ]
    return replace(cell, repeats=repeats, read_array=lambda name: values)


def pool_of(cells: list[CellResult]) -> Differences:
    arms = [cell for cell in cells if not cell.info.model.is_baseline]
    references = {cell.model: cell for cell in arms if cell.transform == "none"}
    return Differences(
        cells[0].info.measure, arms, references, [cell for cell in cells if cell not in arms], delta=0.01
    )


def proof_first(pool: Differences) -> str:
    values = pool.values
    before = {cell.info.name: values[pool.references[cell.model].info.name] for cell in pool.arms}
    rules = [cell.info.name for cell in pool.arms if cell not in pool.references.values()]
    family = family_for(pool.arms, [values[name] - before[name] for name in rules])
    unproven = [
        name
        for name in rules
        if family.interval(values[name] - before[name]).verdict(0.01 * mean(before[name])) is not Verdict.BETTER
    ]
    return max(values.keys() - unproven, key=lambda name: (mean(values[name]), name))


def scores_on(cells: list[CellResult]) -> dict[str, float]:
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for _ in range(_HALVINGS):
        half = rng.random(len(cells[0].read_array("users"))) < 0.5
        pools = [pool_of([among(cell, users) for cell in cells]) for users in (half, ~half)]
        for choosing, scoring in (pools, pools[::-1]):
            chosen = {"ours": decide(choosing).best.cell, "highest": choosing.top, "proof first": proof_first(choosing)}
            for way, name in chosen.items():
                scores[way].append(mean(scoring.values[name]))
    return {way: float(np.mean(some)) for way, some in scores.items()}


def main(results: Path) -> None:
    ratios = []
    for file in sorted(results.glob("*/comparisons.json")):
        decision: Any = read_json(file)[0]["decision"]
        names = [arm["cell"] for arm in (*decision["arms"], *decision["baselines"])]
        scores = scores_on([CellResult.load(file.parent / f"cells/{name}.npz") for name in names])
        ratios.append([scores["ours"] / scores[way] - 1 for way in ("highest", "proof first")])
        print(f"{file.parent.name}: ours is {ratios[-1][0]:+.2%} on the highest, {ratios[-1][1]:+.2%} on proof first.")
    highest, proven = np.mean(ratios, axis=0)
    print(f"On average over {len(ratios)} datasets: {highest:+.2%} on the highest, {proven:+.2%} on proof first.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
