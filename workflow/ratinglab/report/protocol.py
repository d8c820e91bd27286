"""How a study was tested, in the words that a table's caption needs."""

from dataclasses import dataclass
from typing import Any

from ratinglab.report.answer.vocabulary import hit_in_words, tested_on
from ratinglab.study.comparison import JudgedStudy

_KEPT_OUT = {
    "seen": "Lists leave out the items in a user's history.",
    "target": "Lists leave out the items that a user has had a target event with.",
    "none": "Lists may hold items from a user's history.",
}
_RATED_ONLY = "Only each user's held-out items are ranked."


@dataclass(frozen=True)
class StudyFacts:
    """What the config and the data say of a study, and its results do not."""

    size: str = ""
    derived: str = ""  # as in 5-core
    ranks_rated: bool = False
    cite: tuple[str, ...] = ()
    against: str | None = None

    @classmethod
    def of(cls, config: dict[str, Any], dataset: str, study: str, summary: dict[str, Any]) -> "StudyFacts":
        """`config` is a manifest's."""
        chain = [config["catalog"][dataset]]
        while source := chain[-1].get("source"):
            chain.append(config["catalog"][source])

        def inherited(key: str) -> Any:
            return next((entry[key] for entry in chain if entry.get(key)), None)

        steps = [entry.get("derive") or {} for entry in reversed(chain)]
        derived = [derivation(key, value) for step in steps for key, value in step.items() if value]
        ranks_rated = (inherited("candidates") or config["candidates"]) == "rated"
        against = config["studies"][study].get("against")
        return cls(size_in_words(summary), ", ".join(derived), ranks_rated, tuple(inherited("cite") or ()), against)

    def named(self, title: str) -> str:
        return title if self.derived in title else f"{title}, {self.derived}"


NO_FACTS = StudyFacts()


def derivation(key: str, value: Any) -> str:
    return {"core": f"{value}-core", "thin": "thinned", "leak": "filtered before the split"}[key]


def size_in_words(summary: dict[str, Any]) -> str:
    rows = f"{summary['ratings']:,} ratings"
    if summary["scale"]["counts"]:
        rows = f"{sum(summary.get('events', {}).values()) or summary['ratings']:,} events"
    return f"{rows} of {summary['items']:,} items by {summary['users']:,} users"


def split_in_words(comparison: JudgedStudy) -> str:
    return f"{comparison.split}, served {_served(comparison)}" if comparison.windows else comparison.split


def _served(comparison: JudgedStudy) -> str:
    return "in batch" if comparison.windows[0].serve == "batch" else "live"


def scoring_in_words(comparison: JudgedStudy, facts: StudyFacts) -> str:
    if comparison.decision.measure.top is None:
        return "Every held-out rating is scored."
    return f"{hit_in_words(comparison)} {_RATED_ONLY if facts.ranks_rated else _KEPT_OUT[comparison.target.exclude]}"


def protocol_in_words(title: str, comparison: JudgedStudy, facts: StudyFacts) -> str:
    return (
        f"Data: {facts.named(title)}. Split: {split_in_words(comparison)}. Scored: {tested_on(comparison)}. "
        f"{scoring_in_words(comparison, facts)}"
    )
