"""The answer: what to do, how, and why."""

from ratinglab.evaluation.records import Worth
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.first_screen import first_screen
from ratinglab.report.answer.highlights import weighed
from ratinglab.report.answer.phrases import edges_in_words, worth_in_words
from ratinglab.report.answer.real_lists import real_lists
from ratinglab.report.answer.tables import every_arm
from ratinglab.report.answer.vocabulary import has_kinds, rule_meaning
from ratinglab.report.answer.words import answer_for, caveats, found_parts, sentences, what_does_not_matter
from ratinglab.report.blocks import Block, Bullets, Code, Facts, Link, Paragraph, Section, Span, Term
from ratinglab.report.labels import listed, short
from ratinglab.report.registry import TableKind
from ratinglab.study.comparison import JudgedStudy, Outcome


def advice_blocks(answered: Answered) -> list[Block]:
    return [first_screen(answered), *advice_sections(answered)]


def advice_sections(answered: Answered) -> list[Section]:
    """What follows the first screen."""
    comparison = answered.comparison
    if comparison.decision.outcome is Outcome.TOO_LITTLE:
        return []
    answer, on_card = answer_for(comparison), list(caveats(comparison))
    drawn = [worth_in_words(arm.worth) for _, arm in weighed(comparison.decision)] if answered.figures("worth") else []
    details = [detail for detail in (*answer.details, *answer.notes) if detail not in on_card]
    details = [detail for detail in details if not any(f"on average: {weights}" in detail for weights in drawn)]
    evidence: list[Span] = ["The numbers are in ", Link(answered.table_id(TableKind.SCORES)), "."]
    parts: dict[tuple[str, str], list[Block]] = {
        ("lists", "Real lists"): real_lists(answered),
        ("learned", "What was learned"): _what_was_learned(answered),
        ("apply", "How to apply it"): [*_warnings(answered), *answered.usage.rest] if answered.usage.rest else [],
        ("why", "Why"): [Bullets(details), Paragraph(evidence), *glossary(comparison)],
    }
    return [Section(answered.id(part), heading, blocks) for (part, heading), blocks in parts.items() if blocks]


def _what_was_learned(answered: Answered) -> list[Block]:
    comparison, best = answered.comparison, answered.comparison.decision.best
    said = [what_counts(comparison)] if comparison.decision.outcome is not Outcome.BASELINE else []
    if best.parts and comparison.decision.outcome is Outcome.CHANGE:
        said += [
            one for part in found_parts(best) if part.name != "ratings" for one in sentences(part, best, comparison)
        ]
        said += what_does_not_matter(best, comparison)
    figures = [figure for name in ("worth", "fading", "parts") for figure in answered.figures(name)]
    return [Paragraph(text), *figures] if (text := " ".join(filter(None, said))) else [*figures]


def what_counts(comparison: JudgedStudy) -> str:
    """The advised weights as a sentence."""
    decision, kind = comparison.decision, "count" if comparison.recipe.scale.counts else "rating"
    worth = decision.best.worth
    if not worth or decision.measure.top is None or has_kinds(comparison):
        return ""
    if comparison.windows and (kind == "count" or decision.best.transform == "decay"):
        return ""
    if decision.best.transform_settings.get("personal") or (
        comparison.recipe.needs_history and not decision.best.parts
    ):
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


def _warnings(answered: Answered) -> list[Block]:
    best = answered.comparison.decision.best
    if not best.on_edge or not answered.tables[TableKind.TUNING].rows:
        return []
    edges = listed(edges_in_words(best))
    warning = f"The search ended at the edge of its range for {edges}. A better value may lie beyond"
    return [Paragraph([f"{warning} (", Link(answered.table_id(TableKind.TUNING)), ")."], "warning")]


def glossary(comparison: JudgedStudy) -> list[Block]:
    arms = every_arm(comparison)
    rules = {arm.transform: rule_meaning(arm, comparison) for arm in arms}
    models = {arm.model: arm.model_meaning or "a model of your own" for arm in arms}
    reference = comparison.decision.reference
    if not arms:
        return []
    return [
        Paragraph([Term("The rules"), f" that were tried. Each is measured against {reference}, the reference."]),
        Facts([(Code(name), rules[name]) for name in sorted(rules, key=lambda name: name != reference)]),
        Paragraph([Term("The models"), " that were trained on them, and the baselines, which need no rule."]),
        Facts([(Code(name), meaning) for name, meaning in models.items()]),
    ]
