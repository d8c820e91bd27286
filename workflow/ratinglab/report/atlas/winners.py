"""The tables that say who wins: a simple list or a model, and under which split."""

from ratinglab.report.table import Row, Table, TableCell, number
from ratinglab.report.table_marks import LEGEND, marked_change
from ratinglab.study.across import Across, Studied, Winners, between, winners
from ratinglab.study.comparison import ArmResult, Change, Outcome
from ratinglab.study.statistics import Verdict, share_interval


def simple_lists_table(across: Across) -> Table:
    judged = _with_simple_list(across)
    if not judged:
        return Table("No dataset gave a verdict on a simple list.", [])
    first = judged[0].comparison.decision
    note = (
        f"Each change is from the best simple list: first of the best model under the rule {first.reference}, then "
        f"under the rule that is advised for it. Brackets hold 95% intervals that allow for the pick. {LEGEND} "
        f"{simple_lists_sentence(across)}"
    )
    return Table(f"Simple lists against the models, in {first.measure.label}.", list(map(_list_row, judged)), note)


def simple_lists_sentence(across: Across) -> str:
    decisions = [one.comparison.decision for one in _with_simple_list(across)]
    if not decisions:
        return ""
    wins = sum(one.outcome is Outcome.BASELINE for one in decisions)
    share = share_interval(wins, len(decisions))
    best, plain = (
        [change.verdict for change in changes if change]
        for changes in (
            [one.over_simple_list for one in decisions],
            [between(one, one.today, one.simple_list) for one in decisions],
        )
    )
    return (
        f"A simple list is the advice on {wins} of {len(decisions)} datasets ({share.estimate:.0%}; Wilson's 95% "
        f"interval is {abs(share.low):.0%} to {share.high:.0%}, if the datasets are independent). The best model is "
        f"shown to beat it on {best.count(Verdict.BETTER)}, and to lose on {best.count(Verdict.WORSE)}. Under the "
        f"rule {decisions[0].reference}, those counts are {plain.count(Verdict.BETTER)} and "
        f"{plain.count(Verdict.WORSE)}."
    )


def _with_simple_list(across: Across) -> list[Studied]:
    return [one for one in across.datasets if one.comparison.decision.simple_list]


def _list_row(dataset: Studied) -> Row:
    decision = dataset.comparison.decision
    assert decision.simple_list and decision.best_of_models
    return {
        "Dataset": dataset.title,
        "Simple list": decision.simple_list.model,
        "Its score": number(decision.simple_list.value, ".4f"),
        "Best model": _name(decision.best_of_models),
        "Reference rule": marked_change(between(decision, decision.today, decision.simple_list)),
        "Advised rule": marked_change(decision.over_simple_list),
        "Advice": "the list" if decision.outcome is Outcome.BASELINE else "the model",
    }


def splits_table(across: Across) -> Table:
    found = list(winners(across.datasets))
    if not found:
        return Table("No dataset gave a verdict under two splits.", [])
    note = (
        "A winner is the advice, among all models and simple lists or for one model. Where the two differ, both "
        "changes are of the second split's winner from the first's, with 95% intervals that hold over all pairs. "
        f"{LEGEND} {splits_sentence(across)}"
    )
    label = found[0].dataset.comparison.decision.measure.label
    return Table(f"The winner under two splits of one dataset, by {label}.", list(map(_split_row, found)), note, 2)


def splits_sentence(across: Across) -> str:
    overall = [one for one in winners(across.datasets) if one.model is None]
    if not overall:
        return ""
    costly = sum(_is_worse(one.on_first) for one in overall)
    return (
        f"The two splits give different advice in {sum(one.differ for one in overall)} of {len(overall)} "
        f"comparisons. In {costly}, the second split's advice is shown to be worse under the first."
    )


def _is_worse(change: Change | None) -> bool:
    return change is not None and change.verdict is Verdict.WORSE


def _split_row(one: Winners) -> Row:
    first, other = (arm.transform if one.model else _name(arm) for arm in (one.first, one.other))
    return {
        "Dataset": one.dataset.title,
        "Model": one.model or "any",
        "First split's winner": f"{one.dataset.comparison.split}: {first}",
        "Second split's winner": f"{one.other_split}: {other}",
        "Differ": TableCell("", one.differ),
        "Change under the first": marked_change(one.on_first),
        "Change under the second": marked_change(one.on_other),
    }


def _name(arm: ArmResult) -> str:
    return arm.model if arm.change.verdict is Verdict.NO_REFERENCE else f"{arm.transform} with {arm.model}"
