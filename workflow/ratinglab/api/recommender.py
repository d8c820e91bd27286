"""A trained recommender in Python. To load it and ask it about a history needs NumPy and pydantic alone."""

from datetime import UTC, date, datetime, timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from ratinglab.api.wording import as_path, in_api_words, warn
from ratinglab.errors import RatinglabError
from ratinglab.recommender.asking import Asking, Recommendation
from ratinglab.recommender.id_lists import named_items
from ratinglab.recommender.lister import Allowed
from ratinglab.recommender.moments import seconds
from ratinglab.recommender.trained import Trained
from ratinglab.recommender.whole_log import lists_of
from ratinglab.study.loading import load_trained

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Moment", "Recommendation", "Recommender"]

Moment = float | str | date | None

_ALL = Allowed()


class Recommender:
    """A rule, a fitted model and the blend, as the study scored them. It holds no user's id or history.

    `only` and `without` are item ids, or the `Path` of a file of them. They apply before a list is cut to `top`.
    Calls from several threads, and after a fork, are safe.
    """

    def __init__(self, trained: Trained) -> None:
        self._trained, self._asking = trained, Asking(trained)

    @classmethod
    @in_api_words
    def load(cls, path: str | PathLike[str], *, transform: Any = None, model: Any = None) -> "Recommender":
        """The file holds no code, so give your own transform or model again."""
        return cls(load_trained(as_path(path), transform, model, warn))

    @in_api_words
    def save(self, path: str | PathLike[str]) -> None:
        """One .npz file, which takes its name only once it is whole."""
        self._trained.save(as_path(path))

    @property
    def items(self) -> list[Any]:
        """The ids of the items that it was trained on."""
        return [self._trained.ids.typed[code] for code in np.flatnonzero(~np.isnan(self._trained.lister.trending))]

    @property
    def kinds(self) -> list[str]:
        """The kinds of event that a history may hold. There are none on ratings."""
        return list(self._trained.form.kinds)

    @property
    def trained_until(self) -> datetime | None:
        """The time of the last event that it was trained on."""
        latest = self._trained.latest
        return None if latest is None else datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=latest)

    @in_api_words
    def recommend(
        self,
        history: Any,
        top: int = 10,
        *,
        only: Any = None,
        without: Any = None,
        now: Moment = None,
        explain: bool = False,
    ) -> list[Recommendation]:
        """The best items for anyone with this history. An empty one gets the trending list.

        A history is a DataFrame, or a list of item ids or of dicts: `item`, and `event`, `amount`, `rating` and `time`
        where they apply. An event with no time happens `now`, and one dated `now` or later is left out.
        With `explain`, `because` has what each cause adds to the score, the most first.
        """
        return self._asking.recommend(history, _length(top), self._allowed(only, without), _moment(now), explain)

    @in_api_words
    def recommend_all(
        self,
        log: Any,
        top: int = 10,
        *,
        only: Any = None,
        without: Any = None,
        now: Moment = None,
        explain: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        """user, rank, item and score for each user of a file or a table, which is read as the training data was."""
        import pandas as pd  # slow to import, and one history does not need it

        from ratinglab.api.frames import later_dataset

        trained, length, allowed, moment = self._trained, _length(top), self._allowed(only, without), _moment(now)
        dataset, (users, _), _ = later_dataset(log, trained.recipe["reading"], trained.form.scale.counts, options)
        items, scores, because = [], [], []
        for listed, query in lists_of(trained, dataset.without_test_file(), length, allowed, moment, warn):
            items.append(listed.items)
            scores.append(listed.scores)
            because += [one.because for one in self._asking.with_ids(listed, query)] if explain else []
        counts = np.array(list(map(len, items)))
        columns = {
            "user": users.repeat(counts),
            "rank": np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 1,
            "item": pd.Index(trained.ids.typed, tupleize_cols=False).take(np.concatenate(items)),
            "score": np.concatenate(scores, dtype=np.float64),
        }
        return pd.DataFrame(columns | ({"because": because} if explain else {}))

    @in_api_words
    def similar(self, item: Any, top: int = 10, *, only: Any = None, without: Any = None) -> list[Recommendation]:
        """The items that the model holds nearest to this one. Neither the rule nor the blend has a part in it."""
        return self._asking.similar(item, _length(top), self._allowed(only, without))

    def _allowed(self, only: Any, without: Any) -> Allowed:
        if only is None and without is None:
            return _ALL
        trained = self._trained
        return self._asking.allowed(named_items(only, "only", trained), named_items(without, "without", trained))

    def __repr__(self) -> str:
        rule, model = (self._trained.recipe[part]["name"] for part in ("transform", "model"))
        return f"<Recommender: {rule} with {model}, {len(self.items):,} items>"


def _length(top: Any) -> int:
    if not isinstance(top, int | np.integer) or isinstance(top, bool) or top < 1:
        raise RatinglabError(f"A list's length, `top`, must be a whole number of at least 1, not {top!r:.80}.")
    return int(top)


def _moment(now: Moment) -> float | None:
    return None if now is None else seconds(now)
