"""The table that sets two tests of the same training ratings side by side."""

from ratinglab.report.atlas.words import how_tested, model_title
from ratinglab.report.table import NOT_DEFINED, Plain, Row, Table, TableCell, Tone, number, spelled, with_interval
from ratinglab.report.table_marks import MARKS, TONES, TWIN
from ratinglab.study.across import DatasetRow, ModelRows, TwoTests, agreement, change_among_rated
from ratinglab.study.statistics import Verdict

_AMONG_RATED = "Held-out only"


def second_test_table(tests: TwoTests) -> Table:
    shows_rated = tests.second.ranks_rated and not tests.first.ranks_rated
    rows = [_row(model, rule, shows_rated) for model in tests.models for rule in model.rules]
    if not rows:
        return Table("Neither test gave a result.", [])
    measure, reference = tests.models[0].measure, tests.models[0].reference
    parts = [
        f"First test, {how_tested(tests.first)} Second test, {how_tested(tests.second)}",
        "For each, settings are chosen on validation rows of the training ratings, with the same kind of list.",
        f"The row of {reference} gives its score, and the others their change from it, with 95% intervals that hold "
        "together within a test: * better, † worse, = the same training data as another rule. The verdicts are open "
        "where either is undecided.",
    ]
    if shows_rated:
        parts.append(
            "The tests differ in what is ranked as well as in what is held out. To tell the two apart, the column "
            "between them gives the first test's change in nDCG when it ranks only held-out items, with no interval."
        )
    return Table(f"{tests.first.title}, tested in two ways: {measure.label}.", rows, " ".join(parts), names=2)


def _row(model: ModelRows, rule: str, shows_rated: bool) -> Row:
    first, second = model.rows
    is_compared = rule != model.reference and rule in first.arms
    among_rated = None
    if shows_rated and is_compared:
        among_rated = change_among_rated(first.arms[rule], first.arms[model.reference], model.measure.top)
    return {
        "Model": model_title(model),
        "Rule": rule,
        "First test": _entry(first, rule),
        _AMONG_RATED: number(among_rated, "+.1%"),
        "Second test": _entry(second, rule),
        "Verdicts": str(agreement(first.arms[rule], second.arms[rule])) if is_compared and rule in second.arms else "",
    }


def _entry(row: DatasetRow, rule: str) -> TableCell:
    arm = row.arms.get(rule)
    if arm is None:
        return TableCell(NOT_DEFINED)
    change, mark = arm.change, MARKS.get(arm.change.verdict, "")
    shown = with_interval(change.estimate, change.low, change.high, "+.1%")
    text = spelled(arm.value, ".4f") if change.verdict is Verdict.REFERENCE else shown.text
    more: dict[str, Plain] = {**shown.more, "verdict": str(change.verdict), "score": arm.value}
    tone = TONES.get(change.verdict, Tone.PLAIN)
    return TableCell(text, change.estimate, more, mark=mark + TWIN if arm.same_as else mark, tone=tone)
