"""What became of the papers' claims: on the last screen, in the table of claims, and on the page.

All three start from `as_told`, and word a verdict with `verdict_of`, so they cannot disagree.
"""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import pandas as pd

from ratinglab.report.blocks import Block, Collapsed, Link, Paragraph, Section, Span, TableBlock, Term, figure_id
from ratinglab.report.experiments import grids_protocol
from ratinglab.report.results import RunResults
from ratinglab.report.table import Row, Table, TableCell, Tone, spelled
from ratinglab.report.terminal import SCREEN_WIDTH, wrapped
from ratinglab.report.wording import TOO_FEW_REPEATS, capitalized, listed
from ratinglab.study.statistics import Verdict

_NUMBERS = "claims.numbers"
_TONES = {"supported": Tone.GOOD, "contradicted": Tone.BAD}
_TEXTS = ("paper", "shown", "other_shown", "measure", "arm", "reference_arm", "users", "figure", "control_arm")
_INTERVAL = r" \[.*?\]"
_HOW = {"published": "scored as in the paper", "fair": "scored fairly"}


@dataclass(frozen=True)
class _Paper:
    ordinal: str
    authors: str
    data: str  # its own
    main_claim: str
    says: str
    explained: list[Span]


# By the first letter of their claims.
_PAPERS = {
    "W": _Paper(
        "first",
        "Boratto, Carta and Saia (2016)",
        "Yahoo! Webscope R4",
        "W4",
        "dropping each user's below-average ratings (WCC) predicts ratings better",
        [
            "The first paper, by Boratto, Carta and Saia, proposes ",
            Term("WCC"),
            ", the weighted cut-off criterion: train only on the ratings at or above each user's own mean. It "
            "measures ",
            Term("RMSE"),
            ", the typical error of a predicted rating, as a model is given more ",
            Term("features"),
            ", the numbers that describe each user and item. Its claims start with W.",
        ],
    ),
    "B": _Paper(
        "second",
        "Bobadilla, Serradilla and Bernal (2010)",
        "MovieLens 1M and Netflix",
        "B1",
        "reducing ratings to positive or not (P/N votes) makes lists more precise",
        [
            "The second paper, by Bobadilla, Serradilla and Bernal, proposes ",
            Term("P/N votes"),
            ": a rating is positive if it reaches the like threshold, ",
            Term("θ"),
            ", and otherwise not. From each user's K most similar users it makes a list of N items, and measures ",
            Term("precision"),
            ", the share of the list that the user liked, and ",
            Term("recall"),
            ", the share of their likes that it holds. Its claims start with B.",
        ],
    ),
}
# The main claims in plain words, and the two numbers behind each.
_BOTH_SIDES = "{0.value:.3f} against {0.reference_value:.3f}"
_PLAIN = {
    "W1": ("At most 60% of users use the whole scale", "{0.estimate:.1%} of users against 60%"),
    "W2": ("With all ratings, the largest model predicts worse than the smallest", f"error {_BOTH_SIDES}"),
    "W3": (
        "With below-average ratings dropped, the largest model is no worse than the smallest",
        f"error {_BOTH_SIDES}",
    ),
    "W4": ("Dropping them predicts better at almost every size of model", "ahead at {count}"),
    "B1": ("Keeping only whether a vote is positive makes lists more precise", f"precision {_BOTH_SIDES}"),
    "B2": ("It also makes lists find more of what a user likes", f"recall {_BOTH_SIDES}"),
}


def as_told(claims: Any, too_few_repeats: Collection[tuple[str, str]] = ()) -> list[Any]:
    """The rows of claims.csv, with each verdict as it is `told`.

    On a dataset and split with too few repeats, an open verdict says so, and loses its interval.
    """
    tests = claims.astype(dict.fromkeys(_TEXTS, object)).fillna(dict.fromkeys(_TEXTS, ""))
    is_short = pd.Series([where in too_few_repeats for where in zip(tests["dataset"], tests["split"], strict=True)])
    is_short = is_short.to_numpy(bool) & (tests["claim"] != "W1")  # which counts users, before any split
    for side, undecided in (("", "inconclusive"), ("other_", "inconclusive"), ("control_", Verdict.UNDECIDED)):
        verdicts, shown = tests[f"{side}verdict"].astype(object), tests[f"{side}shown"].astype(str)
        is_open = is_short & (verdicts == undecided)
        tests[f"{side}told"] = verdicts.mask(is_open, TOO_FEW_REPEATS)
        tests[f"{side}shown"] = shown.mask(is_open, shown.str.replace(_INTERVAL, "", regex=True))
    return list(tests.itertuples())


def verdict_of(test: Any) -> tuple[str, str]:
    """The verdict, and the other reading's if that differs."""
    return test.told, "" if test.other_told == test.told else f"{test.other_told} with {test.other_reading}"


def _tests(run: RunResults) -> list[Any]:
    datasets = {data.name: data for data in run.datasets}
    tested = set(zip(run.claims["dataset"], run.claims["split"], strict=True))
    return as_told(run.claims, [(name, split) for name, split in tested if datasets[name].has_too_few_repeats(split)])


def _grouped(tests: list[Any], key: Callable[[Any], object]) -> list[list[Any]]:
    groups = defaultdict(list)
    for test in tests:
        groups[key(test)].append(test)
    return list(groups.values())


def _by_claim(tests: list[Any]) -> list[list[Any]]:
    """Each claim on each dataset and split, with a test for each protocol."""
    return _grouped(tests, lambda test: (test.dataset, test.split, test.claim))


def _paper(test: Any) -> _Paper:
    return _PAPERS[test.claim[0]]


def _papers(tests: list[Any]) -> list[_Paper]:
    return [_PAPERS[letter] for letter in dict.fromkeys(test.claim[0] for test in tests)]


def _split_if_several(test: Any, tests: list[Any]) -> str:
    splits = {one.split for one in tests if (one.claim, one.dataset) == (test.claim, test.dataset)}
    return f", {test.split} split" if len(splits) > 1 else ""


def _where(test: Any, tests: list[Any], titles: dict[str, str]) -> str:
    """Empty if all tests share it."""
    split = _split_if_several(test, tests)
    return titles[test.dataset] + split if split or len({one.dataset for one in tests}) > 1 else ""


def _tested_on(tests: list[Any], titles: dict[str, str]) -> str:
    names = []
    for own in _grouped(tests, lambda test: test.dataset):
        papers = _papers([test for test in own if test.papers_own_dataset])
        whose = f"the {papers[0].ordinal} paper's own data" if papers else "not the papers' own data"
        names.append(f"{titles[own[0].dataset]}, which is {whose}")
    return "; and on ".join(names)


def _two_numbers(test: Any) -> str:
    return "" if pd.isna(test.estimate) else _PLAIN[test.claim][1].format(test, count=test.shown.partition(" (")[0])


def claims_summary(run: RunResults) -> list[str]:
    return summary_of(_tests(run), run.titles)


def summary_of(tests: list[Any], titles: dict[str, str]) -> list[str]:
    """The paragraphs of the last screen: a table of the main claims for each dataset, and how to read it."""
    paragraphs, main = [], [test for test in tests if test.claim in _PLAIN]
    for own in _grouped(main, lambda test: test.dataset):
        readings = list(dict.fromkeys(other for _, other in map(verdict_of, own) if other))
        notes = [f"[{number}] Another reading of the paper: {other}." for number, other in enumerate(readings, 1)]
        notes += _errors_of_the_largest(own)
        notes += filter(None, (_on_counting(test) for test in own if test.claim == "B1"))
        paragraphs += [wrapped([f"The papers' claims, tested on {_tested_on(own, titles)}."])]
        paragraphs += [*_summary_tables(own, readings), wrapped(notes)]
    protocols = {
        "published": "The published protocol scores as the paper did, with any fault of its library.",
        "fair": "The fair protocol scores both sides on the same ratings and users.",
    }
    notes = [words for protocol, words in protocols.items() if any(test.protocol == protocol for test in main)]
    notes += ["For more verdicts, raise `repeats` to 5."] * any(test.told == TOO_FEW_REPEATS for test in main)
    return list(filter(None, [*paragraphs, wrapped(notes)]))


def _errors_of_the_largest(tests: list[Any]) -> Iterator[str]:
    """W4 only counts sizes. W2 and W3 hold the errors of its two sides at the largest."""
    for own in _grouped([test for test in tests if pd.notna(test.value)], lambda test: test.split):
        errors = {(test.claim, test.protocol): test.value for test in own}
        sides = [
            f"{errors['W3', protocol]:.3f} against {errors['W2', protocol]:.3f} ({protocol})"
            for protocol in _HOW
            if {("W2", protocol), ("W3", protocol)} <= errors.keys()
        ]
        if sides:
            where = _split_if_several(own[0], tests)
            yield f"With the largest model{where}, dropping below-average ratings gives an error of {listed(sides)}."


def _summary_tables(tests: list[Any], readings: list[str]) -> Iterator[str]:
    """One for each paper, with columns in common. A claim wraps beside the rows of its protocols."""

    def columns(test: Any) -> tuple[str, ...]:
        verdict, other = verdict_of(test)
        return test.protocol, f"{verdict} [{readings.index(other) + 1}]" if other else verdict, _two_numbers(test)

    header = ("Protocol", "Verdict", "Numbers")
    widths = [max(map(len, column)) for column in zip(header, *map(columns, tests), strict=True)]
    room = SCREEN_WIDTH - sum(width + 2 for width in widths)

    def lines(claim: str, rows: list[tuple[str, ...]]) -> Iterator[str]:
        for words, row in zip_longest(textwrap.wrap(claim, room, subsequent_indent="  ", break_on_hyphens=False), rows):
            texts = zip((words or "", *(row or ())), (room, *widths), strict=False)
            yield "  ".join(text.ljust(width) for text, width in texts).rstrip()

    for own in _grouped(tests, lambda test: (test.claim[0], test.split)):
        heading = f"{_paper(own[0]).ordinal.title()} paper, {own[0].split} split"
        table = [*lines(heading, [header]), "-" * SCREEN_WIDTH]
        for of_claim in _by_claim(own):
            rows = list(map(columns, of_claim))
            is_alike = len(rows) == 2 and rows[0][1:] == rows[1][1:]
            table += lines(_PLAIN[of_claim[0].claim][0], [("both", *rows[0][1:])] if is_alike else rows)
        yield "\n".join(table)


def claims_table(run: RunResults) -> Table:
    tests, titles, rows = _tests(run), run.titles, []
    if not tests:
        return Table("The run tested none of the papers' claims.", [])
    for own in _by_claim(tests):
        claim, where = own[0], _where(own[0], tests, titles)
        row: Row = {
            "Claim": f"{claim.claim}. {claim.statement}",
            "Dataset": TableCell(where, where or titles[claim.dataset]),
        }
        for test in own:
            verdict, other = verdict_of(test)
            text = _with_number(f"{verdict} ({other})" if other else verdict, test.shown)
            more = {"verdict": test.verdict, "low": test.low, "high": test.high}
            tone = _TONES.get(test.verdict, Tone.PLAIN)
            row[f"{test.protocol.title()} protocol"] = TableCell(text, test.estimate, more, tone=tone)
        rows.append(row | {"The paper's number": claim.paper})
    note = (
        "A claim is supported if its 95% interval, in brackets, lies on its side, and contradicted if it lies on the "
        "other. The published protocol scores as the paper did. The fair one scores both sides on the same ratings "
        "and users."
    )
    thinned = _thinned_notes(run)
    for dataset, words in thinned.items():
        where = f" on {titles[dataset]}" if len(thinned) > 1 else ""
        note += f" Beside W4{where}: {words[0].lower()}{words[1:]}" if words else ""
    protocols = [
        grids_protocol(data, name)
        for data in run.datasets
        for name, study in data.studies.items()
        if study.get("claims")
    ]
    return Table(
        f"The papers' claims, tested on {_tested_on(tests, titles)}.", rows, note, protocol=" ".join(protocols)
    )


def _with_number(words: str, shown: str) -> str:
    return f"{words}: {shown}" if shown else words


def _thinned_notes(run: RunResults) -> dict[str, str]:
    """By dataset, for those on which the claim was tested."""
    tested = set(run.claims.loc[run.claims["claim"] == "W4", "dataset"])
    return {data.name: on_thinned_data(data.verdicts) for data in run.datasets if data.name in tested}


def on_thinned_data(verdicts: Any) -> str:
    """From a dataset's rows of verdicts.csv. It is empty without the audit's grid `thinned`."""
    wcc = verdicts[(verdicts["transform"] == "wcc") & (verdicts["protocol"] == "fair") & verdicts["features"].notna()]
    fixed, tuned = (wcc[wcc["grid"] == grid] for grid in ("thinned", "thinned-tuned"))
    sentences = []
    for dataset, rows in fixed.groupby("dataset", sort=False):
        which = f" ({dataset})" if fixed["dataset"].nunique() > 1 else ""
        words = f"On data thinned to fewer ratings a user{which}, and scored fairly, WCC is {_by_size(rows)}"
        own = tuned[tuned["dataset"] == dataset]
        sentences.append(f"{words}." if own.empty else f"{words}; with λ tuned, it is {_by_size(own)}.")
    return " ".join(sentences)


def _by_size(rows: Any) -> str:
    sizes = {
        str(verdict): [f"{size:.0f}" for size in rows.loc[rows["verdict"] == verdict, "features"].unique()]
        for verdict in Verdict
    }
    return listed([f"{verdict} at {listed(some)} features" for verdict, some in sizes.items() if some])


def claims_question(run: RunResults) -> str:
    if not (papers := _papers(_tests(run))):
        return ""
    return "Do the two papers' claims hold?" if len(papers) > 1 else "Do the paper's claims hold?"


def papers_named(run: RunResults) -> list[Block]:
    if not (papers := _papers(_tests(run))):
        return []
    named = ", and ".join(f"{paper.authors}, who used {paper.data}" for paper in papers)
    link = Link("claims", "two papers" if len(papers) > 1 else "a paper")
    titles = [run.titles[name] for name in run.claims["dataset"].unique()]
    return [Paragraph([f"On {listed(titles)}, this report tests the claims of ", link, f": {named}."])]


def claims_section(run: RunResults, figures: set[str]) -> Section:
    """`figures` are the ids of those on the page."""
    if not (tests := _tests(run)):
        return Section("claims", "")
    blocks: list[Block] = []
    for own in _grouped(tests, lambda test: test.claim[0]):
        paragraphs = main_claim_in_words(own, run.titles, _thinned_notes(run))
        blocks += [Paragraph(_paper(own[0]).explained), *(Paragraph(text, "finding") for text in paragraphs)]
    links, rows = [], list[Row]()
    for own in _by_claim(tests):
        evidence = dict.fromkeys(figure_id(test.dataset, test.figure) for test in own)
        links.append([*(Link(one) for one in evidence if one in figures), Link(_NUMBERS, "Numbers", len(rows))])
        rows += [_numbers_row(test, _where(test, tests, run.titles)) for test in own]
    delta = f" is the least change that matters: {100 * run.config['delta']:g}% of the reference's score."
    terms = Paragraph(["An ", Term("arm"), " is one side of a comparison. ", Term("δ"), delta])
    numbers = Table(f"The numbers behind each claim, on {_tested_on(tests, run.titles)}.", rows)
    blocks = [
        TableBlock("claims.verdicts", claims_table(run), as_cards=True, links=links),
        *blocks,
        Collapsed(
            "The numbers behind each claim", [terms, TableBlock(_NUMBERS, numbers, as_cards=True, is_wordy=True)]
        ),
    ]
    return Section("claims", "Which of the papers' claims hold", blocks)


def main_claim_in_words(tests: list[Any], titles: dict[str, str], thinned: dict[str, str]) -> list[str]:
    """A paragraph for each paper, dataset and split. `thinned` has what the audit found, by dataset."""
    paragraphs = []
    for own in _by_claim([test for test in tests if test.claim == _paper(test).main_claim]):
        first, paper = own[0], _paper(own[0])
        whose = "its own data" if first.papers_own_dataset else "which is not its data"
        where = f"{titles[first.dataset]}, {whose}{_split_if_several(first, tests)}"
        sentences = [
            f"The {paper.ordinal} paper says that {paper.says}.",
            f"It was tested on {where}.",
            *map(_outcome, own),
        ]
        if first.claim == "W4":
            sentences += [_on_pairing(own), thinned.get(first.dataset, "")]
        else:
            sentences += map(_on_counting, own)
        paragraphs.append(" ".join(filter(None, sentences)))
    return paragraphs


def _outcome(test: Any) -> str:
    (verdict, other), numbers = verdict_of(test), _two_numbers(test)
    return f"{capitalized(_HOW[test.protocol])}: {verdict}{numbers and f' ({numbers})'}{other and f', but {other}'}."


def _on_pairing(tests: list[Any]) -> str:
    """Each protocol is judged on its own pairing, so the two tests differ in two things at once."""
    if len(tests) < 2:
        return ""
    one, other = tests
    if pd.isna([one.estimate, other.estimate]).any() or one.estimate == other.estimate:
        return ""
    cause = "the paper's library, Mahout, pairs ratings with the wrong items, and the fair test corrects that"
    if one.estimate == other.other_estimate and one.other_estimate == other.estimate:
        return f"That difference comes wholly from the pairing, not from the scoring: {cause}."
    return f"The two differ in more than the scoring: {cause}."


def _on_counting(test: Any) -> str:
    """The paper changes two things at once: the votes, and counting them instead of averaging."""
    if test.protocol != "fair" or test.verdict != "supported" or pd.isna(test.control_high):
        return ""
    compared = {
        Verdict.SAME: "scores the same as",
        Verdict.UNDECIDED: "cannot be told from",
        Verdict.BETTER: "scores below",
        Verdict.WORSE: "scores above",
    }[test.control_verdict]
    control = f"counting likes on the numerical ratings (precision {test.control_value:.3f})"
    text = f"In the fair test, {control} {compared} the votes"
    if test.control_high < test.low / 2:  # even at its most, the votes' own part is under half of the least gain
        votes_help = test.control_verdict == Verdict.BETTER
        text += ", but gives most of their gain" if votes_help else ", so credit the counting, not the votes"
    return f"{text}."


def _numbers_row(test: Any, where: str) -> Row:
    def side(name: str, value: float) -> TableCell:
        return TableCell(f"{name}: {spelled(value, '.4f')}" if name else "", value, {"name": name})

    def result(prefix: str, words: str, estimate: float) -> TableCell:
        more = {key: getattr(test, prefix + key) for key in ("low", "high", "verdict")}
        told = _with_number(getattr(test, f"{prefix}told"), getattr(test, f"{prefix}shown"))
        return TableCell(words + told, estimate, more)

    row: Row = {
        "Test": f"{test.claim}, {test.protocol}",
        "Dataset": where,
        "What is measured": "; ".join(filter(None, [test.measure, str(test.users)])),
        "This": side(test.arm, test.value),
        "Against": side(test.reference_arm, test.reference_value),
        "Result": result("", "", test.estimate),
    }
    if (test.other_shown, test.other_told) != (test.shown, test.told):
        row["Read another way"] = result("other_", f"With {test.other_reading}, ", test.other_estimate)
    if test.control_arm:
        row["Against the control"] = result(
            "control_", f"{capitalized(test.control_arm)}; ", test.value - test.control_value
        )
    return row
