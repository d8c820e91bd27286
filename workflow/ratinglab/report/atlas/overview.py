"""The atlas's tables for a paper: every score in one, each dataset's protocol, and one rule against its rivals."""

from collections import Counter

from ratinglab.report.answer.vocabulary import hit_in_words, tested_on
from ratinglab.report.atlas.gains import effect_entries
from ratinglab.report.atlas.results import Atlas
from ratinglab.report.atlas.words import relations
from ratinglab.report.labels import counted, listed
from ratinglab.report.protocol import protocol_in_words, split_in_words
from ratinglab.report.table import NOT_DEFINED, Row, Table
from ratinglab.report.table_marks import LEGEND
from ratinglab.report.table_of_models import marks_note, score_entry
from ratinglab.study.across import ModelRows, against_rivals
from ratinglab.study.statistics import Verdict

_MOST_IN_A_CAPTION = 3  # datasets


def scores_table(atlas: Atlas) -> Table:
    models = atlas.primary_models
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
    direction = "lower" if measure.lower_is_better else "higher"
    return Table(f"{measure.label} of every model and rule; {direction} is better.", rows, note, names=2)


def protocols_table(atlas: Atlas) -> Table:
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
                "A hit": hit_in_words(study).removeprefix("A hit is a listed item with ").removesuffix(" by that user.")
                * ranks,
                "Kept out": ("all but held-out items" if facts.ranks_rated else study.target.exclude) * ranks,
            }
        )
    note = "Kept out of a user's list are the items in their history (seen), their earlier targets (target), or none."
    return Table("How each dataset was tested.", rows, note)


def protocols_in_words(atlas: Atlas) -> str:
    datasets = atlas.across.datasets
    if len(datasets) <= _MOST_IN_A_CAPTION:
        return " ".join(protocol_in_words(one.title, one.comparison, atlas.facts_of(one)) for one in datasets)
    splits = [
        f"{split} on {counted(count, 'dataset')}"
        for split, count in Counter(one.comparison.split for one in datasets).items()
    ]
    return f"Splits: {listed(splits)}. The table of protocols has each dataset's core, dates, threshold and users."


def rivals_table(atlas: Atlas) -> Table:
    rows: list[Row] = [
        {"Model": model.model, "Rule": rule, "Rival": rival} | effect_entries(effect)
        for rule in atlas.own_rules
        for model in atlas.primary_models
        for rival, effect in against_rivals(model, rule).items()
    ]
    if not rows:
        return Table("No dataset gave a verdict on two rules.", [])
    notes = [
        "Each change is of the rule from its rival, with the same model. The typical change is the geometric mean over "
        f"the datasets that have both, with a 95% t interval of its own. {LEGEND}",
        *relations(atlas.across),
    ]
    caption = f"{listed(atlas.own_rules)} against each rival, in {atlas.primary_models[0].measure.label}."
    return Table(caption, rows, " ".join(notes), names=3)


def rivals_sentence(model: ModelRows, rule: str) -> str:
    effects, parts = against_rivals(model, rule), []
    verdicts = {rival: one.typical.verdict if one.typical else Verdict.UNDECIDED for rival, one in effects.items()}
    relation = {Verdict.BETTER: "is shown to beat", Verdict.WORSE: "is shown to lose to", Verdict.SAME: "scores as"}
    for verdict, words in (relation | {Verdict.UNDECIDED: "cannot be told from"}).items():
        if rivals := [rival for rival, found in verdicts.items() if found is verdict]:
            parts.append(f"{words} {listed(rivals)}")
    return (
        f"With {model.model}, by its typical change over the datasets, {rule} {'; and '.join(parts)}." if parts else ""
    )
