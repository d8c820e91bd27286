"""A paper's main table: rules and models in the config's order, marked against one rule."""

from ratinglab.report.table import NOT_DEFINED, Plain, Row, Table, TableCell, Tone, spelled
from ratinglab.report.table_marks import LEGEND, MARKS, MOSTLY_POPULARITY, TONES, TWIN
from ratinglab.study.across import by_rule, change_from, in_order
from ratinglab.study.comparison import ArmResult, Change, Decision


def models_table(title: str, decision: Decision, against: str | None) -> Table:
    arms, against = sorted(decision.arms, key=lambda arm: arm.place), against or decision.reference
    models = list(dict.fromkeys(arm.model for arm in arms))
    columns = dict(zip(models, by_rule([[arm for arm in arms if arm.model == one] for one in models]), strict=True))
    rows: list[Row] = [
        {"Rule": rule} | {model: score_entry(decision, own, rule, against) for model, own in columns.items()}
        for rule in in_order(list(columns.values()))
    ]
    direction = "lower" if decision.measure.lower_is_better else "higher"
    baselines = [f"{arm.model} {spelled(arm.value, '.4f')}" for arm in decision.baselines]
    note = marks_note(against, decision.reference, arms) + (f" Baselines: {', '.join(baselines)}." if baselines else "")
    return Table(f"{title}: {decision.measure.label} by rule and model; {direction} is better.", rows, note)


def score_entry(decision: Decision, arms: dict[str, ArmResult], rule: str, against: str) -> TableCell:
    """`arms` are one model's, by rule."""
    if (arm := arms.get(rule)) is None:
        return TableCell(NOT_DEFINED)
    change: Change | None = change_from(decision, arm, arms.get(against))
    verdict = change.verdict if change else ""
    best = (min if decision.measure.lower_is_better else max)(one.value for one in arms.values())
    more: dict[str, Plain] = {"change": change.estimate, "low": change.low, "high": change.high} if change else {}
    mark = MARKS.get(verdict, "") + TWIN * bool(arm.same_as) + MOSTLY_POPULARITY * arm.mostly_popularity
    more["verdict"] = str(verdict)
    return TableCell(
        spelled(arm.value, ".4f"), arm.value, more, arm.value == best, mark, TONES.get(verdict, Tone.PLAIN)
    )


def marks_note(against: str, reference: str, arms: list[ArmResult]) -> str:
    family = "a model's rules" if against == reference else "all pairs"
    parts = [f"Bold is a model's best score. Against {against} with the same model, {LEGEND}"]
    parts.append(f"The 95% intervals hold together over {family}.")
    if any(arm.same_as for arm in arms):
        parts.append(f"{TWIN} has the same training data as another rule.")
    if any(arm.mostly_popularity for arm in arms):
        parts.append(f"{MOSTLY_POPULARITY} most users got the popularity list.")
    return " ".join(parts)
