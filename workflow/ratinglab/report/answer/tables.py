"""A comparison's tables. Every number and verdict in them is the decision's."""

from dataclasses import replace
from typing import Any

from ratinglab.components import Settings
from ratinglab.data.durations import in_words
from ratinglab.report.registry import TableKind
from ratinglab.report.table import (
    LEGEND,
    MOSTLY_POPULARITY,
    NOT_DEFINED,
    TIED_WITH_BEST,
    TWIN,
    Plain,
    Row,
    Table,
    TableCell,
    marks_of,
    number,
    spelled,
    tone_of,
    with_interval,
)
from ratinglab.report.wording import (
    NO_FACTS,
    StudyFacts,
    arm_name,
    edges_in_words,
    full_name,
    metric_meaning,
    protocol_in_words,
    rule_name,
    short,
    which_is_better,
)
from ratinglab.study.across import by_rule, change_from, in_order
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, Outcome
from ratinglab.study.results import spell_settings
from ratinglab.study.statistics import Verdict

_SETTING_MEANINGS = {
    "regularization": "how hard the model is held back from fitting noise",
    "features": "how many numbers describe each user and item",
    "alpha": "how much more a user's item counts than an unseen one",
    "neighbors": "how many similar items or users are consulted",
    "shrinkage": "how much a similarity with little evidence is discounted",
    "step": "the rating from which a like begins",
    "bottom": "the weight of the lowest rating",
    "below": "the weight just under the step",
    "top": "the weight of the highest rating",
    "personal": "how far the step moves toward each user's own mean",
    "exponent": "the power to which a count is raised",
    "half_life": "the age at which a weight has halved",
    "query_half_life": "the same, in a user's history",
    "trend_half_life": "the same, in the trend",
    "recency": "how much a user's latest events are favoured",
    "amounts": "the power to which an amount is raised",
    "repeats": "the power to which the sum of a user's events on one item is raised",
    "popularity": "how much popular items are held back",
    "own": "how strongly a user's own items are mixed in",
    "trend": "how strongly the trend is mixed in",
    "conversion": "how strongly the share of an item's events that are targets is mixed in",
}


def comparison_tables(title: str, comparison: JudgedStudy, facts: StudyFacts = NO_FACTS) -> dict[TableKind, Table]:
    decision, for_ratings = comparison.decision, comparison.rating_decision
    tables = {
        TableKind.SCORES: scores_table(title, decision, for_ratings),
        TableKind.LISTS: _lists(title, decision),
        TableKind.RATINGS: scores_table(title, for_ratings) if for_ratings else Table(f"{title}: rating error.", []),
        TableKind.TUNING: _tuning(title, comparison),
        TableKind.PAIRS: _pairs(title, decision),
        TableKind.MODELS: _models_table(title, decision, facts.against),
        TableKind.SIGNALS: _own_signals(title, decision),
    }
    of_ratings = replace(comparison, decision=for_ratings or decision)
    return {
        kind: replace(
            table, protocol=protocol_in_words(title, of_ratings if kind is TableKind.RATINGS else comparison, facts)
        )
        for kind, table in tables.items()
    }


def by_score(decision: Decision) -> list[ArmResult]:
    """With the baselines among them."""
    arms = [*decision.arms, *decision.baselines]
    return sorted(arms, key=lambda arm: arm.value, reverse=not decision.measure.lower_is_better)


def every_arm(comparison: JudgedStudy) -> list[ArmResult]:
    return [arm for one in (comparison.decision, comparison.rating_decision) if one for arm in by_score(one)]


def extra_trials(arm: ArmResult, comparison: JudgedStudy) -> int:
    """Those that the rule's own settings took, beyond the model's budget."""
    if len(comparison.windows) > 1:  # a later window's search has less than that budget
        return max(len({str(attempt.of_transform) for attempt in arm.attempts}) - 1, 0)
    return max(len(arm.attempts) - arm.budget, 0) if arm.transform_settings else 0


def _names(arm: ArmResult, bold: bool = False) -> Row:
    return {
        "Rule": TableCell(rule_name(arm), rule_name(arm), bold=bold),
        "Model": TableCell(arm.model, arm.model, bold=bold),
        "Transform": TableCell("", arm.transform),
    }


def scores_table(title: str, decision: Decision, for_ratings: Decision | None = None) -> Table:
    measure, is_judged = decision.measure, decision.outcome is not Outcome.TOO_LITTLE
    errors = {(arm.transform, arm.model): arm.value for arm in for_ratings.arms} if for_ratings else {}
    rows = []
    for arm in by_score(decision):
        change, advised, tied = (
            arm.change,
            is_judged and arm.cell == decision.best.cell,
            is_judged and arm.tied_with_best,
        )
        score = number(arm.value, ".4f", is_judged and arm.value == by_score(decision)[0].value, TIED_WITH_BEST * tied)
        row = _names(arm, advised) | {measure.label: score}
        is_compared = change.verdict not in (Verdict.REFERENCE, Verdict.NO_REFERENCE)
        shown = with_interval(change.estimate, change.low, change.high, "+.1%")
        row["Change"] = shown if is_compared else TableCell("", shown.value, shown.more)
        row["Verdict"] = TableCell(_verdict(arm), change.verdict, tone=tone_of(change.verdict))
        row |= {"Advised": TableCell("", advised), "Tied with best": TableCell("", tied)}
        if measure.top is not None:  # for spreadsheets: the arm's score under the other measures
            for key in (f"ndcg{kind}@{measure.top}" for kind in ("", "_own_mean", "_graded")):
                row[f"nDCG@{measure.top}, {metric_meaning(key)}"] = TableCell("", arm.described.get(key))
            row["RMSE"] = TableCell("", errors.get((arm.transform, arm.model)))
        rows.append(row)
    better = which_is_better(measure.lower_is_better)
    note = f"Change is from {decision.reference} with the same model"
    if is_judged:
        note += ", with its 95% interval. The name in bold is the advice, and the score in bold the best. "
        note += f"{TIED_WITH_BEST} is not shown to be worse than that, by the wider intervals that hold over all pairs"
    return Table(f"{title}: every rule with every model, by {measure.label} ({better}).", rows, f"{note}.", 2)


def _verdict(arm: ArmResult) -> str:
    if arm.is_logged:
        return "logged lists"
    verdict = "baseline" if arm.change.verdict is Verdict.NO_REFERENCE else str(arm.change.verdict)
    if arm.same_as:
        verdict = f"same as {arm.same_as}" if verdict == Verdict.SAME else f"{verdict}; same as {arm.same_as}"
    if arm.is_control:
        verdict += " (a control)"
    return f"{verdict}; mostly popularity" if arm.mostly_popularity else verdict


def _lists(title: str, decision: Decision) -> Table:
    rows, n = [], decision.measure.top or 10
    columns = {
        f"Precision@{n}": (f"precision@{n}", ".4f"),
        f"Recall@{n}": (f"recall@{n}", ".4f"),
        "Catalogue covered": (f"catalogue_coverage@{n}", ".1%"),
        "Lists with a known dislike": (f"disliked@{n}", ".1%"),
        "Rows kept": ("kept", ".0%"),
        "Low ratings treated as likes": ("low_ratings_liked", ",.0f"),
    }
    for arm in by_score(decision):
        values = {column: number(arm.described.get(key), spec) for column, (key, spec) in columns.items()}
        rows.append(_names(arm) | values | {"Usual settings": TableCell("", spell_settings(_chosen(arm)))})
    note = (
        "Precision is the share of a list that is relevant, and recall the share of a user's relevant items that it "
        "finds. The catalogue covered is the share of items that are in somebody's list. The rows are those kept for "
        "training."
    )
    if any("low_ratings_liked" in arm.described for arm in decision.arms):
        note += " A low rating lies below the middle of the scale, and a known dislike is a low rating in the test."
    return Table(f"{title}: what the top-{n} lists are like.", rows, note, 2)


def _chosen(arm: ArmResult) -> Settings:
    return {key: arm.settings[key] for key in arm.searched if key in arm.settings}


def _tuning(title: str, comparison: JudgedStudy) -> Table:
    rows: list[Row] = []
    for arm in sorted(every_arm(comparison), key=lambda arm: arm.model):
        if not arm.attempts:
            continue
        extra, chosen = extra_trials(arm, comparison), _chosen(arm) | arm.transform_settings
        trials = len(arm.attempts) - extra
        rows.append(
            {
                "Rule and model": arm_name(arm),
                "Trials": TableCell(f"{trials} + {extra}" if extra else str(trials), trials, {"extra": extra}),
                "Tried": _tried(arm),
                "Chosen": TableCell(
                    ", ".join(f"{key} {_setting(key, value)}" for key, value in _flat(chosen).items()),
                    spell_settings(chosen),
                ),
                "At the edge": TableCell(", ".join(edges_in_words(arm)), ", ".join(arm.on_edge)),
                "Failed": str(failed) if (failed := sum(one.value is None for one in arm.attempts)) else "",
            }
        )
    note = (
        "The trials are the first window's, and what was chosen is the recipe's."
        if comparison.windows
        else "Chosen is what the last fold used."
    )
    if any(extra_trials(arm, comparison) for arm in every_arm(comparison)):
        note += " After the + come the extra trials that the rule's own settings took."
    if any(arm.on_edge for arm in every_arm(comparison)):
        note += " A setting at the edge of its range may have a better value beyond it."
    keys = {key for arm in every_arm(comparison) for key in (*arm.searched, *arm.transform_settings)}
    if meanings := [f"{key} is {meaning}" for key, meaning in _SETTING_MEANINGS.items() if key in keys]:
        note += f" Of the settings, {'; '.join(meanings)}."
    return Table(f"{title}: the settings that were tried and chosen.", rows, note)


def _tried(arm: ArmResult) -> str:
    attempts = [_flat(one.of_model | one.of_transform) for one in arm.attempts]
    parts = []
    for key in dict.fromkeys(key for one in attempts for key in one):
        values = list({repr(one[key]): one[key] for one in attempts if key in one}.values())
        numbers = [value for value in values if type(value) in (int, float)]
        spans = [f"{_setting(key, min(numbers))} to {_setting(key, max(numbers))}"] if len(set(numbers)) > 1 else []
        others = dict.fromkeys(_setting(key, value) for value in values if not spans or value not in numbers)
        parts.append(f"{key} {' or '.join([*spans, *others])}")
    return ", ".join(parts)


def _flat(settings: Settings) -> Settings:
    """A setting that is a mapping, as the kinds' weights are, becomes one for each entry."""
    flat: Settings = {}
    for key, value in settings.items():
        flat |= {f"{key} {name!r}": one for name, one in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _setting(key: str, value: Any) -> str:
    if value is None:
        return "off"
    return in_words(value) if key.endswith("half_life") and type(value) in (int, float) else short(value)


def _pairs(title: str, decision: Decision) -> Table:
    arms = by_score(decision)
    places = {arm.cell: place for place, arm in enumerate(arms)}
    rows: list[Row] = [
        {
            "This": full_name(arms[places[pair.cell]]),
            "Against": full_name(arms[places[pair.other]]),
            "Change": with_interval(pair.change.estimate, pair.change.low, pair.change.high, "+.1%"),
            "Verdict": str(pair.change.verdict),
        }
        for pair in sorted(decision.pairs, key=lambda pair: (places[pair.cell], places[pair.other]))
        if places[pair.cell] < places[pair.other]
    ]
    caption = f"{title}: {decision.measure.label} of any two, with 95% intervals that hold over all pairs."
    return Table(caption, rows, names=2)


def _own_signals(title: str, decision: Decision) -> Table:
    rows: list[Row] = [
        {
            "Signal": part.name,
            "Model": arm.model,
            "Change": with_interval(part.adds.estimate, part.adds.low, part.adds.high, "+.1%"),
            "Verdict": str(part.adds.verdict),
        }
        for arm in decision.arms
        for part in arm.own_signals()
    ]
    note = "Change is from a ranking that was learned without the signal, with its 95% interval."
    return Table(f"{title}: what each added signal does to {decision.measure.label}.", rows, note, 2)


def _models_table(title: str, decision: Decision, against: str | None) -> Table:
    """A paper's main table: rules and models in the config's order, marked against one rule."""
    arms, against = sorted(decision.arms, key=lambda arm: arm.place), against or decision.reference
    models = list(dict.fromkeys(arm.model for arm in arms))
    columns = dict(zip(models, by_rule([[arm for arm in arms if arm.model == one] for one in models]), strict=True))
    rows: list[Row] = [
        {"Rule": rule} | {model: score_entry(decision, own, rule, against) for model, own in columns.items()}
        for rule in in_order(list(columns.values()))
    ]
    better = which_is_better(decision.measure.lower_is_better)
    baselines = [f"{arm.model} {spelled(arm.value, '.4f')}" for arm in decision.baselines]
    note = marks_note(against, decision.reference, arms) + (f" Baselines: {', '.join(baselines)}." if baselines else "")
    return Table(f"{title}: {decision.measure.label} by rule and model; {better}.", rows, note)


def score_entry(decision: Decision, arms: dict[str, ArmResult], rule: str, against: str) -> TableCell:
    """`arms` are one model's, by rule."""
    if (arm := arms.get(rule)) is None:
        return TableCell(NOT_DEFINED)
    change: Change | None = change_from(decision, arm, arms.get(against))
    verdict = change.verdict if change else ""
    best = (min if decision.measure.lower_is_better else max)(one.value for one in arms.values())
    more: dict[str, Plain] = {"change": change.estimate, "low": change.low, "high": change.high} if change else {}
    more["verdict"], mark = str(verdict), marks_of(arm, verdict)
    return TableCell(spelled(arm.value, ".4f"), arm.value, more, arm.value == best, mark, tone_of(verdict))


def marks_note(against: str, reference: str, arms: list[ArmResult]) -> str:
    family = "a model's rules" if against == reference else "all pairs"
    parts = [f"Bold is a model's best score. Against {against} with the same model, {LEGEND}"]
    parts.append(f"The 95% intervals hold together over {family}.")
    if any(arm.same_as for arm in arms):
        parts.append(f"{TWIN} has the same training data as another rule.")
    if any(arm.mostly_popularity for arm in arms):
        parts.append(f"{MOSTLY_POPULARITY} most users got the popularity list.")
    return " ".join(parts)
