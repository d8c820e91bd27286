"""What became of the papers' claims, in a few sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

_SAYS = {
    "W4": "The first paper says that dropping each user's below-average ratings (WCC) predicts ratings better.",
    "B1": "The second paper says that reducing ratings to positive or not (P/N votes) makes lists more precise.",
}
_HOW = {"published": "scored as in the paper", "fair": "scored fairly"}
_MIXED = "mixed"
_OUTCOMES = (
    "supported",
    "supported or inconclusive",
    "contradicted",
    "contradicted or inconclusive",
    "inconclusive",
    _MIXED,
)


def claims_in_words(claims: pd.DataFrame, titles: dict[str, str], thinned: dict[str, str] | None = None) -> list[str]:
    """A short paragraph for each paper, dataset and split, from the rows of claims.csv.

    `titles` are by dataset, and so is what the audit found on `thinned` data.
    """
    if claims.empty:
        return []
    paragraphs = []
    for (dataset, split, letter), rows in claims.groupby(["dataset", "split", claims["claim"].str[0]], sort=False):
        name = "W4" if letter == "W" else "B1"
        main = {str(row.protocol): row for row in rows[rows["claim"] == name].itertuples()}
        whose = "its own data" if rows["papers_own_dataset"].all() else "which is not its data"
        where = f"{titles.get(str(dataset), dataset)}, {whose}"
        if claims.loc[(claims["dataset"] == dataset) & (claims["claim"] == name), "split"].nunique() > 1:
            where += f", with the {split} split"
        sentences = [
            _SAYS[name],
            f"On {where}, that is {'; and '.join(map(_outcome, main.values()))}.",
            *(_on_pairing(main) if letter == "W" else _on_counting(main)),
            (thinned or {}).get(str(dataset), "") if letter == "W" else "",
            *_on_other_claims(rows[rows["claim"] != name]),
        ]
        paragraphs.append(" ".join(filter(None, sentences)))
    return paragraphs


def _outcome(row: Any) -> str:
    text = f"{row.verdict} when {_HOW[row.protocol]}"
    if row.verdict == "not tested":
        return text
    if row.claim == "W4":
        text += f" (WCC is ahead at {row.shown.partition(' (')[0]})"
    elif pd.notna(row.estimate):
        text += f" (precision {row.value:.3f} against {row.reference_value:.3f})"
    if row.other_verdict not in (row.verdict, "not tested"):
        text += f", but {row.other_verdict} with {row.other_reading}"
    return text


def _on_pairing(main: dict[str, Any]) -> Iterator[str]:
    """Each protocol is judged on its own pairing, so the two rows differ in two things at once."""
    if len(main) < 2:
        return
    published, fair = main["published"], main["fair"]
    if pd.isna([published.estimate, fair.estimate]).any() or published.estimate == fair.estimate:
        return
    cause = "the paper's library, Mahout, pairs ratings with the wrong items, and the fair test corrects that"
    if published.estimate == fair.other_estimate and published.other_estimate == fair.estimate:
        yield f"That difference comes wholly from the pairing, not from the scoring: {cause}."
    else:
        yield f"The two differ in more than the scoring: {cause}."


def _on_counting(main: dict[str, Any]) -> Iterator[str]:
    """The paper changes two things at once: the votes, and counting them instead of averaging."""
    row = main.get("fair")
    if row is None or row.verdict != "supported" or pd.isna(row.control_high):
        return
    compared = {
        "the same": "scores the same as",
        "undecided": "cannot be told from",
        "better": "scores below",
        "worse": "scores above",
    }[row.control_verdict]
    text = f"Scored fairly, counting likes on the numerical ratings ({row.control_value:.3f}) {compared} P/N votes"
    if row.control_high < row.low / 2:  # even at its most, the votes' own part is under half of the least gain
        votes_help = row.control_verdict == "better"
        text += ", but gives most of their gain" if votes_help else ", so credit the counting, not the votes"
    yield text + "."


def _on_other_claims(rows: pd.DataFrame) -> Iterator[str]:
    """A claim has one verdict only if every protocol and reading that was tested gives it."""
    by_outcome: dict[str, list[str]] = {outcome: [] for outcome in _OUTCOMES}
    for name, own in rows.groupby("claim", sort=False):
        if verdicts := {*own["verdict"], *own["other_verdict"]} - {"not tested", "described"}:
            outcome = " or ".join(verdict for verdict in _OUTCOMES if verdict in verdicts)
            by_outcome[outcome if outcome in by_outcome else _MIXED].append(f"“{own['statement'].iloc[0]}” ({name})")
    if any(by_outcome.values()):
        yield "Its other claims fare as follows."
    for outcome, statements in by_outcome.items():
        if statements:
            yield f"{_fared(outcome)}: {'; '.join(statements)}."


def _fared(outcome: str) -> str:
    if outcome == _MIXED:
        return "Supported or contradicted, by how the paper is read or scored"
    return f"{outcome.capitalize()} in every test"
