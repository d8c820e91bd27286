"""report.html, for a run and for a call alike: its sections in order, as one file that needs no network."""

import base64
import hashlib
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ratinglab.data.log import ONE_KIND, REVERSAL
from ratinglab.report.answer.advice import Answered, advice_sections, first_screen
from ratinglab.report.answer.evidence import evidence_blocks
from ratinglab.report.answer.words import answer_for
from ratinglab.report.blocks import (
    Block,
    Bullets,
    Collapsed,
    Download,
    Facts,
    Figure,
    Listing,
    Paragraph,
    Picture,
    Section,
    Span,
    TableBlock,
    Term,
    captioned,
    walk,
)
from ratinglab.report.references import bibtex, methods_paragraph
from ratinglab.report.registry import DATA_FIGURES, REFERENCES, TableKind, methods_name
from ratinglab.report.table import Row, Table, file_as_shown, number
from ratinglab.report.terminal import is_log, summary_lines
from ratinglab.report.wording import counted

MOST_NAMED = 3  # datasets

_OFFLINE = "These are offline results, on items that users chose for themselves. Confirm a change with an online test."
_PAPERS = (
    "Boratto, Carta and Saia (2016), Improving the Accuracy of Latent-space-based Recommender Systems by Introducing a "
    "Cut-off Criterion, CEUR Workshop Proceedings 1705. It proposes the rule wcc.",
    "Bobadilla, Serradilla and Bernal (2010), A new collaborative filtering metric that improves the behavior of "
    "recommender systems, Knowledge-Based Systems 23, 520–528. It proposes the rule binarize.",
)
_TEMPLATES = Path(__file__).parent / "templates"
_DOTS_AN_INCH, _NARROW_INCHES = 200, 5
_INTERVAL = re.compile(r"(.*?)(\[[+−\d.%]+, [+−\d.%]+\],?)(.*)")
_CODE = re.compile(r"`((?:--[a-z]|[a-z_]+=)[^`]*)`")  # an option or a keyword, as messages quote it
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)")
_MEDIA_TYPES = {"png": "image/png", "pdf": "application/pdf", "csv": "text/csv", "json": "application/json"}


@dataclass(frozen=True)
class DatasetPart:
    """What the page shows of one dataset."""

    name: str
    title: str
    summary: dict[str, Any]
    pictures: dict[str, Picture]  # by the figure's name
    answers: list[Answered]
    scored_users: int | None = None  # the size of a sample
    entry: dict[str, Any] = field(default_factory=dict)  # in the catalogue
    limits: Sequence[str] = ()  # beyond those of its answers
    experiments: Sequence[Block] = ()  # its studies that give no answer

    @property
    def figures(self) -> list[Figure]:
        """The sums of a log's events are no scale, so it has none."""
        names = [] if is_log(self.summary) else [name for name in DATA_FIGURES if name in self.pictures]
        return [captioned(self.name, name, self.pictures[name], _figure_note(name, self.summary)) for name in names]


@dataclass(frozen=True)
class Report:
    subject: str  # the data, as a sentence names it
    datasets: list[DatasetPart]
    version: str
    models: list[str]  # to cite
    is_quick: bool
    setting_like: Sequence[Span]  # how this reader changes the like threshold
    question: str = ""  # where it is not what should count as a like
    opening: Sequence[Block] = ()
    findings: Sequence[Section] = ()  # they stand before the answers
    limits: Sequence[str] = ()
    repeating: Sequence[Block] = ()


def render(report: Report, reword: Callable[[str], str] = str) -> str:
    """`reword` is given the prose, and may spell its flags as keywords."""
    datasets = report.datasets
    answers = [answered for data in datasets for answered in data.answers]
    lead = first_screen(answers[0]) if len(answers) == 1 and not report.question else None
    evidence = _grouped([Section(one.id("evidence"), one.title, evidence_blocks(one)) for one in answers])
    opening = report.opening
    if not lead and not opening:
        opening = [_introduction(report)]
    elif evidence:
        evidence = [_introduction(report), *evidence]
    experiments = [Section(f"experiments_{data.name}", data.title, data.experiments) for data in datasets]
    data_parts = [Section(f"data_{data.name}", data.title, _data(data, report.setting_like)) for data in datasets]
    sections = [
        *report.findings,
        *(advice_sections(answers[0]) if lead else [Section("answer", "The answer", _answers(answers))]),
        Section("evidence", "How the rules compare", evidence),
        Section("experiments", "The experiments", _grouped(experiments)),
        Section("data", "The data", _grouped(data_parts)),
        Section("limits", "Limits", [Bullets(_limits(report))]),
        Section("repeating", "Repeating this run", report.repeating),
        Section("paper", "For a paper", [_for_paper(answered, report.version) for answered in answers]),
        _citations(report),
    ]
    warning = [Paragraph("A quick run: confirm it with a full one.", "warning")] if report.is_quick else []
    of_logs = all(is_log(data.summary) for data in datasets)
    return _html(
        [section for section in sections if section.blocks],
        reword,
        question=report.question or ("What should each event be worth?" if of_logs else "What should count as a like?"),
        subject=report.subject,
        header=[*warning, *filter(None, [lead]), *opening],
        leads=lead is not None,
    )


def _grouped(parts: list[Section]) -> Sequence[Block]:
    """One part needs no heading, and many are folded away."""
    if len(parts) == 1:
        return parts[0].blocks
    shown = [part for part in parts if part.blocks]
    return shown if len(shown) <= MOST_NAMED else [Collapsed(part.heading, part.blocks) for part in shown]


def _introduction(report: Report) -> Paragraph:
    summaries = [data.summary for data in report.datasets]
    given = "counts, such as plays" if all(summary["scale"]["counts"] for summary in summaries) else "ratings"
    start, says = f"A recommender learns from likes, but this data holds {given}", "how much of a like each one is"
    if all(map(is_log, summaries)):
        start, says = "A recommender learns from what users did", "how much each event counts"
    end = f" learns from the result. This report tests them on {report.subject}."
    return Paragraph([f"{start}. A ", Term("rule"), f" (or transform) says {says}, and a ", Term("model"), end])


def _answers(answers: list[Answered]) -> Sequence[Block]:
    def blocks(answered: Answered) -> list[Block]:
        return [first_screen(answered), *advice_sections(answered)]

    if len(answers) > MOST_NAMED:  # each can be read without unfolding it
        return [Collapsed(f"{one.title}. {answer_for(one.comparison).headline}", blocks(one)) for one in answers]
    return _grouped([Section(one.id("answer"), one.title, blocks(one)) for one in answers])


def _data(data: DatasetPart, setting_like: Sequence[Span]) -> list[Block]:
    summary, has_scale = data.summary, not is_log(data.summary)
    blocks: list[Block] = [Facts(list(summary_lines(summary, has_scale)))]
    blocks += [Paragraph(warning, "warning") for reading in summary["readings"] for warning in reading["warnings"]]
    if REVERSAL in summary.get("events", ()):
        blocks.append(Paragraph(["A ", Term("reversal"), " is an event with a negative amount, such as a return."]))
    if later := max((one.comparison.events_after_until for one in data.answers), default=0):
        blocks.append(Paragraph(f"`--until` left {counted(later, 'later event')} out of the study."))
    if has_scale and summary["scale"]["like"] is not None:
        blocks.append(Paragraph([_like_threshold(summary["scale"]), " ", *setting_like]))
    return [*blocks, *_first_rows(data.name, summary), Collapsed("The data in figures", data.figures)]


def _like_threshold(scale: dict[str, Any]) -> str:
    if scale["counts"]:
        return f"The like threshold is {scale['like']:g}, as you gave it."
    return (
        f"The like threshold is {scale['like']:g}. Rules with a fixed threshold cut there, and unless you ask "
        "otherwise a test item is relevant from there up. Unless it is set, it is a default: three quarters of the "
        "way up the scale."
    )


def _first_rows(name: str, summary: dict[str, Any]) -> list[Block]:
    rows: list[Row] = [
        {"User": row["user"], "Item": row["item"], **_what(row, summary), "Time": row["time"] or ""}
        for reading in summary["readings"][:1]
        for row in reading.get("sample", [])
    ]
    return [TableBlock(f"{name}_first-rows", Table("The first rows, as they were read.", rows))] if rows else []


def _what(row: dict[str, Any], summary: dict[str, Any]) -> Row:
    if "event" not in row:
        return {"Count" if summary["scale"]["counts"] else "Rating": number(row["value"], ".10g")}
    return {"Event": "" if row["event"] == ONE_KIND else row["event"], "Amount": number(row.get("amount"), ".10g")}


def _figure_note(name: str, summary: dict[str, Any]) -> str:
    users, counts = summary["users"], summary["scale"]["counts"]
    if name == "item_statistics":
        return f"All {summary['items']:,} items, before any split."
    if name == "vote_distribution":
        rows = "user and item pairs" if counts else "ratings"
        return f"All {summary['ratings']:,} {rows}, before any split; mean {summary['mean']:.2f}."
    note = f"All {users:,} users, before any split"
    if not counts:
        note += f"; {summary['whole_scale_users'] / users:.0%} use the whole scale"
    if (from_one := summary.get("whole_scale_users_from_one")) is not None:
        note += f", or {from_one / users:.0%} if 1 star counts as its bottom"
    return f"{note}."


def _limits(report: Report) -> list[str]:
    lines = [_OFFLINE, *report.limits]
    for data in report.datasets:
        own = dict.fromkeys([*_limits_of_answers(data), *data.limits])
        lines += own if len(report.datasets) == 1 else [f"{data.title}: {line}" for line in own]
    return lines


def _limits_of_answers(data: DatasetPart) -> Iterator[str]:
    sample, users = data.scored_users, data.summary["users"]
    if sample and sample < users:
        yield f"A seeded sample of {sample:,} of the {users:,} users was scored, the same for every rule."
    for comparison in (answered.comparison for answered in data.answers):
        if described := [arm.described for arm in comparison.decision.arms]:
            where = "In the test" if comparison.is_one_test else "In a window" if comparison.windows else ""
            yield from who_was_scored(comparison.split, described, users, where)


def who_was_scored(split: str, arms: list[dict[str, float]], users: int, where: str = "") -> Iterator[str]:
    """`arms` holds each arm's metrics, as means over the folds."""
    where, first = where or f"In a fold of the {split} split", arms[0]
    if round(first.get("ranked_users", users)) < users:
        yield (
            f"{where}, lists were scored for about {first['ranked_users']:,.0f} of the {counted(users, 'user')}. A "
            "user needs a relevant test item to be scored."
        )
    if round(new := first.get("new_users", 0)):
        yield f"{where}, about {counted(new, 'user')} had no history, and got no list."
    if round(most := max(arm.get("fallback_users", 0) for arm in arms)):
        yield f"{where}, a model could not rank for up to {counted(most, 'user')}, who got the same list as everyone."
    if (most := max(arm.get("fallback_rows", 0) / (arm.get("test_rows") or 1) for arm in arms)) >= 0.0005:
        yield f"{where}, a model could not predict up to {most:.1%} of the test ratings; a baseline filled them in."


def _for_paper(answered: Answered, version: str) -> Collapsed:
    methods = methods_paragraph(answered.title, answered.comparison, answered.facts, version)
    saved = Download(methods_name(answered.comparison.dataset, answered.study), methods, "Text")
    tables = [*answered.blocks(TableKind.MODELS), *answered.blocks(TableKind.SIGNALS)]
    blocks = [*tables, Paragraph(["A methods paragraph: ", saved])]
    return Collapsed(f"{answered.title}: the table and the methods", [*blocks, Listing("Methods", methods)])


def _citations(report: Report) -> Section:
    terms = [
        f"{data.title}. {data.entry.get('credit', '')} {data.entry.get('terms', '')}"
        for data in report.datasets
        if data.entry.get("credit") or data.entry.get("terms")
    ]
    cited = (key for data in report.datasets for key in data.entry.get("cite", []))
    references = bibtex(report.version, cited, report.models)
    blocks: list[Block] = [
        Bullets([f"ratinglab {report.version}, which made this report.", *_PAPERS, *dict.fromkeys(terms)]),
        Paragraph(["BibTeX for these and the built-in models: ", Download(REFERENCES, references)]),
        Collapsed("Show the BibTeX", [Listing("BibTeX", references)]),
    ]
    return Section("citing", "Citations and terms" if terms else "Citations", blocks)


def _html(sections: list[Section], reword: Callable[[str], str], **top: object) -> str:
    script, style = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "reword": reword, "data_url": _data_url}
    environment.filters |= {
        "around_interval": _around_interval,
        "around_code": _CODE.split,
        "around_dates": _DATE.split,
    }
    return environment.get_template("page.html").render(
        top,
        sections=sections,
        numbers=_numbers(sections),
        table_file=file_as_shown,
        size_of=_size_of,
        narrow=_NARROW_INCHES * _DOTS_AN_INCH,
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _numbers(sections: list[Section]) -> dict[str, str]:
    numbers: dict[str, str] = {}
    for kind, word in ((Figure, "Figure"), (TableBlock, "Table")):
        ids = [block.id for block in walk(sections) if isinstance(block, Figure | TableBlock) and type(block) is kind]
        numbers |= {one: f"{word} {place}" for place, one in enumerate(ids, 1)}
    return numbers


def _data_url(content: str | bytes, file_name: str) -> str:
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    # A browser adds .txt to the name of any file that is said to be plain text.
    return f"data:{_MEDIA_TYPES.get(file_name.rpartition('.')[2], 'application/octet-stream')};base64,{encoded}"


def _around_interval(text: str) -> tuple[str, ...]:
    found = _INTERVAL.fullmatch(text)
    return found.groups() if found else (text, "", "")


def _size_of(png: bytes) -> tuple[int, int]:
    """The page keeps room for a picture, so that a link lands where it should."""
    return struct.unpack(">II", png[16:24])
