"""The audit's rows of verdicts.csv, sorted into conditions by their cells' data and settings."""

from typing import Any

from ratinglab.report.figures.style import Subject
from ratinglab.report.labels import settings_in_words
from ratinglab.report.papers.figures.parts import parsed

_LEAK = "leaked"  # the derivation that applies WCC before the split


def audit_rows(subject: Subject) -> Any:
    """Those of the first split. `derived` names a cell's derivation, and is empty on the dataset itself."""
    rows = subject.rows()
    rows = rows[(rows["metric"] == "rmse") & rows["split"].isin(rows["split"].head(1))]
    derived = rows["dataset"].str.removeprefix(subject.source.parent.name).str.removeprefix("-")
    return rows.assign(derived=derived, leaks=derived == _LEAK)


def first_protocol(rows: Any) -> Any:
    return rows[rows["protocol"].isin(rows["protocol"].head(1))]


def conditions(rows: Any) -> list[tuple[str, Any]]:
    """Each one in which WCC meets all ratings, named by how it differs from the first."""
    groups = rows.dropna(subset="features").groupby(["derived", "tuned", "model", "settings"], sort=False)
    compared = [(*key, own) for key, own in groups if {"none", "wcc"} <= set(own["transform"])]
    compared.sort(key=lambda one: (one[0] != "", one[1] and not one[0]))
    named = []
    for derived, tuned, model, settings, own in compared:
        *_, first_model, first_settings, _ = compared[0]
        changed = " ".join(part for part in settings.split() if part not in first_settings.split())
        parts = [f"{derived} data" if derived else "", model if model != first_model else ""]
        parts += [settings_in_words(changed), "tuned" if tuned else ""]
        named.append((", ".join(filter(None, parts)) or _start(settings), own))
    return named


def _start(settings: str) -> str:
    pairing = parsed(settings).get("pairing")
    return f"start: {settings_in_words(f'pairing={pairing}')}" if pairing else "start"
