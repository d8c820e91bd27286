"""Finding the highest of a noisy score in few trials.

After a step along each axis, a Gaussian process proposes the point with the greatest expected improvement. It draws
nothing, so the same scores lead to the same trials.
"""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np
from scipy.special import ndtr

from ratinglab.components import Range, Settings
from ratinglab.data.ratings import Floats

_RADII = (1 / 3, 5 / 6, 11 / 6)  # in steps around the best point so far, within which the next is sought
_UNMOVED = 0.02  # steps, which rounding a setting can move it by
_LENGTHS, _NOISES = (5 / 6, 3 / 2, 8 / 3, 14 / 3), (1e-4, 0.02, 0.15)


class Optimiser:
    """Keeps every score. A failed trial scores NaN."""

    def __init__(self, space: dict[str, Range], score: Callable[[Settings], float]) -> None:
        self.space, self._score = space, score
        self.tried: list[tuple[Settings, float]] = []
        self._steps = _steps(space)

    def evaluate(self, settings: Settings) -> None:
        if not self._was_tried(settings):
            self.tried.append((settings, self._score(settings)))

    def best(self) -> Settings:
        """The first of the highest, less what the settings cost."""
        return self.tried[int(np.argmax(np.nan_to_num(self._net_scores(), nan=-np.inf)))][0]

    def nearest_first(self) -> list[Settings]:
        """The trials that did not fail, by their distance from the first."""
        start = self._position(self.tried[0][0])
        scored = [settings for settings, score in self.tried if not np.isnan(score)]
        return sorted(scored, key=lambda settings: float(np.linalg.norm(self._position(settings) - start)))

    def run(self, trials: int) -> None:
        """Go on from what has been evaluated. Settings outside the space stay as they are in the best trial."""
        for _ in range(trials if self.space else 0):
            proposal = next((one for one in self._proposals() if not self._was_tried(one)), None)
            if proposal is None:
                return
            self.evaluate(proposal)

    def _was_tried(self, settings: Settings) -> bool:
        return any(settings == earlier for earlier, _ in self.tried)

    def _net_scores(self) -> Floats:
        costly = {key: values for key, values in self.space.items() if values.cost}
        return np.array(
            [
                score - abs(score) * sum(one.cost * np.log2(settings[key] / one.low) for key, one in costly.items())
                for settings, score in self.tried
            ]
        )

    def _proposals(self) -> list[Settings]:
        best = self.best()
        others = {key: value for key, value in best.items() if key not in self.space}
        alike = [k for k, (settings, _) in enumerate(self.tried) if others.items() <= settings.items()]
        points = np.array([self._position(self.tried[k][0]) for k in alike])
        centre = self._position(best)
        in_steps = np.linalg.inv(self._steps)
        if len(unmoved := np.flatnonzero(np.ptp(points @ in_steps, axis=0) < _UNMOVED)):
            ranked = centre + np.outer([1, -1, 2, -2, 4, -4], self._steps[unmoved[0]])
        else:
            near = self._snapped((centre + _offsets(len(centre)) @ self._steps).clip(0, 1))
            promise = _expected_improvement(points @ in_steps, self._net_scores()[alike], near @ in_steps)
            ranked = near[np.argsort(-promise, kind="stable")]
        return [
            best | {key: values.at(share) for (key, values), share in zip(self.space.items(), point, strict=True)}
            for point in ranked[:64].clip(0, 1).tolist()
        ]

    def _snapped(self, points: Floats) -> Floats:
        """Where a setting has few values, a proposal is judged at the one that would be tried."""
        for axis, values in enumerate(self.space.values()):
            if values.among:
                places = np.array([values.position(value) for value in values.among])
                points[:, axis] = places[np.abs(points[:, axis, None] - places).argmin(axis=1)]
        return points

    def _position(self, settings: Settings) -> Floats:
        return np.array([values.position(settings[key]) for key, values in self.space.items()])


def _steps(space: dict[str, Range]) -> Floats:
    """A row for each setting: where a step in it leads, as shares of the ranges."""
    along = [[dict(one.follows).get(key, float(key == name)) for name, one in space.items()] for key in space]
    return np.array(along).reshape(len(space), len(space)) * [one.step_share() for one in space.values()]


@cache
def _offsets(dimensions: int) -> Floats:
    unit = np.random.default_rng(0).uniform(-1, 1, (32 * dimensions**2, dimensions))
    return np.concatenate([radius * unit for radius in _RADII])


def _expected_improvement(points: Floats, scores: Floats, near: Floats) -> Floats:
    scores = _standardised(scores)
    apart = np.linalg.norm(points[:, None] - points, axis=2)

    def system(length: float, noise: float) -> Floats:
        return _matern(apart / length) + noise * np.eye(len(points))

    def misfit(shape: tuple[float, float]) -> float:
        matrix = system(*shape)
        return len(scores) * np.log(scores @ np.linalg.solve(matrix, scores) + 1e-12) + np.linalg.slogdet(matrix)[1]

    length, noise = min(product(_LENGTHS, _NOISES), key=misfit)
    inverse = np.linalg.inv(system(length, noise))
    closeness = _matern(np.linalg.norm(near[:, None] - points, axis=2) / length)
    amplitude = max(scores @ inverse @ scores / len(scores), 1e-12)
    deviation = np.sqrt(amplitude * (1 - ((closeness @ inverse) * closeness).sum(axis=1)).clip(1e-9))
    z = (closeness @ inverse @ scores - (_matern(apart / length) @ inverse @ scores).max()) / deviation
    return deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


def _standardised(scores: Floats) -> Floats:
    """A failure counts as the worst score. Far below the best, differences are damped, or one cliff would hide all."""
    if np.isnan(scores).all():
        return np.zeros(len(scores))
    behind = np.nanmax(scores) - scores
    behind = np.nan_to_num(behind, nan=2 * np.nanmax(behind) or 1)
    damped = -np.log1p(behind / (np.median(behind) or behind.max() or 1))
    return (damped - damped.mean()) / (damped.std() or 1)


def _matern(distance: Floats) -> Floats:
    scaled = np.sqrt(5) * distance
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)
