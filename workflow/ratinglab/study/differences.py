"""The differences between all the arms that were run for one metric on one split, with intervals that hold together."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.evaluation.records import WITHOUT, Measure
from ratinglab.study.comparison import ArmResult, Change, LearnedPart, Pair
from ratinglab.study.contrasts import (
    StudyResults,
    by_user,
    family_for,
    has,
    lower_is_better,
    overall_value,
    rmse_on_common_rows,
    rows_disagree,
)
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Interval, Verdict, mean, user_count
from ratinglab.transforms.base import BLEND
from ratinglab.transforms.plain import Unchanged

PROTOCOL = "fair"


@dataclass
class Differences:
    measure: Measure
    arms: list[CellResult]
    references: dict[str, CellResult]  # by model
    baselines: list[CellResult]
    delta: float
    users_reference: str = ""
    _never_negative: dict[str, bool] = field(default_factory=dict, init=False)  # by metric

    @classmethod
    def of(cls, study: StudyResults, split: str, measure: Measure) -> "Differences":
        def belongs(cell: CellResult) -> bool:
            return cell.info.split == split and cell.info.measure == measure and has(cell, PROTOCOL, measure.key)

        cells = list(filter(belongs, study.cells()))
        alone = [cell for cell in cells if sum(other.model == cell.model for other in cells) == 1]
        baselines = [cell for cell in alone if cell.info.model.is_baseline]
        if len(baselines) == len(cells):
            baselines = baselines[1:]
        references: dict[str, CellResult] = {}
        for group in study.groups:
            if group.reference and belongs(group.reference) and group.reference not in baselines:
                references.setdefault(group.reference.model, group.reference)
        arms = [cell for cell in cells if cell.model in references]
        return cls(measure, arms, references, baselines, study.delta, study.users_reference)

    def is_users(self, cell: CellResult) -> bool:
        """Logged lists that cover no case are only the fallback list, and so no reference."""
        if cell.info.model.is_logged and not cell.overall(PROTOCOL, "covered_cases").any():
            return False
        is_their_list = cell.info.model.is_baseline and cell.model == self.users_reference
        return is_their_list or (cell in self.arms and cell.transform == self.users_reference)

    def is_plain(self, cell: CellResult) -> bool:
        """It needs no study: a simple list, or a model with a plain rule or the reference rule."""
        rule, model = cell.info.transform, cell.info.model
        return not model.is_logged and (model.is_baseline or rule.is_plain or cell in self.references.values())

    @cached_property
    def values(self) -> dict[str, Floats]:
        return {cell.info.name: by_user(cell, PROTOCOL, self.measure.key) for cell in (*self.arms, *self.baselines)}

    @cached_property
    def users(self) -> int:
        return min(user_count(self.values[cell.info.name]) for cell in self.references.values())

    @cached_property
    def cases(self) -> int:
        first = next(iter(self.references.values()))
        values = self.values[first.info.name]
        if first.info.by_step:
            return int(first.overall(PROTOCOL, "steps")[: 1 if first.info.is_one_test else None].sum())
        return int(np.count_nonzero(~np.isnan(values[:1] if first.info.is_one_test else values)))

    def has_intervals(self, fewest_users: int) -> bool:
        return self.users >= fewest_users and (len(self.arms[0].repeats) > 1 or self.arms[0].info.is_one_test)

    def reference_name(self) -> str:
        return next(iter(self.references.values())).transform

    def ranked(self, results: list[ArmResult]) -> list[ArmResult]:
        """The best first. Of equals, the reference comes first, and then the earlier."""
        return sorted(results, key=lambda arm: (-self.sign * arm.value, arm.change.verdict is not Verdict.REFERENCE))

    def changes(self, metric: str, cells: list[CellResult]) -> dict[str, Change]:
        """Each cell against its model's reference, with intervals that hold together over one model's arms.

        So what is said of one model does not depend on which others ran.
        """
        before = {
            model: by_user(cell, PROTOCOL, metric)
            for model, cell in self.references.items()
            if has(cell, PROTOCOL, metric)
        }
        others = [cell for cell in cells if cell is not self.references[cell.model] and cell.model in before]
        differences = {
            cell: by_user(cell, PROTOCOL, metric) - before[cell.model] for cell in others if has(cell, PROTOCOL, metric)
        }
        families = {
            model: family_for(self._arms_of(model), [one for cell, one in differences.items() if cell.model == model])
            for model in before
        }
        changes = {}
        for cell, difference in differences.items():
            found = families[cell.model].interval(difference)
            withheld = metric == "rmse" and rows_disagree(
                found.estimate, *rmse_on_common_rows([cell, self.references[cell.model]], PROTOCOL)
            )
            changes[cell.info.name] = self.change(
                found, mean(before[cell.model]), lower_is_better(cell, metric), withheld, metric
            )
        return changes

    def result(self, cell: CellResult) -> ArmResult:
        info, last = cell.info, cell.latest
        whole_searches = cell.repeats if info.windows else cell.repeats[::-1]  # a later window only goes on from there
        alone = (
            Change(0.0, 0.0, 0.0, Verdict.REFERENCE)
            if cell in self.arms
            else Change(None, None, None, Verdict.NO_REFERENCE)
        )
        measured = cell.repeats[-1].overall[PROTOCOL]
        edges = Counter(key for repeat in cell.repeats for key in repeat.on_edge)
        return ArmResult(
            cell.transform,
            cell.model,
            mean(self.values[info.name]),
            self._primary.get(info.name, alone),
            info.name,
            last.threshold,
            tied_with_best=self.is_tied_with_best(cell),
            same_as=self._twin(cell),
            fallback_share=fallback_share(cell),
            is_control=info.transform.is_control,
            is_plain=self.is_plain(cell),
            is_logged=info.model.is_logged,
            covered_cases=round(cell.overall(PROTOCOL, "covered_cases")[: 1 if info.is_one_test else None].sum()),
            transform_meaning=_meaning_of_rule(cell),
            model_meaning=info.model.meaning,
            settings=info.settings | last.chosen,
            searched=info.searched,
            transform_settings=last.chosen_for_transform,
            on_edge=list(edges),
            place=list(self.values).index(info.name),
            folds_on_edge=dict(edges),
            attempts=next((repeat.attempts for repeat in whole_searches if repeat.attempts), []),
            budget=info.budget,
            worth=last.trained.worth if last.trained else [],
            described={key: overall_value(cell, PROTOCOL, key) for key in measured if WITHOUT not in key},
            by_fold=[repeat.overall[PROTOCOL].get(self.measure.key) for repeat in cell.repeats],
            parts=self._parts(cell),
            transform_settings_by_fold=[repeat.chosen_for_transform for repeat in cell.repeats],
        )

    def is_tied_with_best(self, cell: CellResult) -> bool:
        to_top = self._pairs.get((cell.info.name, self.top))
        return to_top is None or to_top.verdict is not Verdict.WORSE

    def pairs(self) -> list[Pair]:
        return [Pair(cell, other, change) for (cell, other), change in self._pairs.items()]

    def at_stake(self, chosen: ArmResult) -> float | None:
        ahead = [change for (_, other), change in self._pairs.items() if other == chosen.cell]
        bounds = [change.low if self.measure.lower_is_better else change.high for change in ahead]
        return None if None in bounds else max([0.0, *(self.sign * bound for bound in bounds if bound is not None)])

    def _arms_of(self, model: str) -> list[CellResult]:
        return [cell for cell in self.arms if cell.model == model]

    def _parts(self, cell: CellResult) -> list[LearnedPart]:
        """Their intervals hold together. Beside a ranking, the rule's parts are measured on the model alone."""
        prefix, last = f"{self.measure.key}{WITHOUT}", cell.repeats[-1]
        names = [key.removeprefix(prefix) for key in last.overall[PROTOCOL] if key.startswith(prefix)]
        without = {name: by_user(cell, PROTOCOL, prefix + name) for name in names}
        of_model = {name for name in names if last.ranking and name not in (BLEND, *last.signals)}
        differences = {  # some are taken away for a sample of users, or in the last window alone
            name: by_user(cell, PROTOCOL, prefix + BLEND if name in of_model else self.measure.key, ~np.isnan(values))
            - values
            for name, values in without.items()
        }
        family, parts = family_for([cell], list(differences.values())), []
        for name, difference in differences.items():
            found = family.interval(difference)
            is_on, *on = (
                one.parts.get(name, name == BLEND or name in last.signals) for one in (cell.latest, *cell.repeats)
            )
            adds = self.change(found, mean(without[name]), self.measure.lower_is_better)
            is_gain = self.sign * found.estimate > 0
            parts.append(LearnedPart(name, is_on, sum(on), adds, is_gain, last.signals.get(name, "")))
        return parts

    @property
    def sign(self) -> int:
        return -1 if self.measure.lower_is_better else 1

    @cached_property
    def _primary(self) -> dict[str, Change]:
        return self.changes(self.measure.key, self.arms)

    @cached_property
    def top(self) -> str:
        return max(self.values, key=lambda name: self.sign * mean(self.values[name]))

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], Change]:
        """The best arm is known only afterwards, so these intervals hold over every pair of arms."""
        differences = {
            (one, other): self.values[one] - self.values[other] for one, other in combinations(self.values, 2)
        }
        family, changes = family_for(self.arms, list(differences.values())), {}
        for (one, other), difference in differences.items():
            found = self._no_narrower(family.interval(difference), one, other)
            mirrored = Interval(-found.estimate, -found.high, -found.low)
            changes[one, other] = self.change(found, mean(self.values[other]), self.measure.lower_is_better)
            changes[other, one] = self.change(mirrored, mean(self.values[one]), self.measure.lower_is_better)
        return changes

    def _no_narrower(self, found: Interval, one: str, other: str) -> Interval:
        """Than the main interval of the same pair, whose family may have judged the folds' noise to be larger."""
        for cell in self.arms:
            reference = self.references[cell.model].info.name
            main = self._primary.get(cell.info.name)
            if {one, other} == {cell.info.name, reference} and main and main.high is not None:
                reach = (main.high - (main.estimate or 0)) * abs(mean(self.values[reference]))
                return Interval(
                    found.estimate, min(found.low, found.estimate - reach), max(found.high, found.estimate + reach)
                )
        return found

    def _is_never_negative(self, metric: str) -> bool:
        """A user's own metric may be."""
        if metric not in self._never_negative:
            name, cells = f"{PROTOCOL}/{metric}", (*self.arms, *self.baselines)
            arrays = (cell.read_array(name) for cell in cells if name in cell.array_names)
            self._never_negative[metric] = not any((array < 0).any() for array in arrays)
        return self._never_negative[metric]

    def change(self, found: Interval, base: float, lower: bool, withheld: bool = False, metric: str = "") -> Change:
        def share(value: float) -> float | None:
            if not base or not np.isfinite(value):
                return None
            beyond_zero = value < -abs(base) and self._is_never_negative(metric or self.measure.key)
            return -1.0 if beyond_zero else float(value / abs(base))

        verdict = Verdict.UNDECIDED if withheld else found.verdict(self.delta * abs(base), lower)
        return Change(share(found.estimate), share(found.low), share(found.high), verdict)

    def _twin(self, cell: CellResult) -> str:
        def fits(one: CellResult) -> list[object]:
            inputs = [
                (facts.digest, facts.query_digest, repeat.ranking)
                for repeat in one.repeats
                if (facts := repeat.trained)
            ]
            return [one.model, inputs, [repeat.chosen for repeat in one.repeats]]

        if cell not in self.arms or not cell.repeats[0].trained:
            return ""
        first = next(one for one in (self.references[cell.model], *self.arms) if fits(one) == fits(cell))
        return "" if first is cell else first.transform


def _meaning_of_rule(cell: CellResult) -> str:
    """On a scale through 0, the rule that changes nothing does not weigh every rating by its value."""
    rule, trained = cell.info.transform, cell.repeats[-1].trained
    dislikes = trained.scale.dislike_values() if trained and not trained.scale.counts else ""
    if rule.spec.source != Unchanged().spec().source or not dislikes:
        return rule.meaning
    return f"{rule.meaning}; but for a list, a rating {dislikes} is a dislike, and weighs −1"


def fallback_share(cell: CellResult) -> float:
    """Of the users with a history, those who got the fallback list instead of the arm's own."""
    known = cell.overall(PROTOCOL, "test_users").sum() - cell.overall(PROTOCOL, "new_users").sum()
    return (
        0.0 if cell.info.measure.top is None else float(cell.overall(PROTOCOL, "fallback_users").sum() / (known or 1))
    )
