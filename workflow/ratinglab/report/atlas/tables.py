"""The tables that span datasets: one for each model, the ranks, and the ranges that users use."""

from dataclasses import replace

from ratinglab.report.atlas.gains import effects_table, papers_rules_table, parts_table
from ratinglab.report.atlas.overview import protocols_in_words, protocols_table, rivals_table, scores_table
from ratinglab.report.atlas.results import Atlas
from ratinglab.report.atlas.second_test import second_test_table
from ratinglab.report.atlas.winners import simple_lists_table, splits_table
from ratinglab.report.atlas.words import WCC_HINT, model_title, p_value, relations
from ratinglab.report.labels import listed
from ratinglab.report.protocol import protocol_in_words
from ratinglab.report.registry import (
    EFFECTS,
    PAPERS,
    PARTS,
    PROTOCOLS,
    RIVALS,
    SCORES,
    SIMPLE_LISTS,
    SPLITS,
    WCC,
    across_name,
    model_part,
    second_test_part,
)
from ratinglab.report.table import NOT_DEFINED, Plain, Row, Table, TableCell, Tone, number, spelled
from ratinglab.report.table_marks import COUNTS, MARKS, MOSTLY_POPULARITY, TONES, TWIN
from ratinglab.study.across import Across, DatasetRow, ModelRows, Ranking
from ratinglab.study.statistics import LEVEL

_FINDINGS = {
    EFFECTS: effects_table,
    PARTS: parts_table,
    PAPERS: papers_rules_table,
    SIMPLE_LISTS: simple_lists_table,
    SPLITS: splits_table,
}
_RANKING = (
    "Where a rule is not defined it ranks as {reference} does, and Wilcoxon's test leaves that dataset out. A rule "
    "that is defined on under half of the datasets is not ranked."
)


def atlas_tables(atlas: Atlas) -> dict[str, Table]:
    """By file name."""
    tables = {}
    if len(atlas.across.datasets) > 1:
        for model in atlas.across.models:
            tables[model_part(model.model, model.is_primary)] = model_table(model, atlas.across)
        tables["ranks"] = ranks_table(atlas.across)
        tables |= {part: table(atlas.across) for part, table in _FINDINGS.items()}
        tables |= {SCORES: scores_table(atlas), RIVALS: rivals_table(atlas)}
        tables = {part: replace(table, protocol=protocols_in_words(atlas)) for part, table in tables.items()}
        tables |= {"ranges": ranges_table(atlas), PROTOCOLS: protocols_table(atlas)}
    for tests in atlas.two_tests:
        both = (tests.first, tests.second)
        protocol = " ".join(protocol_in_words(one.title, one.comparison, atlas.facts_of(one)) for one in both)
        tables[second_test_part(tests.second.comparison.dataset)] = replace(second_test_table(tests), protocol=protocol)
    return {across_name(atlas.study, part): table for part, table in tables.items()}


def model_table(model: ModelRows, across: Across) -> Table:
    rows: list[Row] = []
    for row in model.rows:
        rows.append({"Dataset": row.dataset.title} | {rule: _entry(row, rule) for rule in model.rules})
        rows[-1]["Best baseline"] = TableCell("", row.baseline.value if row.baseline else None)
    rows += _ranking_rows(model, model.by_dataset, "")
    if model.by_family:
        rows += _ranking_rows(model, model.by_family, ", by family")
    direction = "lower" if model.measure.lower_is_better else "higher"
    caption = f"{model.measure.label} with {model.model} on {len(model.rows)} datasets; {direction} is better."
    return Table(caption, rows, _model_note(model, across), footer=len(rows) - len(model.rows))


def _entry(row: DatasetRow, rule: str) -> TableCell:
    arm = row.arms.get(rule)
    if arm is None:
        return TableCell(
            NOT_DEFINED, None, dict.fromkeys(("change", "low", "high", "verdict")) | {"note": row.undefined[rule]}
        )
    change, mark, notes = arm.change, MARKS.get(arm.change.verdict, ""), []
    if arm.same_as:
        mark += TWIN
        notes.append(f"The same as {arm.same_as}.")
    if arm.mostly_popularity:
        mark += MOSTLY_POPULARITY
        notes.append("Most users got the popularity list.")
    more: dict[str, Plain] = {"change": change.estimate, "low": change.low, "high": change.high}
    more |= {"verdict": str(change.verdict), "note": " ".join(notes)}
    tone = TONES.get(change.verdict, Tone.PLAIN)
    return TableCell(
        spelled(arm.value, ".4f" if arm.value < 0.1 else ".3f"), arm.value, more, rule in row.best, mark, tone
    )


def _ranking_rows(model: ModelRows, ranking: Ranking, suffix: str) -> list[Row]:
    if not ranking.standings:
        return []
    ranks: Row = {"Dataset": f"Mean rank{suffix}"}
    tests: Row = {"Dataset": f"p{suffix}"}
    best = min(standing.mean_rank for standing in ranking.standings.values())
    for rule in model.rules:
        if standing := ranking.standings.get(rule):
            ranks[rule] = number(standing.mean_rank, ".2f", bold=standing.mean_rank == best)
            tests[rule] = number(standing.p, ".3f")
        else:
            ranks[rule] = tests[rule] = TableCell(NOT_DEFINED)
    return [ranks, tests]


def _model_note(model: ModelRows, across: Across) -> str:
    arms = [arm for row in model.rows for arm in row.arms.values()]
    parts = [
        f"Bold is a row's best. * better and † worse than {model.reference}, by 95% intervals that hold together "
        "within a dataset."
    ]
    if twins := [f"{_twins(row)} on {row.dataset.title}" for row in model.rows if _twins(row)]:
        parts.append(f"= the same training data as another rule ({'; '.join(twins)}).")
    if any(arm.mostly_popularity for arm in arms):
        parts.append("‡ most users got the popularity list.")
    if any(row.undefined for row in model.rows):
        parts.append(f"{NOT_DEFINED}: not defined on that dataset. {_RANKING.format(reference=model.reference)}")
    if beaten := [row.dataset.title for row in model.rows if _baseline_leads(row, model)]:
        parts.append(f"A baseline does as well as every rule, or better, on {listed(beaten)}.")
    if unjudged := [row.dataset.title for row in model.rows if row.arms and not row.gains]:
        parts.append(f"Not ranked, for too little data: {listed(unjudged)}.")
    if model.by_dataset.standings:
        parts.append(f"p is Wilcoxon's signed-rank test against {model.reference}, Holm-corrected over the rules.")
        if all((one.least_p or 1) >= 1 - LEVEL for one in model.by_dataset.standings.values()):
            parts.append("On so few datasets it cannot reach 0.05.")
        parts.append(f"Friedman's test that all rules rank alike: {_friedman(model)}.")
    return " ".join([*parts, *relations(across)])


def _twins(row: DatasetRow) -> str:
    return ", ".join(f"{rule} = {arm.same_as}" for rule, arm in sorted(row.arms.items()) if arm.same_as)


def _baseline_leads(row: DatasetRow, model: ModelRows) -> bool:
    if row.baseline is None:
        return False
    lead = row.baseline.value - row.arms[row.best[0]].value
    return lead <= 0 if model.measure.lower_is_better else lead >= 0


def _friedman(model: ModelRows) -> str:
    words = p_value(model.by_dataset.friedman_p)
    if model.by_family and model.by_family.standings:
        words += f", and by family {p_value(model.by_family.friedman_p)}"
    return words


def ranks_table(across: Across) -> Table:
    models = [model for model in across.models if model.by_dataset.standings]
    rows = [_standing_row(model, rule) for model in models for rule in model.by_dataset.standings]
    if not models:
        return Table("Ranks need two rules, and two datasets with a verdict.", [])
    reference = models[0].reference
    friedman = "; ".join(f"{model_title(model)}, {_friedman(model)}" for model in models)
    parts = [
        f"Rank 1 is the best. A gain is a share of the score of {reference}, and is positive where the rule does "
        "better. Ahead and behind count datasets by their estimates.",
        f"p is Wilcoxon's two-sided signed-rank test against {reference}, Holm-corrected over a model's rules.",
        "It cannot reach 0.05 on fewer than six datasets, and needs more where there are more rules.",
        _RANKING.format(reference=reference),
        f"Friedman's test that all rules rank alike: {friedman}.",
        *relations(across),
    ]
    return Table(f"The rules across {len(across.datasets)} datasets.", rows, " ".join(parts), names=2)


def _standing_row(model: ModelRows, rule: str) -> Row:
    standings = model.by_dataset.standings
    own, best = standings[rule], min(one.mean_rank for one in standings.values())
    row: Row = {
        "Model": model_title(model),
        "Rule": rule,
        "Datasets": number(own.datasets, "d"),
        "Mean rank": number(own.mean_rank, ".2f", bold=own.mean_rank == best),
    }
    is_reference = rule == model.reference
    row["Median gain"] = number(None if is_reference else own.median_gain, "+.1%")
    row["Ahead"] = number(None if is_reference else own.ahead, "d")
    row["Behind"] = number(None if is_reference else own.behind, "d")
    row |= {"p": number(own.p, ".3f"), "Friedman p": TableCell("", model.by_dataset.friedman_p)}
    if model.by_family and (of_family := model.by_family.standings.get(rule)):
        row["Mean rank by family"] = number(of_family.mean_rank, ".2f")
        row["p by family"] = number(of_family.p, ".3f")
        row["Friedman p by family"] = TableCell("", model.by_family.friedman_p)
    return row


def ranges_table(atlas: Atlas) -> Table:
    rows: list[Row] = []
    models = [model for model in atlas.models_with(WCC) if model.reference != WCC]
    for place, dataset in enumerate(atlas.across.datasets):
        use = atlas.range_use(dataset)
        row: Row = {
            "Dataset": TableCell(dataset.title, dataset.title, mark=COUNTS if use.is_counts else ""),
            "Domain": dataset.domain,
            "Users": number(int(use.users.sum()), ",d"),
            "Whole scale": TableCell(NOT_DEFINED) if use.is_counts else number(use.mean(use.spans == 1), ".0%"),
            "Mean span": number(use.mean(use.spans), ".0%"),
            "Spread": number(use.spread, ".1%"),
        }
        for model in models:
            entry = TableCell(NOT_DEFINED)
            if arm := model.rows[place].arms.get(WCC):
                change = arm.change
                entry = TableCell(
                    spelled(change.estimate, "+.1%"), change.estimate, {"low": change.low, "high": change.high}
                )
            row[f"WCC with {model.model}"] = entry
        rows.append(row)
    parts = [
        "A user's range runs from their lowest to their highest rating, and its span is a share of the scale. The "
        "spread says how much users differ: it is the standard deviation of the ranges' ends, as a share of the "
        "scale. A user with few ratings has a narrow range by chance."
    ]
    if any(use.is_counts for use in map(atlas.range_use, atlas.across.datasets)):
        parts.append(f"{COUNTS} counts, on a logarithmic scale from the least to the most.")
    if found := [(model.model, rho) for model in models if (rho := atlas.wcc_correlation(model)) is not None]:
        correlations = listed([f"{spelled(rho, '+.2f')} with {model}" for model, rho in found])
        parts.append(f"Spearman's ρ between the spread and WCC's gain over {models[0].reference} is {correlations}.")
        parts.append(WCC_HINT.format(points=len(rows)))
    return Table("The ranges that users use.", rows, " ".join(parts))
