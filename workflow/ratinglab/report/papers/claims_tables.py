"""The papers' claims as tables, from the rows of claims.csv."""

from typing import Any

from ratinglab.report.papers.study_tables import grids_protocol
from ratinglab.report.papers.thinned import thinned_notes
from ratinglab.report.run_results import RunResults
from ratinglab.report.table import Row, Table, TableCell, Tone, spelled

_TONES = {"supported": Tone.GOOD, "contradicted": Tone.BAD}
_TEXTS = ("paper", "shown", "other_shown", "measure", "arm", "reference_arm", "users", "figure", "control_arm")


def by_claim(claims: Any) -> list[list[Any]]:
    """Each claim on each dataset and split, with a row for each protocol."""
    filled = claims.astype(dict.fromkeys(_TEXTS, object)).fillna(dict.fromkeys(_TEXTS, ""))
    return [list(rows.itertuples()) for _, rows in filled.groupby(["dataset", "split", "claim"], sort=False)]


def claims_table(run: RunResults) -> Table:
    claims, titles, thinned, rows = run.claims, run.titles, thinned_notes(run), []
    for tests in by_claim(claims):
        claim = tests[0]
        row: Row = {
            "Claim": f"{claim.claim}. {claim.statement}",
            "Dataset": TableCell(_where(claims, claim, titles), _where(claims, claim, titles) or titles[claim.dataset]),
        }
        for test in tests:
            text = f"{test.verdict}: {test.shown}".removesuffix(": ")
            if test.other_verdict != test.verdict:
                text = f"{test.verdict} ({test.other_verdict} with {test.other_reading}): {test.shown}".removesuffix(
                    ": "
                )
            more = {"verdict": test.verdict, "low": test.low, "high": test.high}
            row[f"{test.protocol.title()} protocol"] = TableCell(
                text, test.estimate, more, tone=_TONES.get(test.verdict, Tone.PLAIN)
            )
        rows.append(row | {"The paper's number": claim.paper})
    note = (
        "A claim is supported if its 95% interval, in brackets, lies on its side, and contradicted if it lies on the "
        "other. The published protocol scores as the paper did. The fair one scores both sides on the same ratings "
        "and users."
    )
    for dataset, words in thinned.items():
        note += (
            f" Beside W4{f' on {titles[dataset]}' * (len(thinned) > 1)}: {words[0].lower()}{words[1:]}" if words else ""
        )
    if not rows:
        return Table("The run tested none of the papers' claims.", [])
    return Table(f"The papers' claims, tested on {_tested_on(claims, titles)}.", rows, note, protocol=_protocol(run))


def _tested_on(claims: Any, titles: dict[str, str]) -> str:
    names = []
    for dataset, rows in claims.groupby("dataset", sort=False):
        own = rows.loc[rows["papers_own_dataset"].astype(bool), "claim"].str[0].unique()
        whose = (
            f"the {'first' if own[0] == 'W' else 'second'} paper's own data" if len(own) else "not the papers' own data"
        )
        names.append(f"{titles[dataset]}, which is {whose}")
    return "; and on ".join(names)


def _protocol(run: RunResults) -> str:
    return " ".join(
        grids_protocol(data, name)
        for data in run.datasets
        for name, study in data.studies.items()
        if study.get("claims")
    )


def claim_numbers_table(claims: Any, titles: dict[str, str]) -> Table:
    """A row for each test of `by_claim`, in order."""
    rows: list[Row] = [
        {
            "Test": f"{test.claim}, {test.protocol}",
            "Dataset": _where(claims, test, titles),
            "What is measured": "; ".join(filter(None, [test.measure, str(test.users)])),
            "This": _side(test.arm, test.value),
            "Against": _side(test.reference_arm, test.reference_value),
            "Result": TableCell(
                f"{test.verdict}: {test.shown}".removesuffix(": "),
                test.estimate,
                {"low": test.low, "high": test.high, "verdict": test.verdict},
            ),
            "Read another way": _other_reading(test),
        }
        for tests in by_claim(claims)
        for test in tests
    ]
    return Table(f"The numbers behind each claim, on {_tested_on(claims, titles)}.", rows)


def _where(claims: Any, claim: Any, titles: dict[str, str]) -> str:
    if claims.loc[(claims["claim"] == claim.claim) & (claims["dataset"] == claim.dataset), "split"].nunique() > 1:
        return f"{titles[claim.dataset]}, {claim.split} split"
    return titles[claim.dataset] if claims["dataset"].nunique() > 1 else ""


def _side(name: str, value: float) -> TableCell:
    return TableCell(f"{name}: {spelled(value, '.4f')}" if name else "", value, {"name": name})


def _other_reading(test: Any) -> TableCell:
    is_other = (test.other_shown, test.other_verdict) != (test.shown, test.verdict)
    text = f"With {test.other_reading}, {test.other_verdict}: {test.other_shown}".removesuffix(": ")
    more = {
        "reading": test.other_reading,
        "low": test.other_low,
        "high": test.other_high,
        "verdict": test.other_verdict,
    }
    return TableCell(text if is_other else "", test.other_estimate, more)
