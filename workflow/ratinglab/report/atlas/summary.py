"""What the tables that span datasets show, in a sentence or two each."""

from collections import defaultdict

from ratinglab.report.atlas.words import model_title
from ratinglab.report.labels import counted, listed
from ratinglab.study.across import Agreement, ModelRows, Ranking, TwoTests, agreement
from ratinglab.study.statistics import LEVEL


def model_sentence(model: ModelRows) -> str:
    ranking = model.by_dataset
    if not ranking.standings:
        return f"With {model_title(model)}, there are too few rules, or datasets with a verdict, to rank."
    least = min(standing.mean_rank for standing in ranking.standings.values())
    best = [rule for rule, standing in ranking.standings.items() if standing.mean_rank == least]
    words = (
        f"With {model_title(model)}, the best mean rank over {ranking.datasets} datasets is {least:.2f}, "
        f"for {listed(best)}. Across them, {_shown(ranking, model.reference)}."
    )
    if model.by_family and (by_family := _shown(model.by_family, model.reference)) != _shown(ranking, model.reference):
        words += f" With each family counted once, {by_family}."
    return words


def _shown(ranking: Ranking, reference: str) -> str:
    differing = {rule: one for rule, one in ranking.standings.items() if one.p is not None and one.p < 1 - LEVEL}
    better = [rule for rule, one in differing.items() if one.ahead > one.behind]
    worse = [rule for rule in differing if rule not in better]
    parts = [
        f"{listed(rules)} {'is' if len(rules) == 1 else 'are'} shown to be {relation} than {reference}"
        for rules, relation in ((better, "better"), (worse, "worse"))
        if rules
    ]
    tested = {rule: one.least_p for rule, one in ranking.standings.items() if one.least_p is not None}
    hopeless = [rule for rule, least in tested.items() if least >= 1 - LEVEL]
    if len(hopeless) == len(tested):
        return f"the test cannot reach 0.05 on only {counted(ranking.datasets, 'dataset')}, so it shows nothing"
    words = ", and ".join(parts) or f"no rule is shown to differ from {reference}"
    return f"{words}; for {listed(hopeless)} there are too few datasets to reach 0.05" if hopeless else words


def two_tests_sentence(tests: TwoTests) -> str:
    arms: dict[Agreement, list[str]] = defaultdict(list)
    for model in tests.models:
        first, second = (row.arms for row in model.rows)
        for rule in model.rules:
            if rule != model.reference and rule in first and rule in second:
                arms[agreement(first[rule], second[rule])].append(f"{rule} with {model_title(model)}")
    counts = {kind: len(arms[kind]) for kind in Agreement}
    words = (
        f"Of {sum(counts.values())} verdicts, the two tests agree on {counts[Agreement.AGREE]} and disagree on "
        f"{counts[Agreement.REVERSED] + counts[Agreement.DIFFER]}. "
        f"On {counts[Agreement.OPEN]}, at least one test is undecided."
    )
    if reversals := arms[Agreement.REVERSED]:
        return f"{words} Better in one test and worse in the other: {listed(reversals)}."
    return f"{words} No verdict is shown to reverse."
