"""The tables that say where a gain comes from: the parts of `learned`, and the papers' rules beside them."""

from ratinglab.report.atlas.words import relations
from ratinglab.report.table import NOT_DEFINED, Row, Table, TableCell, number
from ratinglab.report.table_marks import LEGEND, marked_change
from ratinglab.study.across import (
    LEARNED,
    PAPERS_RULES,
    PARTS,
    Across,
    DatasetRow,
    Effect,
    ModelRows,
    between,
    part_effects,
    parts_of,
    rule_effects,
)

_PARTS_NOTE = (
    "A part's change is that of the whole rule against the same rule with that part taken away, on the test rows and "
    "with no new search. Parts overlap, so they do not add up to the whole. One that was never turned on adds 0."
)


def effects_table(across: Across) -> Table:
    models = _primary(across)
    rows: list[Row] = [
        {"Model": model.model, "Rule or part": name} | effect_entries(effect)
        for model in models
        for name, effect in (
            *rule_effects(model).items(),
            *((f"{LEARNED}: {part}", one) for part, one in part_effects(model).items()),
        )
    ]
    if not rows:
        return Table("No dataset gave a verdict on these rules.", [])
    notes = [
        f"A rule's change is from {models[0].reference}. {_PARTS_NOTE} Each row counts the datasets on which it can "
        "matter. The typical change is the geometric mean over them, with a 95% t interval of its own.",
        LEGEND,
        *relations(across),
    ]
    caption = f"What changes {models[0].measure.label} across {len(across.datasets)} datasets."
    return Table(caption, rows, " ".join(notes), names=2)


def effect_entries(effect: Effect) -> Row:
    return {
        "Datasets": number(effect.datasets, "d"),
        "Shown better": number(effect.better, "d"),
        "Shown worse": number(effect.worse, "d"),
        "Typical change": marked_change(effect.typical),
    }


def parts_table(across: Across) -> Table:
    models, rows = _primary(across), []
    for model in models:
        for row in (row for row in model.rows if LEARNED in row.gains):
            parts = parts_of(row, model.reference)
            entries = {part.capitalize(): marked_change(parts.get(part)) for part in PARTS.values()}
            rows.append(_names(model, row) | {"Whole rule": marked_change(row.arms[LEARNED].change)} | entries)
    if not rows:
        return Table(f"No dataset gave a verdict on {LEARNED}.", [])
    note = (
        f"The whole rule's change is from {models[0].reference}. {_PARTS_NOTE} An empty entry cannot matter on that "
        f"dataset, or was not measured. The 95% intervals of a row's parts hold together. {LEGEND}"
    )
    return Table(f"What each part of {LEARNED} adds to {models[0].measure.label}.", rows, note, names=2)


def papers_rules_table(across: Across) -> Table:
    models = _primary(across)
    rows = [_papers_row(model, row) for model in models for row in model.rows if row.gains.keys() & {*PAPERS_RULES}]
    if not rows:
        return Table("No dataset gave a verdict on the papers' rules.", [])
    note = (
        f"A rule's change is from {models[0].reference}. The last column sets {LEARNED} against whichever of the two "
        f"scores better. Brackets hold 95% intervals. {LEGEND} Datasets on which neither is defined are left out."
    )
    return Table(f"The two papers' rules beside {LEARNED}, in {models[0].measure.label}.", rows, note, names=2)


def _papers_row(model: ModelRows, row: DatasetRow) -> Row:
    entries = {
        rule: marked_change(row.arms[rule].change) if rule in row.arms else TableCell(NOT_DEFINED)
        for rule in (*PAPERS_RULES, LEARNED)
        if rule in model.rules
    }
    better = max((rule for rule in PAPERS_RULES if rule in row.gains), key=row.gains.__getitem__)
    over = between(row.dataset.comparison.decision, row.arms.get(LEARNED), row.arms[better])
    return _names(model, row) | entries | {f"{LEARNED} over the better": marked_change(over)}


def _names(model: ModelRows, row: DatasetRow) -> Row:
    return {"Model": model.model, "Dataset": row.dataset.title}


def _primary(across: Across) -> list[ModelRows]:
    return [model for model in across.models if model.is_primary]
