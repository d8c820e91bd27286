"""The page's answer: its first screen, real lists, what was learned, how to apply it, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ratinglab.data.durations import in_words
from ratinglab.data.log import ONE_KIND
from ratinglab.evaluation.records import ExampleEvent, ExampleList, Worth
from ratinglab.report.answer.gain import COST, facts
from ratinglab.report.answer.highlights import (
    challengers,
    half_lives_of,
    has_content,
    kind_weights,
    threshold_arms,
    threshold_searches,
    used_parts,
    weighed,
    with_roles,
)
from ratinglab.report.answer.tables import comparison_tables, every_arm
from ratinglab.report.answer.usage import Usage
from ratinglab.report.answer.words import answer_for, caveats, found_parts, notes_for, sentences, what_does_not_matter
from ratinglab.report.blocks import (
    Bar,
    Bars,
    Block,
    Bullets,
    Card,
    Code,
    Facts,
    Figure,
    ItemColumn,
    Link,
    ListedItem,
    Paragraph,
    Picture,
    Section,
    SideBySide,
    Span,
    TableBlock,
    Term,
    captioned,
)
from ratinglab.report.registry import TableKind, table_name
from ratinglab.report.table import Table
from ratinglab.report.wording import (
    NO_FACTS,
    StudyFacts,
    arm_name,
    baseline_word,
    change_in_words,
    clipped,
    counted,
    edges_in_words,
    full_name,
    has_kinds,
    hit_in_words,
    listed,
    part_label,
    rule_class,
    rule_meaning,
    short,
    value_word,
    which_is_better,
    window_dates,
    worth_in_words,
)
from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy, Outcome

# These choose the words for a gain, and never the advice.
_CLEAR, _NARROW = 0.05, 0.1  # a clear win is at least the first, at worst; a narrow one is measured under the second
_LONGEST_TITLE = 100
_PLACES = ("A lighter user", "A middling user", "A heavier user")


@dataclass(frozen=True)
class Answered:
    """One comparison, with what the page needs to show it."""

    title: str
    comparison: JudgedStudy
    pictures: dict[str, Picture] = field(default_factory=dict)  # by the figure's name
    usage: Usage = field(default_factory=Usage)
    is_first_split: bool = True
    titles: dict[str, str] = field(default_factory=dict)  # by item
    facts: StudyFacts = NO_FACTS

    @property
    def study(self) -> str:
        return self.comparison.study if self.is_first_split else f"{self.comparison.study}.{self.comparison.split}"

    def id(self, part: str) -> str:
        return f"{part}_{self.comparison.dataset}_{self.study}"

    def figures(self, name: str) -> list[Figure]:
        """The figure of this name, if it was drawn and shows something."""
        if name not in self.pictures or not has_content(name, self.comparison):
            return []
        note, shown = _figure_note(name, self.comparison), _figure_numbers(name, self.comparison)
        return [captioned(self.comparison.dataset, name, self.pictures[name], note, shown)]

    def table_id(self, kind: TableKind) -> str:
        return table_name(self.comparison.dataset, self.study, kind)

    def blocks(self, kind: TableKind, as_cards: bool = False) -> list[Block]:
        """The table of this kind, if it has rows."""
        return [TableBlock(self.table_id(kind), self.tables[kind], as_cards)] if self.tables[kind].rows else []

    @cached_property
    def tables(self) -> dict[TableKind, Table]:
        return comparison_tables(self.title, self.comparison, self.facts)


def _figure_note(name: str, comparison: JudgedStudy) -> str:
    """What a caption says of this kind of data or search alone."""
    decision = comparison.decision
    if name == "worth" and has_kinds(comparison):
        return (
            "A user's events on one item are summed with these weights. Rings are what earlier tests chose: where "
            "they lie far from their bar, the weight was unsteady, so read it loosely."
        )
    if name == "worth" and comparison.recipe.scale.counts:
        return "A count is the sum of a user's events on one item. The mean weight is 1."
    if name == "worth":
        return "Each weight is a mean over the training rows, and the average like weighs 1."
    if name == "threshold_sweep" and not threshold_arms(decision):
        return (
            f"The dotted line is the change in {decision.measure.label} from keeping every rating, on validation rows. "
            "It was used to choose, so it proves nothing: only the upright bar, against "
            f"{decision.reference}, is a test."
        )
    return ""


def _figure_numbers(name: str, comparison: JudgedStudy) -> str:
    """For its alt text."""
    decision = comparison.decision
    if name == "worth" and (weights := kind_weights(comparison)):
        return " ".join(f"{kind}: {weight:.2g}." for kind, weight in weights[-1].items())
    if name == "fading":
        return " ".join(f"{where}: half after {in_words(days)}." for where, days in half_lives_of(decision).items())
    if name == "parts":
        return " ".join(f"{part_label(one, comparison)}: {change_in_words(one.adds)}." for one in used_parts(decision))
    if name == "who_gains":
        return f"For all users, {change_in_words(decision.against.change)}." if decision.against else ""
    if name == "worth":
        return " ".join(f"{role}, {arm_name(arm)}: {worth_in_words(arm.worth)}." for role, arm in weighed(decision))
    arms: dict[str, list[ArmResult]] = {
        "intervals": challengers(decision)[:3],
        "threshold_sweep": threshold_arms(decision) or [search.arm for search in threshold_searches(decision)],
    }
    return " ".join(
        f"{arm_name(arm)} is {arm.change.verdict}, at {change_in_words(arm.change)}." for arm in arms.get(name, [])
    )


def first_screen(answered: Answered) -> Card:
    """What to do, what it gains, how sure that is, any cost, and the command."""
    comparison = answered.comparison
    decision, answer = comparison.decision, answer_for(comparison)
    label, style = strength(decision)
    blocks: list[Block] = [Paragraph(label, "strength"), Paragraph(answer.headline, "headline")]
    if decision.outcome is Outcome.TOO_LITTLE:
        return Card(answered.id("card"), [*blocks, *map(Paragraph, answer.details)], style)
    told = facts(comparison)
    if COST not in told and (checked := _no_cost(decision)):
        told[COST] = checked
    blocks += [_bars(decision), Facts(list(told.items())), *answered.usage.first]
    blocks += [Bullets(list(caveats(comparison))), Paragraph(_terms(comparison), "aside")]
    return Card(answered.id("card"), blocks, style)


def strength(decision: Decision) -> tuple[str, str]:
    """How the result reads, and the style of its card."""
    if not decision.against:
        return "Too little data", "unsure"
    if not decision.is_gain:
        return "No change is needed" if decision.against.is_users else "A plain alternative will do", ""
    change = decision.against.change
    is_small = change.estimate is not None and abs(change.estimate) < _NARROW
    if not decision.shown:
        return "A narrow lead, which may be chance" if is_small else "A lead, which may be chance", "unsure"
    if change.estimate is None or min(abs(change.low or 0), abs(change.high or 0)) >= _CLEAR:
        return "A clear win", "sure"
    return "A narrow win" if is_small else "A win of uncertain size", ""


def _bars(decision: Decision) -> Bars:
    """A gain's bar is that of the declared contrast, and so of what led before each fold."""
    arms, measure, against = with_roles(decision), decision.measure, decision.against
    values = [arm.value for _, arm in arms]
    if against and decision.is_gain:
        values[0] = against.scores[0]
    bars = [Bar(role, full_name(arm), value, f"{value:.4f}") for (role, arm), value in zip(arms, values, strict=True)]
    return Bars(f"{measure.label} ({which_is_better(measure.lower_is_better)})", bars)


def _no_cost(decision: Decision) -> str:
    key, against = f"catalogue_coverage@{decision.measure.top}", decision.against
    if not against or not decision.is_gain or key not in against.reference.described:
        return ""
    after, before = (f"{arm.described[key]:.0%}" for arm in (decision.best, against.reference))
    return f"No large one was found. The lists use {after} of the items, against {before}."


def _terms(comparison: JudgedStudy) -> str:
    decision = comparison.decision
    plain = f"A plain alternative needs no study: a {baseline_word(decision)}, or a model with a common fixed rule."
    offline = "This is a test on past data, so confirm it with live users."
    if decision.measure.top is None:
        return f"{plain} {offline}"
    simple = (
        f" The list {arm.model} is {arm.model_meaning}." if (arm := decision.simple_list) and arm.model_meaning else ""
    )
    score = f" {decision.measure.label} is {decision.measure.meaning}." if decision.measure.meaning else ""
    names = "A name such as “none with ease” is a rule with a model; the rule none changes nothing."
    whose = "Only users who had one to find are counted."
    return f"{hit_in_words(comparison)} {whose}{score} {names} {plain}{simple} {offline}"


def advice_sections(answered: Answered) -> list[Section]:
    """What follows the first screen."""
    comparison = answered.comparison
    if comparison.decision.outcome is Outcome.TOO_LITTLE:
        return []
    drawn = [arm for _, arm in weighed(comparison.decision)] if answered.figures("worth") else []
    evidence: list[Span] = ["The numbers are in ", Link(answered.table_id(TableKind.SCORES)), "."]
    parts: dict[tuple[str, str], list[Block]] = {
        ("lists", "Real lists"): _real_lists(answered),
        ("learned", "What was learned"): _what_was_learned(answered),
        ("apply", "How to apply it"): [*_warnings(answered), *answered.usage.rest] if answered.usage.rest else [],
        ("why", "Why"): [Bullets(notes_for(comparison, drawn)), Paragraph(evidence), *glossary(comparison)],
    }
    return [Section(answered.id(part), heading, blocks) for (part, heading), blocks in parts.items() if blocks]


def _what_was_learned(answered: Answered) -> list[Block]:
    comparison, best = answered.comparison, answered.comparison.decision.best
    said = [what_counts(comparison)] if comparison.decision.outcome is not Outcome.BASELINE else []
    if best.parts and comparison.decision.outcome is Outcome.CHANGE:
        of_rule = [part for part in found_parts(best) if part.name != "ratings" and not part.signal]
        said += [one for part in of_rule for one in sentences(part, best, comparison)]
        said += what_does_not_matter(best, comparison).values()
        if signals := [part.signal for part in found_parts(best) if part.signal]:
            said.append(
                f"A learned ranking then orders each list's candidates by {len(signals)} signals. From the one that "
                f"adds most, they are: {'; '.join(signals)}."
            )
    figures = [figure for name in ("worth", "fading", "parts") for figure in answered.figures(name)]
    return [Paragraph(text), *figures] if (text := " ".join(filter(None, said))) else [*figures]


def what_counts(comparison: JudgedStudy) -> str:
    """The advised weights as a sentence."""
    decision, kind = comparison.decision, value_word(comparison)
    worth = decision.best.worth
    if not worth or decision.measure.top is None or has_kinds(comparison):
        return ""
    if comparison.windows and (kind == "count" or rule_class(decision.best.transform).needs_forecast):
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
    best = answered.comparison.decision.for_recipe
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
        Paragraph(
            [Term("The rules"), f" that were tried. The table measures each against {reference}, the reference rule."]
        ),
        Facts([(Code(name), rules[name]) for name in sorted(rules, key=lambda name: name != reference)]),
        Paragraph([Term("The models"), " that were trained on them, and the baselines, which need no rule."]),
        Facts([(Code(name), meaning) for name, meaning in models.items()]),
    ]


def _real_lists(answered: Answered) -> list[Block]:
    """A few typical users: their latest events, their list before and after, and what they then did."""
    comparison = answered.comparison
    arms = [(role, arm) for role, arm in with_roles(comparison.decision) if comparison.examples.get(arm.cell)]
    if len(arms) < 2 or arms[0][1].cell != comparison.decision.best.cell:
        return []
    arms = [arms[1], arms[0]]  # before and after
    users = list(zip(*(comparison.examples[arm.cell] for _, arm in arms), strict=True))
    blocks: list[Block] = [Paragraph(_how_picked(comparison))]
    for place, lists in enumerate(users):
        columns = [
            ItemColumn(
                role,
                f"{full_name(arm)}: {counted(sum(one.is_hit), 'hit')}",
                [
                    ListedItem(_title(item, answered), is_hit=hit)
                    for item, hit in zip(one.listed, one.is_hit, strict=True)
                ],
                is_ranked=True,
            )
            for (role, arm), one in zip(arms, lists, strict=True)
        ]
        name, user = _PLACES[place] if len({one[0].items_met for one in users}) == len(_PLACES) else "A user", lists[0]
        heading = f"{name}, with {counted(user.items_met, 'item')} in their history"
        blocks.append(SideBySide(heading, [_history(user, answered), *columns, _targets(lists, answered)]))
    if not any(any(one.is_hit) for lists in users for one in lists):
        found = comparison.decision.best.described.get(f"hit_rate@{comparison.decision.measure.top}")
        share = "" if found is None else f" Of all the advice's lists, {found:.0%} had one."
        blocks.append(Paragraph(f"None of these lists has a hit, which is common: users take few items.{share}"))
    if not answered.titles:
        how = "give `--items` a table of item and title, or set item_table in a config"
        blocks.append(Paragraph(f"These are the items' ids. For titles, {how}.", "aside"))
    return blocks


def _how_picked(comparison: JudgedStudy) -> str:
    dates = window_dates(comparison)
    test = "the test" if comparison.is_one_test else "the last fold"
    return (
        f"These are lists that were scored in {'the last window, {} to {}'.format(*dates[-1]) if dates else test}. "
        "Its users were put in order of how many items their history has, and these stand a quarter, half and three "
        "quarters of the way along. Who gained played no part, so they are examples and no proof. ✓ marks a hit."
    )


def _history(user: ExampleList, answered: Answered) -> ItemColumn:
    comparison = answered.comparison
    events = [ListedItem(_title(event.item, answered), _event_in_words(event, comparison)) for event in user.latest]
    if comparison.windows:
        return ItemColumn(f"Their latest {comparison.event_word}s", "before the list was made", events)
    return ItemColumn(f"Some of their {comparison.event_word}s", "which the model was given", events)


def _event_in_words(event: ExampleEvent, comparison: JudgedStudy) -> str:
    if comparison.recipe.scale.counts:
        words = [event.kind] if event.kind not in ("", ONE_KIND) else []
        words += [f"{comparison.amount_word} {short(event.value)}"] if event.value != 1 else []
    else:
        words = [f"rated {short(event.value)}"]
    return ", ".join(words if event.days_before is None else [*words, f"{in_words(event.days_before)} before"])


def _targets(lists: Sequence[ExampleList], answered: Answered) -> ItemColumn:
    """Those that a list found come first, so that none of them is cut off."""
    comparison, user = answered.comparison, lists[0]
    hits = dict.fromkeys(item for one in lists for item, hit in zip(one.listed, one.is_hit, strict=True) if hit)
    items = list(hits | dict.fromkeys(user.targets))[: max(len(hits), len(user.targets))]
    what = " or ".join(comparison.target.kinds) or ("had" if comparison.recipe.scale.counts else "liked")
    shown = f"{len(items)} of " if user.target_count > len(items) else ""
    return ItemColumn(
        "What they then did" if comparison.windows else "What was held out",
        f"{what}: {shown}{counted(user.target_count, 'item')}",
        [ListedItem(_title(item, answered)) for item in items],
    )


def _title(item: str, answered: Answered) -> str:
    return clipped(answered.titles.get(item, item), _LONGEST_TITLE)
