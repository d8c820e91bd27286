"""The answer: what to do, how, and why."""

import json

from ratinglab.evaluation.records import Worth
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.highlights import weighed
from ratinglab.report.answer.phrases import edges_in_words, worth_in_words
from ratinglab.report.answer.tables import every_arm
from ratinglab.report.answer.words import answer_for
from ratinglab.report.blocks import Block, Bullets, Card, Code, Download, Facts, Link, Paragraph, Section, Span, Term
from ratinglab.report.labels import listed, short
from ratinglab.report.table_names import TableKind
from ratinglab.study.comparison import JudgedStudy, Outcome
from ratinglab.study.recipe import RecipeFile


def advice_blocks(answered: Answered) -> list[Block]:
    comparison = answered.comparison
    answer, best = answer_for(comparison), comparison.decision.best
    headline = Paragraph(answer.headline, "headline")
    if comparison.decision.outcome is Outcome.TOO_LITTLE:
        return [Card([headline, *map(Paragraph, answer.details)])]
    gist: list[Span] = [what_counts(comparison)]
    if best.model_meaning and best.model_meaning not in answer.headline:
        gist += [" The model ", Term(best.model), f" is {best.model_meaning}."]
    evidence: list[Span] = ["The numbers are in ", Link(answered.table_id(TableKind.SCORES)), "."]
    blocks: list[Block] = [Card([headline, Paragraph(gist), *answered.figures("worth")])]
    if answered.usage:
        blocks.append(Section(answered.id("apply"), "How to apply it", [*_warnings(answered), *answered.usage]))
    drawn = [worth_in_words(arm.worth) for _, arm in weighed(comparison.decision)] if answered.figures("worth") else []
    details = [detail for detail in (*answer.details, *answer.notes) if not any(weights in detail for weights in drawn)]
    why = [Bullets(details), Paragraph(evidence), *glossary(comparison)]
    return [*blocks, Section(answered.id("why"), "Why", why)]


def what_counts(comparison: JudgedStudy) -> str:
    """The advised weights as a sentence."""
    decision, kind = comparison.decision, "count" if comparison.recipe.scale.counts else "rating"
    worth = decision.best.worth
    if not worth or decision.measure.top is None:
        return ""
    if comparison.recipe.needs_history:
        return f"What a {kind} is worth then depends on who gave it, so the picture shows averages."
    likes = [level for level in worth if level.weight > 0]
    if len(likes) < len(worth):
        dislikes = [level for level in worth if level.weight < 0]
        ignored = [level for level in worth if level.weight == 0]
        parts = ((likes, "is a like"), (ignored, "is ignored"), (dislikes, "is a dislike"))
        about = "about " if any(level.rating % 0.5 for level in worth) else ""  # then they are means of stretches
        return f"A {kind} of {about}{'; '.join(f'{_stretch(some, worth)} {fate}' for some, fate in parts if some)}."
    if len({level.weight for level in worth}) == 1:
        return f"Every {kind} is an equal like, whatever its value."
    lowest, highest = (short(float(f"{level.weight:.2g}")) for level in (worth[0], worth[-1]))
    return f"Every {kind} is a like, even the lowest: it weighs about {lowest}, and the highest {highest}."


def _stretch(some: list[Worth], every: list[Worth]) -> str:
    names = [short(level.rating) for level in some]
    is_unbroken = every.index(some[-1]) - every.index(some[0]) == len(some) - 1
    return f"{names[0]} to {names[-1]}" if len(names) > 2 and is_unbroken else " or ".join(names)


def recipe_download(recipe: RecipeFile, file_name: str = "recipe.json") -> Download:
    return Download(file_name, json.dumps(recipe.model_dump(mode="json"), indent=2) + "\n")


def recipes_by_model(comparison: JudgedStudy) -> list[Block]:
    if len(comparison.recipes_by_model) < 2:
        return []
    spans: list[Span] = ["If you cannot change your model, take its own recipe: "]
    for model, recipe in comparison.recipes_by_model.items():
        spans += [recipe_download(recipe, f"{model}.json"), " "]
    return [Paragraph(spans)]


def _warnings(answered: Answered) -> list[Block]:
    best = answered.comparison.decision.best
    if not best.on_edge or not answered.tables[TableKind.TUNING].rows:
        return []
    edges = listed(edges_in_words(best))
    warning = f"The search ended at the edge of its range for {edges}. A better value may lie beyond"
    return [Paragraph([f"{warning} (", Link(answered.table_id(TableKind.TUNING)), ")."], "warning")]


def glossary(comparison: JudgedStudy) -> list[Block]:
    arms = every_arm(comparison)
    rules = {arm.transform: arm.transform_meaning or "a rule of your own" for arm in arms}
    models = {arm.model: arm.model_meaning or "a model of your own" for arm in arms}
    reference = comparison.decision.reference
    if not arms:
        return []
    return [
        Paragraph([Term("The rules"), f" that were tried. Each is measured against {reference}, the reference."]),
        Facts([(Code(name), rules[name]) for name in sorted(rules, key=lambda name: name != reference)]),
        Paragraph([Term("The models"), " that were trained on them."]),
        Facts([(Code(name), meaning) for name, meaning in models.items()]),
    ]
