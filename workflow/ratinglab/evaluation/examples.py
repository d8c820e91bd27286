"""A few users' lists, exactly as they were scored, for the report to show.

The users are those a quarter, half and three quarters of the way through the scored users, in the order of how many
items their history has. So they are the same in every arm, and no list has a say in who is picked.
"""

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.ratings import Ints
from ratinglab.evaluation.hits import Relevant, Truth
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.evaluation.records import ExampleEvent, ExampleList

_MOST_EVENTS, _MOST_TARGETS = 8, 10


def typical_users(truth: Truth, relevant: Relevant) -> Ints:
    """As places among `truth.users`."""
    scored = np.flatnonzero(truth.known & (truth.wanted(relevant) > 0))
    ordered = scored[np.argsort(truth.history.ratings.user_counts()[truth.users[scored]], kind="stable")]
    return ordered[np.unique(np.arange(1, 4) * len(ordered) // 4)] if len(ordered) else ordered


def example_lists(truth: Truth, relevant: Relevant, lists: Ints, item_ids: list[str]) -> list[ExampleList]:
    """`lists` has a row for each of the `typical_users`. No user's id is kept, nor the date of an event."""
    examples, test = [], truth.test
    for user, listed in zip(truth.users[typical_users(truth, relevant)], lists, strict=True):
        rows = slice(test.offsets[user], test.offsets[user + 1])
        targets, listed = test.items[rows][truth.gains(relevant)[rows] > 0], listed[listed != NO_ITEM]
        examples.append(
            ExampleList(
                int(truth.history.ratings.user_counts()[user]),
                _latest_events(truth, user, item_ids),
                [item_ids[item] for item in listed],
                np.isin(listed, targets).tolist(),
                [item_ids[item] for item in targets[:_MOST_TARGETS]],
                len(targets),
            )
        )
    return examples


def _latest_events(truth: Truth, user: int, item_ids: list[str]) -> list[ExampleEvent]:
    history, log = truth.history, truth.history.log
    rows, times = np.arange(log.events.offsets[user], log.events.offsets[user + 1]), log.times
    rows = (rows if times is None else rows[np.argsort(-times[rows], kind="stable")])[:_MOST_EVENTS]
    now = history.now[user] if isinstance(history.now, np.ndarray) else history.now
    values, kinds = log.amounts() if history.scale.counts else log.events.values, log.kind_codes()
    return [
        ExampleEvent(
            item_ids[log.events.items[row]],
            log.kinds[kinds[row]] if log.kinds else "",
            float(values[row]),
            None if times is None or now is None else float(f"{(now - times[row]) / DAY:.2g}"),
        )
        for row in rows
    ]
