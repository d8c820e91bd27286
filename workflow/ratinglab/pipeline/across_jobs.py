"""The job that sets a study's answers on several datasets side by side."""

from collections import Counter

from ratinglab.pipeline.experiment import Experiment, PlannedStudy
from ratinglab.pipeline.job_list import JobList
from ratinglab.pipeline.jobs import Resources
from ratinglab.report.registry import (
    EFFECTS,
    FORMATS,
    LEARNED,
    PAPERS,
    PARTS,
    PROTOCOLS,
    RIVALS,
    SCORES,
    SIMPLE_LISTS,
    SPLITS,
    WCC,
    across_name,
    model_part,
    second_test_part,
)
from ratinglab.study.across import PAPERS_RULES


def add_across(plan: JobList) -> list[str]:
    """Returns its figures' names. Most runs have one dataset, and then no such job."""
    experiment, paths = plan.experiment, plan.paths
    tables, figures = [], []
    for study in plan.config.studies:
        of_tables, of_figures = _parts(experiment, study)
        tables += [f"tables/{across_name(study, part)}.{suffix}" for part in of_tables for suffix in FORMATS]
        figures += [across_name(study, part) for part in of_figures]
    if tables:
        inputs = paths.shared("manifest.json")
        inputs += [path for name in experiment.datasets for path in paths.of(name, "summary.json", "comparisons.json")]
        pictures = [f"figures/{name}.{suffix}" for name in figures for suffix in ("png", "pdf")]
        outputs, resources = paths.shared(*tables, *pictures), Resources(len(pictures), 300 * 10**6)
        plan.add(("across",), "Set the datasets side by side", inputs, outputs, resources, root=paths.root)
    return figures


def _parts(experiment: Experiment, study: str) -> tuple[list[str], list[str]]:
    """Those of the tables, and those of the figures."""
    answered = [name for name in experiment.datasets if study in experiment.answering(name)]
    tests = [second_test_part(name) for name in answered if experiment.entries[name].second_test_of in answered]
    planned = [experiment.studies[name][study] for name in answered if not experiment.entries[name].second_test_of]
    if len(planned) < 2:
        return tests, tests
    models = list(dict.fromkeys(part for one in planned for part in _model_parts(one)))
    blocks = [block for one in planned for block in one.plan.blocks.values()]
    rules = {arm.transform.name for block in blocks for arm in block.arms if arm.transform.name != block.reference}
    of_rules = [rule for rule in (LEARNED, WCC) if rule in rules]
    applies = {
        EFFECTS: rules & {LEARNED, *PAPERS_RULES},
        PARTS: LEARNED in rules,
        PAPERS: rules & {*PAPERS_RULES},
        SIMPLE_LISTS: any(arm.model.is_baseline for block in blocks for arm in block.arms),
        SPLITS: any(len(one.splits) > 1 for one in planned),
    }
    findings = [part for part, does in applies.items() if does]
    return [*models, "ranks", "ranges", SCORES, PROTOCOLS, RIVALS, *findings, *tests], [
        *models,
        "ranges",
        *of_rules,
        *tests,
    ]


def _model_parts(study: PlannedStudy) -> list[str]:
    """As in judging, the first arm's metric decides, RMSE may come second, and a lone baseline is set aside."""
    arms = [arm for block in study.plan.blocks.values() for arm in block.arms]
    rules = Counter(arm.model.name for arm in arms)
    return [
        model_part(arm.model.name, arm.metric.key == arms[0].metric.key)
        for arm in arms
        if arm.metric.key in (arms[0].metric.key, "rmse") and (rules[arm.model.name] > 1 or not arm.model.is_baseline)
    ]
