"""What a paper takes from a run: the works to cite, as BibTeX, and a paragraph on the methods, as LaTeX.

A catalogue entry names its own works with `cite`, by their keys in templates/references.bib.
"""

from collections.abc import Iterable
from pathlib import Path

from ratinglab.report.table import escaped
from ratinglab.report.wording import StudyFacts, listed, of_events, scoring_in_words, tested_on
from ratinglab.study.comparison import JudgedStudy

_WORKS = Path(__file__).parent / "templates" / "references.bib"
_OF_RULES = {"wcc": "boratto2016", "binarize": "bobadilla2010"}
OF_MODELS = {
    "ease": "steck2019",
    "item-knn": "deshpande2004",
    "implicit-als": "hu2008",
    "bpr": "rendle2009",
    "als-wr": "zhou2008",
    "biased-als": "koren2009",
    "svdpp": "koren2008",
    "user-knn": "resnick1994",
}


def known_works() -> dict[str, str]:
    """Each one's BibTeX, by its key."""
    entries = _WORKS.read_text(encoding="utf-8").strip().split("\n\n")
    return {entry[entry.index("{") + 1 : entry.index(",")]: f"{entry}\n" for entry in entries}


def bibtex(version: str, cited: Iterable[str] = (), models: Iterable[str] = ()) -> str:
    """ratinglab and the two papers, as in CITATION.cff, then the data's and the models' works that are known."""
    keys = ["ratinglab", *_OF_RULES.values(), *cited, *(OF_MODELS.get(model, "") for model in models)]
    works = known_works()
    return "\n".join(works[key] for key in dict.fromkeys(keys) if key in works).replace("VERSION", version)


def methods_paragraph(title: str, comparison: JudgedStudy, facts: StudyFacts, version: str) -> str:
    decision = comparison.decision
    if not decision.arms:
        return "% No arm gave a result, so there is nothing to describe.\n"
    arms, measure = sorted(decision.arms, key=lambda arm: arm.place), decision.measure
    rules = _named("rule", (arm.transform for arm in arms), _OF_RULES)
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
    if own := list(dict.fromkeys(part.name for arm in arms for part in arm.own_signals())):
        plain.append(
            f"To the learned ranking's built-in signals we added {listed(own)}. An added signal is measured against a "
            "ranking that was learned without it."
        )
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
