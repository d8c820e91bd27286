"""How settings were chosen, and whether that search was enough."""

from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.phrases import arm_name, percent
from ratinglab.report.answer.tables import every_arm, extra_trials
from ratinglab.report.blocks import Block, Collapsed, Paragraph, Span, Term
from ratinglab.report.labels import counted, listed
from ratinglab.report.registry import TableKind
from ratinglab.study.comparison import ArmResult, JudgedStudy, SearchCheck


def search_blocks(answered: Answered) -> list[Block]:
    comparison = answered.comparison
    every = every_arm(comparison)
    arms = [arm for arm in every if len(arm.attempts) > (arm in comparison.decision.baselines)]
    if not arms:
        return [Paragraph("No settings were searched. Each model ran with those that it was given, or its defaults.")]
    models = [arm for arm in arms if arm.searched and arm not in comparison.decision.baselines]
    budgets = dict.fromkeys(f"{counted(arm.budget, 'trial')} with {arm.model}" for arm in models)
    where = "lie before the window that is tested" if comparison.windows else "are set aside from the training rows"
    spans: list[Span] = [
        "Settings were chosen on ",
        Term("validation rows"),
        f", which {where}, and never on the test rows. A trial tries one choice.",
    ]
    if budgets:
        spans.append(f" For the model's settings, a rule was allowed {listed(list(budgets))}.")
    if comparison.is_searched_on_sample:
        spans.append(
            " The log is so large that the first search ran on a sample of users. Every tested model was trained on"
            " them all."
        )
    if len(comparison.windows) > 1:
        spans.append(" Each later window went on from the last one's choice, with fewer trials or none.")
    if fixed := list(dict.fromkeys(arm.model for arm in every if not arm.searched)):
        spans.append(f" No settings of {listed(fixed)} were searched.")
    extras: dict[str, set[int]] = {}
    for arm in arms:
        if extra := extra_trials(arm, comparison):
            extras.setdefault(arm.transform, set()).add(extra)
    if extras:
        took = [f"{min(some)}{f' to {max(some)}' if len(some) > 1 else ''} for {rule}" for rule, some in extras.items()]
        when = ", in the first window" if len(comparison.windows) > 1 else ""
        spans.append(f" A rule with settings of its own took extra trials for those{when}: {listed(took)}.")
    table = Collapsed("What was tried and chosen", answered.blocks(TableKind.TUNING, as_cards=True))
    return [*_was_it_enough(comparison), Paragraph(spans), table]


def _was_it_enough(comparison: JudgedStudy) -> list[Block]:
    checks, arms = comparison.searches, {arm.cell: arm for arm in comparison.decision.arms}
    if not checks:
        return []
    if doubts := dict.fromkeys(doubt for check in checks for doubt in _doubts(check, arms[check.cell])):
        return [Paragraph(f"The search may not have been enough. {' '.join(doubts)}", "warning")]
    names, late = listed([arm_name(arms[check.cell]) for check in checks]), [check.late_gain for check in checks]
    gains = [gain for gain in late if gain is not None]
    settled = (
        f", and the last third of the model's trials added {percent(max(gains), '')} on validation rows"
        if gains
        else ""
    )
    enough = f"The search looks long enough. For {names}, no setting ended at the edge of its range{settled}."
    return [Paragraph(enough, "finding")]


def _doubts(check: SearchCheck, arm: ArmResult) -> list[str]:
    doubts, more = [], f"`--budget {check.longer_budget}`"
    if check.is_short:
        doubts.append(f"It had only {counted(check.budget, 'trial')} for {arm.model}: try {more}.")
    elif check.is_rising:
        added = percent(check.late_gain, "")
        doubts.append(f"For {arm_name(arm)}, the last third of the trials still added {added}: try {more}.")
    if check.on_edge:
        doubts.append(
            f"For {arm_name(arm)}, it ended at the edge of its range for {listed(check.on_edge)}: try a value beyond "
            "it with `--set`."
        )
    return doubts
