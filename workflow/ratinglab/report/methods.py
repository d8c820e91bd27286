"""A paragraph of LaTeX that says how a comparison was run, to paste into a paper."""

from collections.abc import Iterable

from ratinglab.report.answer.vocabulary import of_events, tested_on
from ratinglab.report.labels import listed
from ratinglab.report.protocol import StudyFacts, scoring_in_words
from ratinglab.report.references import OF_MODELS, OF_RULES
from ratinglab.report.table_latex import escaped
from ratinglab.study.comparison import JudgedStudy


def methods_paragraph(title: str, comparison: JudgedStudy, facts: StudyFacts, version: str) -> str:
    decision = comparison.decision
    if not decision.arms:
        return "% No arm gave a result, so there is nothing to describe.\n"
    arms, measure = sorted(decision.arms, key=lambda arm: arm.place), decision.measure
    rules = _named("rule", (arm.transform for arm in arms), OF_RULES)
    models = _named("model", (arm.model for arm in arms), OF_MODELS)
    beside = f", beside {_named('baseline', (arm.model for arm in decision.baselines), {})}" * bool(decision.baselines)
    plain = [
        f"The split was {comparison.split}: {of_events(comparison.split_meaning, comparison)}.",
        f"We report {measure.label} for {tested_on(comparison)}.",
        scoring_in_words(comparison, facts),
        *_searches(comparison),
        f"Each rule is compared with {decision.reference} under the same model, paired by user, with 95% intervals "
        "that hold together over that model's rules.",
    ]
    sentences = [
        rf"Using ratinglab {escaped(version)}~\cite{{ratinglab}}, we compared {rules} with {models}{beside}.",
        f"The data was {_cited(facts.named(title), facts.cite)}: {facts.size}.",
        *map(escaped, plain),
    ]
    return "\n".join([r"% Needs \bibliography{references}", *sentences, ""])


def _searches(comparison: JudgedStudy) -> list[str]:
    searched = [arm for arm in comparison.decision.arms if len(arm.attempts) > 1]
    if not searched:
        return ["No setting was searched."]
    rows = "earlier windows" if comparison.windows else "validation rows of the training data"
    fewest, most = (end(len(arm.attempts) for arm in searched) for end in (min, max))
    trials = f"{fewest} to {most}" if fewest < most else str(most)
    return [f"Settings were chosen for each rule and model on {rows}; the last search had {trials} trials."]


def _named(kind: str, names: Iterable[str], works: dict[str, str]) -> str:
    cited = [_cited(name, [works[name]] if name in works else []) for name in dict.fromkeys(names)]
    return f"the {kind}{'s' * (len(cited) > 1)} {listed(cited)}"


def _cited(name: str, keys: Iterable[str]) -> str:
    return escaped(name) + (rf"~\cite{{{joined}}}" if (joined := ",".join(keys)) else "")
