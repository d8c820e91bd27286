"""What the values of a dataset mean."""

from dataclasses import dataclass

from ratinglab.data.ratings import Bools, Floats, Ratings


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
        """Below the middle of the scale, as 1 and 2 are of five stars: a known dislike."""
        return values < self.up(0.5)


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
