"""The measures of a top-N list."""

import numpy as np

from ratinglab.data.ratings import Floats, ratio
from ratinglab.evaluation.hits import Hits
from ratinglab.evaluation.metrics.base import Metric


class Precision(Metric):
    """hits / N, or under the published protocol, hits / the length of the list."""

    name = "precision"
    label = "Precision"
    meaning = "the share of a list that is relevant"

    def by_user(self, hits: Hits) -> Floats:
        found = hits.gains(self.relevant, self.top).sum(axis=1)
        return ratio(found, np.minimum(hits.lengths, self.top)) if hits.as_published else found / self.top


class Recall(Metric):
    """hits / the user's relevant test items."""

    name = "recall"
    label = "Recall"
    meaning = "the share of a user's relevant items that the list finds"

    def by_user(self, hits: Hits) -> Floats:
        return ratio(hits.gains(self.relevant, self.top).sum(axis=1), hits.truth.wanted(self.relevant))


class Ndcg(Metric):
    """Σ gain_k / log₂(k + 1), over the same sum for the user's test items in the best order."""

    name = "ndcg"
    label = "nDCG"
    meaning = "how near the top of a list the relevant items are, from 0 to 1"
    relevants = ("liked", "own-mean", "graded")

    def by_user(self, hits: Hits) -> Floats:
        gains = hits.gains(self.relevant, self.top)
        discounts = 1 / np.log2(np.arange(gains.shape[1]) + 2)
        ideal = hits.truth.ideal(self.relevant)[:, : self.top]
        return ratio((gains * discounts).sum(axis=1), (ideal * discounts).sum(axis=1))


class Mrr(Metric):
    """1 / the rank of the first hit, or 0."""

    name = "mrr"
    label = "MRR"
    meaning = "one over the rank of a list's first relevant item"

    def by_user(self, hits: Hits) -> Floats:
        gains = hits.gains(self.relevant, self.top)
        return (gains / np.arange(1, gains.shape[1] + 1)).max(axis=1)


class Map(Metric):
    """Σ precision@k over the ranks k of hits, over min(N, the user's relevant test items)."""

    name = "map"
    label = "MAP"
    meaning = "a list's precision at each of its relevant items, averaged"

    def by_user(self, hits: Hits) -> Floats:
        gains = hits.gains(self.relevant, self.top)
        precisions = gains.cumsum(axis=1) / np.arange(1, gains.shape[1] + 1)
        return ratio((gains * precisions).sum(axis=1), np.minimum(hits.truth.wanted(self.relevant), self.top))


class HitRate(Metric):
    name = "hit_rate"
    label = "Hit rate"
    meaning = "the share of lists that hold a relevant item"

    def by_user(self, hits: Hits) -> Floats:
        return hits.gains(self.relevant, self.top).max(axis=1)


class CatalogueCoverage(Metric):
    """Each listed item is shared among the lists that hold it, so that the users' mean is the share covered."""

    name = "catalogue_coverage"
    label = "Catalogue coverage"
    meaning = "the share of items that are in somebody's list"
    relevants = ("liked",)
    needs_relevant = False

    def by_user(self, hits: Hits) -> Floats:
        truth = hits.truth
        listed = np.where(truth.known[:, None], hits.lists.items[:, : self.top] + 1, 0)  # 0 is no item
        shares = 1 / np.maximum(np.bincount(listed.ravel()), 1)
        shares[0] = 0
        return shares[listed].sum(axis=1) * np.count_nonzero(truth.known) / truth.catalogue


class Disliked(Metric):
    name = "disliked"
    label = "Lists with a known dislike"
    meaning = "the share of lists that hold an item which the user went on to rate below the middle of the scale"
    lower_is_better = True
    relevants = ("liked",)
    needs_relevant = False

    def by_user(self, hits: Hits) -> Floats:
        truth = hits.truth
        return hits.at(truth.history.scale.is_low(truth.test.values))[:, : self.top].max(axis=1)
