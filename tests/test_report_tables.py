"""Tables as CSV, Markdown and LaTeX. The numbers are made up."""

import io
import shutil
import subprocess

import pandas as pd
import pytest

from ratinglab.report.table import Table, TableCell, file_as_shown, latex, markdown, number, plain_csv, with_interval

SMALL = Table(
    "Scores.",
    [
        {
            "Rule": "wcc",
            "Score": number(0.18224, ".3f", True, "†"),
            "Change": with_interval(0.015, -0.01, 0.04, "+.1%"),
        },
        {"Rule": "none", "Score": number(0.17955, ".3f"), "Unused": "", "For scripts": TableCell("", 7)},
    ],
    "† is tied.",
)
ODD = Table("a_b & <c> $1 50% {x} \\ θ ≥ 4", [{"Id": "[1]|*x*", "=A1": "=1+1"}])
WORDY = Table("Claims.", [dict.fromkeys("ABCDE", "a claim of many words, which must be wrapped") for _ in range(30)])
WIDE = Table(
    "Many datasets.",
    [{"Rule": "best-threshold"} | {f"Dataset {k}": with_interval(0.1, -0.1, 0.3, "+.1%") for k in range(9)}] * 3,
)


def test_a_csv_holds_plain_numbers():
    rows = pd.read_csv(io.StringIO(plain_csv(SMALL)))
    assert list(rows) == ["Rule", "Score", "Change", "Change: low", "Change: high", "For scripts"]
    assert rows.iloc[0, :5].tolist() == ["wcc", 0.18224, 0.015, -0.01, 0.04]


def test_the_page_saves_the_columns_that_it_shows_and_names_a_percentage():
    rows = pd.read_csv(io.StringIO(file_as_shown(SMALL, "small", "csv")))
    assert list(rows) == ["Rule", "Score", "Change (%)", "Change (%): low", "Change (%): high"]
    assert rows.iloc[0].tolist() == ["wcc", 0.18224, 1.5, -1, 4]


def test_a_column_of_mixed_units_is_saved_as_it_is():
    mixed = Table("Mixed.", [{"Value": number(0.25, ".0%")}, {"Value": number(0.5, ".2f")}])
    assert file_as_shown(mixed, "mixed", "csv") == "Value\n0.25\n0.5\n"


def test_people_get_the_text_with_its_bold_and_marks():
    assert "| wcc | **0.182** † | +1.5% [−1.0%, +4.0%] |\n| none | 0.180 |  |\n\n† is tied." in markdown(SMALL)
    assert r"\textbf{0.182}\rlap{\textsuperscript{\dag{}}}" in latex(SMALL)


def test_text_stays_text():
    assert r"\caption{a\_b \& \textless{}c\textgreater{} \$1 50\% \{x\} \textbackslash{}" in latex(ODD)
    assert r"{[}1{]}\textbar{}{*}x{*}" in latex(ODD)
    assert r"| [1]\|\*x\* | =1+1 |" in markdown(ODD)
    assert plain_csv(ODD) == "Id,'=A1\n[1]|*x*,'=1+1\n"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_latex_fits_a_two_column_article_without_shrinking(tmp_path):
    tables = [latex(table) for table in (SMALL, ODD, WORDY, WIDE, Table("Empty.", []))]
    assert ["table*" in text for text in tables] == [False, False, True, True, False]
    assert all(text.count(r"\begin{table*}") > 1 for text in tables[2:4])
    body = "".join(tables)
    assert "resizebox" not in body
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs}}\begin{{document}}Text.{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert b"Overfull" not in done.stdout
    assert b"too large" not in done.stdout
