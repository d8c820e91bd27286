"""All the arms that were run for one metric on one split, whichever grid named them, and their differences."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.evaluation.records import Measure
from ratinglab.study.comparison import ArmResult, Change, Pair
from ratinglab.study.contrasts import by_user, family_for, has, lower_is_better, rmse_on_common_rows, rows_disagree
from ratinglab.study.groups import StudyResults
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Interval, Verdict, joint_errors, mean, user_count

PROTOCOL = "fair"


@dataclass
class Pool:
    measure: Measure
    arms: list[CellResult]
    references: dict[str, CellResult]  # by model
    baselines: list[CellResult]
    delta: float

    @classmethod
    def of(cls, study: StudyResults, split: str, measure: Measure) -> "Pool":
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
        return cls(measure, [cell for cell in cells if cell.model in references], references, baselines, study.delta)

    @cached_property
    def values(self) -> dict[str, Floats]:
        return {cell.info.name: by_user(cell, PROTOCOL, self.measure.key) for cell in (*self.arms, *self.baselines)}

    @cached_property
    def users(self) -> int:
        return min(user_count(self.values[cell.info.name]) for cell in self.references.values())

    @property
    def folds(self) -> int:
        return len(self.arms[0].repeats)

    def reference_name(self) -> str:
        return next(iter(self.references.values())).transform

    def ranked(self, results: list[ArmResult]) -> list[ArmResult]:
        """The best first. Of equals, the reference comes first, and then the earlier."""
        return sorted(results, key=lambda arm: (-self._sign * arm.value, arm.change.verdict is not Verdict.REFERENCE))

    def changes(self, metric: str, cells: list[CellResult]) -> dict[str, Change]:
        """Each cell against its model's reference, with intervals that hold together."""
        before = {
            model: by_user(cell, PROTOCOL, metric)
            for model, cell in self.references.items()
            if has(cell, PROTOCOL, metric)
        }
        others = [cell for cell in cells if cell is not self.references[cell.model] and cell.model in before]
        differences = {
            cell: by_user(cell, PROTOCOL, metric) - before[cell.model] for cell in others if has(cell, PROTOCOL, metric)
        }
        family, changes = family_for(self.arms, list(differences.values())), {}
        for cell, difference in differences.items():
            found = family.interval(difference)
            withheld = metric == "rmse" and rows_disagree(
                found.estimate, *rmse_on_common_rows([cell, self.references[cell.model]], PROTOCOL)
            )
            changes[cell.info.name] = self._change(
                found, mean(before[cell.model]), lower_is_better(cell, metric), withheld
            )
        return changes

    def result(self, cell: CellResult) -> ArmResult:
        info, last = cell.info, cell.repeats[-1]
        alone = (
            Change(0.0, 0.0, 0.0, Verdict.REFERENCE)
            if cell in self.arms
            else Change(None, None, None, Verdict.NO_REFERENCE)
        )
        known = cell.overall(PROTOCOL, "test_users").sum() - cell.overall(PROTOCOL, "new_users").sum()
        return ArmResult(
            cell.transform,
            cell.model,
            mean(self.values[info.name]),
            self._primary.get(info.name, alone),
            info.name,
            last.threshold,
            tied_with_best=self.is_tied_with_best(cell),
            same_as=self._twin(cell),
            fallback_share=0.0
            if self.measure.top is None
            else float(cell.overall(PROTOCOL, "fallback_users").sum() / (known or 1)),
            is_control=info.transform.is_control,
            transform_meaning=info.transform.meaning,
            model_meaning=info.model.meaning,
            settings=info.settings | last.chosen,
            searched=info.searched,
            transform_settings=last.chosen_for_transform,
            on_edge=last.on_edge,
            attempts=next((repeat.attempts for repeat in reversed(cell.repeats) if repeat.attempts), []),
            budget=info.budget,
            worth=last.trained.worth if last.trained else [],
            described={key: float(cell.overall(PROTOCOL, key).mean()) for key in last.overall[PROTOCOL]},
        )

    def is_tied_with_best(self, cell: CellResult) -> bool:
        to_top = self._pairs.get((cell.info.name, self.top))
        return to_top is None or to_top.verdict is not Verdict.WORSE

    def pairs(self) -> list[Pair]:
        return [Pair(cell, other, change) for (cell, other), change in self._pairs.items()]

    def at_stake(self, chosen: ArmResult) -> float | None:
        ahead = [change for (_, other), change in self._pairs.items() if other == chosen.cell]
        bounds = [change.low if self.measure.lower_is_better else change.high for change in ahead]
        return None if None in bounds else max([0.0, *(self._sign * bound for bound in bounds if bound is not None)])

    def unflattered_change(self, chosen: ArmResult) -> float | None:
        """Its change, less the luck that a winning rule has on average when the choice is made again on other data.

        If it was chosen for being proven, so must the winners be.
        """
        before = self.values[self.references[chosen.model].info.name]
        if chosen.change.estimate is None or not mean(before):
            return None
        rivals = [cell for cell in self.arms if not cell.info.transform.is_control or cell in self.references.values()]
        leads = [self._sign * (self.values[cell.info.name] - self.values[chosen.cell]) for cell in rivals]
        errors = joint_errors(leads)
        their_references = np.array([rivals.index(self.references[cell.model]) for cell in rivals])
        if of_users := errors[:, rivals.index(self.references[chosen.model])].std():  # but one source of the noise
            errors *= family_for(self.arms, 1).standard_error(self.values[chosen.cell] - before)[0] / of_users
        scores, luck = np.array([mean(lead) for lead in leads]) + errors, errors - errors[:, their_references]
        if chosen.change.verdict is Verdict.BETTER:
            scores[luck + [self._margin(cell) for cell in rivals] <= 0] = -np.inf
        winners = scores.argmax(axis=1)
        draws = np.flatnonzero(winners != their_references[winners])
        flattered = max(float(luck[draws, winners[draws]].mean()), 0) if len(draws) else 0
        return chosen.change.estimate - self._sign * flattered / abs(mean(before))

    def _margin(self, cell: CellResult) -> float:
        """How far its interval lies on the good side of 0. A reference needs no proof."""
        if (change := self._primary.get(cell.info.name)) is None:
            return np.inf
        bound = change.high if self.measure.lower_is_better else change.low
        base = abs(mean(self.values[self.references[cell.model].info.name]))
        return -np.inf if bound is None else self._sign * bound * base

    @property
    def _sign(self) -> int:
        return -1 if self.measure.lower_is_better else 1

    @cached_property
    def _primary(self) -> dict[str, Change]:
        return self.changes(self.measure.key, self.arms)

    @cached_property
    def top(self) -> str:
        return max(self.values, key=lambda name: self._sign * mean(self.values[name]))

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], Change]:
        """The best arm is known only afterwards, so these intervals hold over every pair of arms."""
        differences = {
            (one, other): self.values[one] - self.values[other] for one, other in combinations(self.values, 2)
        }
        family, changes = family_for(self.arms, list(differences.values())), {}
        for (one, other), difference in differences.items():
            found = family.interval(difference)
            mirrored = Interval(-found.estimate, -found.high, -found.low)
            changes[one, other] = self._change(found, mean(self.values[other]), self.measure.lower_is_better)
            changes[other, one] = self._change(mirrored, mean(self.values[one]), self.measure.lower_is_better)
        return changes

    def _change(self, found: Interval, base: float, lower: bool, withheld: bool = False) -> Change:
        def share(value: float) -> float | None:
            return float(value / abs(base)) if base and np.isfinite(value) else None

        verdict = Verdict.UNDECIDED if withheld else found.verdict(self.delta * abs(base), lower)
        return Change(share(found.estimate), share(found.low), share(found.high), verdict)

    def _twin(self, cell: CellResult) -> str:
        def fits(one: CellResult) -> list[object]:
            return [(one.model, repeat.trained and repeat.trained.digest, repeat.chosen) for repeat in one.repeats]

        if cell not in self.arms or not cell.repeats[0].trained:
            return ""
        first = next(one for one in (self.references[cell.model], *self.arms) if fits(one) == fits(cell))
        return "" if first is cell else first.transform
