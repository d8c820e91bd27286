"""A few typical users: their latest events, their list before and after, and what they then did."""

from collections.abc import Sequence

from ratinglab.data.durations import in_words
from ratinglab.data.log import ONE_KIND
from ratinglab.evaluation.records import ExampleEvent, ExampleList
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.highlights import with_roles
from ratinglab.report.answer.vocabulary import full_name, window_dates
from ratinglab.report.blocks import Block, ItemColumn, ListedItem, Paragraph, SideBySide
from ratinglab.report.labels import counted, short
from ratinglab.study.comparison import JudgedStudy

_LONGEST_TITLE = 100
_PLACES = ("A lighter user", "A middling user", "A heavier user")


def real_lists(answered: Answered) -> list[Block]:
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
    if not answered.titles:
        blocks.append(
            Paragraph("These are the items' ids. For titles, give `--names` a table of item and title.", "aside")
        )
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
    title = answered.titles.get(item, item)
    return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"
