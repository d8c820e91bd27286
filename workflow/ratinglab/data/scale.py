"""What the values of a dataset mean."""

from dataclasses import dataclass

from ratinglab.data.ratings import Bools, Floats, Ratings, at_least


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    like: float | None  # θ. Counts have one only if the user gives it.
    counts: bool = False

    def up(self, share: float) -> float:
        """The value that lies `share` of the way up the scale."""
        return self.low + share * (self.high - self.low)

    def is_low(self, values: Floats) -> Bools:
        """Below the middle of the scale, as 1 and 2 are of five stars."""
        return values < self.up(0.5)

    def is_dislike(self, values: Floats) -> Bools:
        """The one owner of "dislike": 0 or less on a scale that goes above 0, unless the user calls that a like."""
        dislikes = (values <= 0) & (self.high > 0)
        return dislikes if self.like is None else dislikes & ~at_least(values, self.like)

    def dislike_values(self) -> str:
        """In words, or "" if there are none."""
        if self.high <= 0 or self.low > 0:
            return ""
        return f"under {self.like:g}" if self.like is not None and self.like <= 0 else "of 0 or less"

    def dislikes_in_words(self) -> str:
        if self.high <= 0 or self.low > 0:
            return "No rating on this scale is a dislike by itself"
        return f"A value {self.dislike_values()} is a dislike, unless the rule is presence or gives weights of its own"

    def strengths(self, values: Floats) -> Floats:
        """What likes weigh, up to a factor: their values, or 1 to 5 over a scale on which a like can be 0 or less."""
        if self.high > 0 and (self.low > 0 or self.like is None or self.like > 0):
            return values
        return 1 + 4 * (values - self.low).clip(0) / (self.high - self.low or 1)


@dataclass(frozen=True)
class DeclaredScale:
    """What the user or the catalogue says of the scale. The rest comes from training ratings alone."""

    bounds: tuple[float, float] | None = None
    like: float | None = None
    counts: bool = False

    def completed_by(self, train: Ratings) -> Scale:
        low, high = self.bounds or (float(train.values.min()), float(train.values.max()))
        like = low + 0.75 * (high - low) if self.like is None and not self.counts else self.like
        return Scale(low, high, like, self.counts)
