"""What to expect of arms whose measured gains are noisy. Claims need proof, but a choice needs only this."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from ratinglab.data.ratings import Floats

_VERY_DIFFERENT = 0.6  # the smallest fold's training rows over the largest's


@dataclass(frozen=True)
class Measured:
    gain: float  # above 0 is better
    error: float  # its standard error
    freedom: float

    def chance(self) -> float:
        """That the true gain is above 0, with nothing else known."""
        if not self.error:
            return (1 + float(np.sign(self.gain))) / 2
        return float(stdtr(self.freedom, self.gain / self.error))


def shrunk(rivals: list[Measured], least_spread: float) -> list[Measured]:
    """Empirical Bayes: true gains are taken to spread about 0 as much as these do beyond their noise.

    So where all of the spread could be noise, little of the highest gain is expected to last.
    """
    if not rivals:
        return []
    spread = max(float(np.mean([one.gain**2 - one.error**2 for one in rivals])), least_spread**2)
    kept = [spread / (spread + one.error**2) if one.error else 1.0 for one in rivals]
    return [Measured(one.gain * k, one.error * k**0.5, one.freedom) for one, k in zip(rivals, kept, strict=True)]


def fold_weights(training_rows: Floats) -> Floats:
    """They average 1. Where folds train on very different amounts, those most like a fit on everything count most."""
    shares = training_rows / training_rows.max()
    weights = shares**2 if shares.min() < _VERY_DIFFERENT else np.ones(len(shares))
    return weights / weights.mean()
