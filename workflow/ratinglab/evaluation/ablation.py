"""What each part of a learned rule adds: the score on the test rows with that part taken away. It chooses nothing."""

from collections.abc import Callable

from ratinglab.components import Undefined
from ratinglab.data.ratings import Floats
from ratinglab.evaluation.attempts import Candidate, HoldoutTrials
from ratinglab.evaluation.fits import Weighed
from ratinglab.evaluation.search import Choice
from ratinglab.models.base import Diverged, Fitted
from ratinglab.transforms.learned_parts import BLEND, BLEND_PARTS
from ratinglab.transforms.parts import RulePart


def without_each_part(
    trials: HoldoutTrials, choice: Choice, weighed: Weighed, fit: Callable[[], Fitted], whole: Floats, may_refit: bool
) -> dict[str, Floats]:
    """Each user's value, by part. A part that is off changes nothing, so it gets `whole`."""
    chosen, after_fit = Candidate(choice.of_transform, choice.of_model), trials.arm.transform.after_fit
    parts = [part for part in choice.parts if part.off and (may_refit or part.keys() <= after_fit)]
    unblended = {key: value for part in parts if part.name in BLEND_PARTS for key, value in part.off.items()}
    parts += [RulePart(BLEND, (), unblended)] if unblended else []
    values = dict.fromkeys((part.name for part in parts), whole)
    active = [part for part in parts if part.is_on(chosen.of_transform)]
    if any(part.keys() <= after_fit for part in active):
        trials.adopt(chosen, weighed, fit())
    for part in sorted(active, key=lambda part: not part.keys() <= after_fit):
        try:
            values[part.name] = trials.values(trials.moved_along(chosen, chosen.of_transform | part.off))
        except (Diverged, Undefined):
            del values[part.name]
    return values
