"""The tables that set one study's answers on several datasets side by side."""

from collections import Counter
from dataclasses import replace
from statistics import median

from ratinglab.report.answer.tables import marks_note, score_entry
from ratinglab.report.registry import (
    EFFECTS,
    LEARNED,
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
from ratinglab.report.results import Atlas
from ratinglab.report.table import (
    COUNTS,
    LEGEND,
    MARKS,
    NOT_DEFINED,
    TWIN,
    Plain,
    Row,
    Table,
    TableCell,
    marked_change,
    marks_of,
    number,
    spelled,
    tone_of,
    with_interval,
)
from ratinglab.report.wording import (
    counted,
    full_name,
    hit_event,
    listed,
    protocol_in_words,
    split_in_words,
    tested_on,
    which_is_better,
)
from ratinglab.study.across import (
    PAPERS_RULES,
    PART_GROUPS,
    Across,
    DatasetRow,
    Effect,
    ModelRows,
    Ranking,
    Studied,
    TwoTests,
    Winners,
    against_rivals,
    agreement,
    between,
    change_among_rated,
    over_plain,
    part_effects,
    parts_of,
    rule_effects,
    winners,
)
from ratinglab.study.comparison import Outcome
from ratinglab.study.statistics import LEVEL, Verdict, share_interval

WCC_HINT = "{points} points can only hint, and the datasets differ in much else."

_MOST_IN_A_CAPTION = 3  # datasets
_RANKING = (
    "Where a rule is not defined it ranks as {reference} does, and Wilcoxon's test leaves that dataset out. A rule "
    "that is defined on under half of the datasets is not ranked."
)
_PLAIN_NOTE = (
    "The best plain alternative is the highest on that dataset of the simple lists and the same model with none, "
    "presence, log or threshold."
)
_PARTS_NOTE = (
    "A part's change is that of the whole rule against the same rule with that part taken away, on the test rows and "
    "with no new search. Parts overlap, so they do not add up to the whole. One that was never turned on adds 0."
)


def atlas_tables(atlas: Atlas) -> dict[str, Table]:
    """By file name."""
    tables = {}
    if len(atlas.across.datasets) > 1:
        for model in atlas.across.models:
            tables[model_part(model.model, model.is_primary)] = model_table(model, atlas.across)
        tables["ranks"] = _ranks_table(atlas.across)
        findings = {EFFECTS: effects_table, PARTS: parts_table, PAPERS: _papers_rules_table}
        findings |= {SIMPLE_LISTS: _simple_lists_table, SPLITS: splits_table}
        tables |= {part: table(atlas.across) for part, table in findings.items()}
        tables |= {SCORES: _scores_table(atlas), RIVALS: _rivals_table(atlas)}
        tables = {part: replace(table, protocol=_protocols_in_words(atlas)) for part, table in tables.items()}
        tables |= {"ranges": _ranges_table(atlas), PROTOCOLS: _protocols_table(atlas)}
    for tests in atlas.two_tests:
        both = (tests.first, tests.second)
        protocol = " ".join(protocol_in_words(one.title, one.comparison, atlas.facts_of(one)) for one in both)
        tables[second_test_part(tests.second.comparison.dataset)] = replace(second_test_table(tests), protocol=protocol)
    return {across_name(atlas.study, part): table for part, table in tables.items()}


def model_title(model: ModelRows) -> str:
    return model.model if model.is_primary else f"{model.model} ({model.measure.label})"


def relations(across: Across) -> list[str]:
    return [
        f"The {len(members)} {family} datasets are not independent: by family, their mean gain counts once."
        for family, members in across.families.items()
    ]


def how_tested(test: Studied) -> str:
    ranked = "only each user's held-out items are" if test.ranks_rated else "the whole catalogue is"
    return f"{test.title}: {test.comparison.split_meaning}, and {ranked} ranked."


def model_table(model: ModelRows, across: Across) -> Table:
    rows: list[Row] = []
    for row in model.rows:
        rows.append({"Dataset": row.dataset.title} | {rule: _score(row, rule) for rule in model.rules})
        rows[-1]["Best baseline"] = TableCell("", row.baseline.value if row.baseline else None)
    rows += _ranking_rows(model, model.by_dataset, "")
    if model.by_family:
        rows += _ranking_rows(model, model.by_family, ", by family")
    better = which_is_better(model.measure.lower_is_better)
    caption = f"{model.measure.label} with {model.model} on {len(model.rows)} datasets; {better}."
    return Table(caption, rows, _model_note(model, across), footer=len(rows) - len(model.rows))


def _score(row: DatasetRow, rule: str) -> TableCell:
    if (arm := row.arms.get(rule)) is None:
        more: dict[str, Plain] = dict.fromkeys(("change", "low", "high", "verdict"))
        return TableCell(NOT_DEFINED, None, more | {"note": row.undefined[rule]})
    change, notes = arm.change, [f"The same as {arm.same_as}."] * bool(arm.same_as)
    notes += ["Most users got the popularity list."] * arm.mostly_popularity
    more = {"change": change.estimate, "low": change.low, "high": change.high}
    more |= {"verdict": str(change.verdict), "note": " ".join(notes)}
    text = spelled(arm.value, ".4f" if arm.value < 0.1 else ".3f")
    return TableCell(text, arm.value, more, rule in row.best, marks_of(arm, change.verdict), tone_of(change.verdict))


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
    rankings = [model.by_dataset, *([model.by_family] if model.by_family and model.by_family.standings else [])]
    values = [ranking.friedman_p or 0 for ranking in rankings]
    return ", and by family ".join("p < 0.001" if p < 0.001 else f"p = {p:.3f}" for p in values)


def _ranks_table(across: Across) -> Table:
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


def _ranges_table(atlas: Atlas) -> Table:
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


def _scores_table(atlas: Atlas) -> Table:
    models = atlas.across.primary_models
    if not models:
        return Table("No dataset gave a result.", [])
    measure, against = models[0].measure, atlas.against or models[0].reference
    titles = Counter(one.title for one in atlas.across.datasets)
    headings = [one.title if titles[one.title] == 1 else one.comparison.dataset for one in atlas.across.datasets]
    rows: list[Row] = [
        {"Model": model.model, "Rule": rule}
        | {
            heading: score_entry(row.dataset.comparison.decision, row.arms, rule, against)
            for heading, row in zip(headings, model.rows, strict=True)
        }
        for model in models
        for rule in model.rules
    ]
    arms = [arm for model in models for row in model.rows for arm in row.arms.values()]
    note = marks_note(against, models[0].reference, arms)
    if any(row.undefined for model in models for row in model.rows):
        note += f" {NOT_DEFINED}: not defined on that dataset."
    better = which_is_better(measure.lower_is_better)
    return Table(f"{measure.label} of every model and rule; {better}.", rows, note, names=2)


def _protocols_table(atlas: Atlas) -> Table:
    rows: list[Row] = []
    for one in atlas.across.datasets:
        study, facts = one.comparison, atlas.facts_of(one)
        ranks = study.decision.measure.top is not None
        rows.append(
            {
                "Dataset": facts.named(one.title),
                "Size": facts.size,
                "Split": split_in_words(study),
                "Scored": tested_on(study),
                "A hit": hit_event(study) * ranks,
                "Kept out": ("all but held-out items" if facts.ranks_rated else study.target.exclude) * ranks,
            }
        )
    note = "Kept out of a user's list are the items in their history (seen), their earlier targets (target), or none."
    return Table("How each dataset was tested.", rows, note)


def _protocols_in_words(atlas: Atlas) -> str:
    datasets = atlas.across.datasets
    if len(datasets) <= _MOST_IN_A_CAPTION:
        return " ".join(protocol_in_words(one.title, one.comparison, atlas.facts_of(one)) for one in datasets)
    splits = [
        f"{split} on {counted(count, 'dataset')}"
        for split, count in Counter(one.comparison.split for one in datasets).items()
    ]
    return f"Splits: {listed(splits)}. The table of protocols has each dataset's core, dates, threshold and users."


def _rivals_table(atlas: Atlas) -> Table:
    rows: list[Row] = [
        {"Model": model.model, "Rule": rule, "Rival": rival} | _effect_entries(effect)
        for rule in atlas.own_rules
        for model in atlas.across.primary_models
        for rival, effect in against_rivals(model, rule).items()
    ]
    if not rows:
        return Table("No dataset gave a verdict on two rules.", [])
    notes = [
        "Each change is of the rule from its rival, with the same model. The typical change is the geometric mean over "
        f"the datasets that have both, with a 95% t interval of its own. {LEGEND}",
        _PLAIN_NOTE,
        *relations(atlas.across),
    ]
    caption = f"{listed(atlas.own_rules)} against each rival, in {atlas.across.primary_models[0].measure.label}."
    return Table(caption, rows, " ".join(notes), names=3)


def effects_table(across: Across) -> Table:
    models = across.primary_models
    rows: list[Row] = [
        {"Model": model.model, "Rule or part": name} | _effect_entries(effect)
        for model in models
        for name, effect in (
            *rule_effects(model).items(),
            *((f"{LEARNED}: {part}", one) for part, one in part_effects(model).items()),
        )
    ]
    if not rows:
        return Table("No dataset gave a verdict on these rules.", [])
    notes = [
        f"A rule's change is from {models[0].reference}, unless its row says otherwise. {_PLAIN_NOTE} {_PARTS_NOTE} "
        "Each row counts the datasets on which it can matter. The typical change is the geometric mean over them, "
        "with a 95% t interval of its own.",
        LEGEND,
        *relations(across),
    ]
    caption = f"What changes {models[0].measure.label} across {len(across.datasets)} datasets."
    return Table(caption, rows, " ".join(notes), names=2)


def _effect_entries(effect: Effect) -> Row:
    return {
        "Datasets": number(effect.datasets, "d"),
        "Shown better": number(effect.better, "d"),
        "Shown worse": number(effect.worse, "d"),
        "Typical change": marked_change(effect.typical),
    }


def parts_table(across: Across) -> Table:
    models, rows = across.primary_models, []
    for model in models:
        for row in (row for row in model.rows if LEARNED in row.gains):
            parts = parts_of(row, model.reference)
            entries = {part.capitalize(): marked_change(parts.get(part)) for part in PART_GROUPS.values()}
            whole = {"Whole rule": row.arms[LEARNED].change, "Over plain": over_plain(model, row, LEARNED)}
            rows.append(_names(model, row) | {name: marked_change(one) for name, one in whole.items()} | entries)
    if not rows:
        return Table(f"No dataset gave a verdict on {LEARNED}.", [])
    note = (
        f"The whole rule's change is from {models[0].reference}, and then from the best plain alternative. "
        f"{_PLAIN_NOTE} {_PARTS_NOTE} An empty entry cannot matter on that dataset, or was not measured. "
        f"The 95% intervals of a row's parts hold together. {LEGEND}"
    )
    return Table(f"What each part of {LEARNED} adds to {models[0].measure.label}.", rows, note, names=2)


def _papers_rules_table(across: Across) -> Table:
    models = across.primary_models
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


def _simple_lists_table(across: Across) -> Table:
    judged = _with_simple_list(across)
    if not judged:
        return Table("No dataset gave a verdict on a simple list.", [])
    first = judged[0].comparison.decision
    note = (
        f"Each change is from the best simple list: first of the best model under the rule {first.reference}, then "
        f"under the rule that is advised for it. Brackets hold 95% intervals that hold over all pairs. "
        f"The declared gain is the answer's own, over the best plain alternative or the user's reference. {LEGEND} "
        f"{gains_sentence(across)} {simple_lists_sentence(across)}"
    )
    return Table(f"Simple lists against the models, in {first.measure.label}.", list(map(_list_row, judged)), note)


def gains_sentence(across: Across) -> str:
    decisions = [one.comparison.decision for one in across.datasets]
    gains = [one.against.change.estimate for one in decisions if one.against]
    if not (known := [gain for gain in gains if gain is not None]):
        return ""
    sure = sum(one.shown and one.is_gain for one in decisions)
    usual, least, most = (spelled(of(known), "+.1%") for of in (median, min, max))
    return (
        f"Over the best plain alternative or your own reference, the answers' median gain is {usual}, in a range from "
        f"{least} to {most}. Of {len(gains)} datasets, the gain is sure on {sure}, and "
        f"there is none worth having on {sum(not one.is_gain for one in decisions if one.against)}."
    )


def simple_lists_sentence(across: Across) -> str:
    decisions = [one.comparison.decision for one in _with_simple_list(across)]
    if not decisions:
        return ""
    wins = sum(one.outcome is Outcome.BASELINE for one in decisions)
    share = share_interval(wins, len(decisions))
    best, plain = (
        [change.verdict for change in changes if change]
        for changes in (
            [between(one, one.best_of_models, one.simple_list) for one in decisions],
            [between(one, one.under_reference_rule, one.simple_list) for one in decisions],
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
        "Best model": full_name(decision.best_of_models),
        "Reference rule": marked_change(between(decision, decision.under_reference_rule, decision.simple_list)),
        "Advised rule": marked_change(between(decision, decision.best_of_models, decision.simple_list)),
        "Advice": "the list" if decision.outcome is Outcome.BASELINE else "the model",
        "Best plain alternative": full_name(plain) if (plain := decision.best_plain()) else "",
        "Declared gain": marked_change(decision.against.change if decision.against else None),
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
    costly = sum(one.on_first.verdict is Verdict.WORSE for one in overall if one.on_first)
    return (
        f"The two splits give different advice in {sum(one.differ for one in overall)} of {len(overall)} "
        f"comparisons. In {costly}, the second split's advice is shown to be worse under the first."
    )


def _split_row(one: Winners) -> Row:
    first, other = (arm.transform if one.model else full_name(arm) for arm in (one.first, one.other))
    return {
        "Dataset": one.dataset.title,
        "Model": one.model or "any",
        "First split's winner": f"{one.dataset.comparison.split}: {first}",
        "Second split's winner": f"{one.other_split}: {other}",
        "Differ": TableCell("", one.differ),
        "Change under the first": marked_change(one.on_first),
        "Change under the second": marked_change(one.on_other),
    }


def second_test_table(tests: TwoTests) -> Table:
    shows_rated = tests.second.ranks_rated and not tests.first.ranks_rated
    rows = [_second_test_row(model, rule, shows_rated) for model in tests.models for rule in model.rules]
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


def _second_test_row(model: ModelRows, rule: str, shows_rated: bool) -> Row:
    first, second = model.rows
    is_compared = rule != model.reference and rule in first.arms
    among_rated = None
    if shows_rated and is_compared:
        among_rated = change_among_rated(first.arms[rule], first.arms[model.reference], model.measure.top)
    return {
        "Model": model_title(model),
        "Rule": rule,
        "First test": _second_test_entry(first, rule),
        "Held-out only": number(among_rated, "+.1%"),
        "Second test": _second_test_entry(second, rule),
        "Verdicts": str(agreement(first.arms[rule], second.arms[rule])) if is_compared and rule in second.arms else "",
    }


def _second_test_entry(row: DatasetRow, rule: str) -> TableCell:
    arm = row.arms.get(rule)
    if arm is None:
        return TableCell(NOT_DEFINED)
    change, mark = arm.change, MARKS.get(arm.change.verdict, "")
    shown = with_interval(change.estimate, change.low, change.high, "+.1%")
    text = spelled(arm.value, ".4f") if change.verdict is Verdict.REFERENCE else shown.text
    more: dict[str, Plain] = {**shown.more, "verdict": str(change.verdict), "score": arm.value}
    tone = tone_of(change.verdict)
    return TableCell(text, change.estimate, more, mark=mark + TWIN if arm.same_as else mark, tone=tone)
