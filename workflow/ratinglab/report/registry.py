"""The figures and tables that a run can make, and what their files are called. Importing this loads no library.

To add a figure, write a function in `figures/` and give it an entry here. A caption says what is drawn, and never what
was found, since that depends on the data.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

Grids = dict[str, set[str]]  # the transforms in each of a study's grids

FORMATS = ("csv", "md", "tex")
REFERENCES = "references.bib"
COMPARISON_INPUTS = ("comparisons.json",)

WCC, LEARNED = "wcc", "learned"  # the rules that have a figure of their own across datasets
SCORES, PROTOCOLS, RIVALS = "scores", "protocols", "rivals"
EFFECTS, PARTS, PAPERS, SIMPLE_LISTS, SPLITS = "effects", "parts", "papers-rules", "simple-lists", "splits"

THE_DATA, FIRST_PAPER, SECOND_PAPER = "The data", "First paper", "Second paper"
THE_ANSWER = "What should count as a like"


@dataclass(frozen=True)
class FigureKind:
    """Its functions are named as `module:function` within `figures/`, since Matplotlib is slow to import."""

    category: str
    heading: str
    caption: str
    alt: str  # for a reader who cannot see it
    inputs: tuple[str, ...] = ("verdicts.csv",)  # in the dataset's folder
    from_summary: str = ""  # draws it from the data's summary
    from_rows: str = ""  # from a study's rows of the table in `inputs`
    from_answer: str = ""  # from a `JudgedStudy`. Where a study gives an answer, this one is used
    can_draw: Callable[[Grids], bool] = lambda grids: any(grids.values())
    detail: bool = False  # it stands behind another figure, for a reader who wants more
    sweeps: bool = False  # it needs a rule at several thresholds
    has_curves: bool = False  # its study gets a table of every point


def _compares_rules(grids: Grids) -> bool:
    return any(len(arms) > 1 for arms in grids.values())


def _compares_wcc(grids: Grids) -> bool:
    return any({"none", WCC} <= arms for arms in grids.values())


_GAP_BARS = (
    "Points are means over the repeats, and a bar is the 95% interval of WCC's gap to “all ratings”; the intervals "
    "hold together, and a hollow marker has no clear gap."
)
_LENGTHS = "Numbers mark the list length N, and curves are means over the repeats, with no intervals"

FIGURES = {
    "rating_ranges": FigureKind(
        THE_DATA,
        "Who uses which part of the scale",
        "Users are grouped by the lowest and the highest value that they gave, as in Figure 1 of Boratto and others "
        "(2016). A user with few ratings is less likely to have met both ends of the scale.",
        "Bar chart of the share of users for each range from lowest to highest rating, the commonest range first.",
        ("summary.json",),
        from_summary="data:rating_ranges",
    ),
    "vote_distribution": FigureKind(
        THE_DATA,
        "How often each value is given",
        "The share of each value among all rows, as in Figure 1 of Bobadilla and others (2010).",
        "Bar chart of the share of rows that have each value, from the lowest value to the highest.",
        ("summary.json",),
        from_summary="data:vote_distribution",
    ),
    "item_statistics": FigureKind(
        THE_DATA,
        "The items' values",
        "Each item's mean, and how much its users disagree (the standard deviation), as in Figure 2 of Bobadilla and "
        "others (2010). An item with one row has a deviation of 0.",
        "Two histograms, which count the items at each mean and at each standard deviation.",
        ("summary.json",),
        from_summary="data:item_statistics",
    ),
    "rmse_by_features": FigureKind(
        FIRST_PAPER,
        "The first paper's Figure 3, rerun",
        "The error of predicted ratings (RMSE; lower is better) of matrix factorization that is trained on all "
        "ratings, or only on those at or above each user's mean (WCC), as in Figure 3 of Boratto and others (2016). "
        "Mahout, the library that the paper most likely used, pairs ratings with the wrong items, so the correct "
        f"pairing stands beside it. {_GAP_BARS}",
        "Line charts of the error of predicted ratings against the number of features, with and without WCC.",
        from_rows="papers:rmse_by_features",
    ),
    "rmse_by_features_detail": FigureKind(
        FIRST_PAPER,
        "The first paper's experiment, four ways",
        "The error of predicted ratings (RMSE; lower is better), with Mahout's faulty pairing of ratings and items and "
        "with the correct one. The paper scores only the test ratings that a model can predict; the fair protocol "
        f"scores them all, clips predictions to the scale, and fills gaps with a simple baseline. {_GAP_BARS}",
        "Line charts of the error of predicted ratings against the number of features, with and without WCC, for "
        "each protocol and pairing.",
        from_rows="papers:rmse_by_features_detail",
        detail=True,
    ),
    "ratings_kept": FigureKind(
        FIRST_PAPER,
        "How much WCC drops",
        "The share of the training ratings that a model is trained on, as a mean over the repeats. The cost of "
        "training grows with it. Measured times are in timings.tsv.",
        "Bar chart of the share of training ratings that each rule keeps.",
        ("metrics.csv",),
        from_rows="papers:ratings_kept",
        detail=True,
    ),
    "wcc_audit": FigureKind(
        FIRST_PAPER,
        "What decides whether WCC wins",
        "The change in error when a model is trained only on the ratings at or above each user's mean (WCC), so WCC "
        "wins to the left of 0. Later rows change what they name: tuning chooses λ, the penalty on large factors, on "
        "validation ratings, and thinned data has fewer ratings for each user and item, as the paper's had. Lines are "
        "95% intervals that hold together; the row of the ratings that both models predict has none.",
        "Dot chart of WCC's change in error under each condition, with its interval and verdict.",
        from_rows="papers:wcc_audit",
        can_draw=_compares_wcc,
        has_curves=True,
    ),
    "wcc_audit_detail": FigureKind(
        FIRST_PAPER,
        "The audit at each number of features",
        "The error of predicted ratings (RMSE; lower is better), with a panel for each condition of the audit. The "
        "controls drop as many ratings as WCC does but at random, or set the dropped ratings to 0, as the paper's "
        f"Equation 2 reads. {_GAP_BARS}",
        "Line charts of the error of predicted ratings against the number of features, one for each condition.",
        from_rows="papers:wcc_audit_detail",
        can_draw=_compares_wcc,
        detail=True,
        has_curves=True,
    ),
    "wcc_audit_leak": FigureKind(
        FIRST_PAPER,
        "Filtering before the split",
        "A mistake, made here on purpose: applied before the split, WCC removes the low ratings from the test too. "
        "Lower is better, but the grey bars come from that easier test; no intervals are shown. Predicting each user's "
        "mean, which learns nothing about items, shows how much the mistake alone does.",
        "Bar chart of the error with all ratings, with WCC, and with WCC applied before the split, for each model.",
        from_rows="papers:wcc_audit_leak",
        can_draw=_compares_wcc,
        detail=True,
        has_curves=True,
    ),
    "precision_recall": FigureKind(
        SECOND_PAPER,
        "The second paper's Figure 3, rerun",
        "As in Figure 3 of Bobadilla and others (2010), each user's held-out items are ranked by averaging the ratings "
        "of similar users, or by counting their positive votes (P/N votes); up and to the right is better. The paper "
        "cuts its numerical lists at a threshold without saying how, so they are drawn both cut and whole, each over "
        f"the users who got a list. {_LENGTHS}: the table of claims has those of their gaps.",
        "Line chart of precision against recall as lists grow longer, for P/N votes and for numerical ratings.",
        ("metrics.csv",),
        from_rows="papers:precision_recall",
        has_curves=True,
    ),
    "precision_recall_fair": FigureKind(
        SECOND_PAPER,
        "The second paper's experiment, scored fairly",
        "Every item that was drawn for the test is ranked, hits are divided by N, and every curve is over the same "
        "users; up and to the right is better. The paper changes both the votes and how they are combined, while "
        f"counting likes on the numerical ratings changes only the second. {_LENGTHS}: the table of claims has those "
        "of their gaps.",
        "Line chart of precision against recall under the fair protocol, for P/N votes counted, likes counted on "
        "numerical ratings, and numerical ratings averaged.",
        ("metrics.csv",),
        from_rows="papers:precision_recall_fair",
        has_curves=True,
    ),
    "precision_recall_detail": FigureKind(
        SECOND_PAPER,
        "Votes or counting",
        "Ratings and positive-or-not (P/N) votes, each averaged and counted, beside two baselines that know nothing of "
        "the user; higher is better. Bars are means over the list lengths and the repeats. They have no intervals, "
        "since the claims' intervals are of their differences.",
        "Bar charts of the mean precision and recall of each recommender, under each protocol.",
        ("metrics.csv",),
        from_rows="papers:precision_recall_detail",
        detail=True,
        has_curves=True,
    ),
    "precision_recall_neighbors": FigureKind(
        SECOND_PAPER,
        "The choice of neighbours",
        "Precision with more or fewer neighbours, as a mean over the list lengths, with no intervals; higher is "
        "better. In the paper a neighbour need share only one rated item with the user, which makes many look "
        "perfectly alike. Asking for more shows whether that matters.",
        "Dot charts of the mean precision of P/N votes and of numerical ratings for each choice of neighbours.",
        ("metrics.csv",),
        from_rows="papers:precision_recall_neighbors",
        detail=True,
        has_curves=True,
    ),
    "ranking_by_features": FigureKind(
        THE_ANSWER,
        "The same rules for top-N lists",
        "A factorization for likes is trained on what each rule counts as a like; higher is better. Nothing is tuned "
        "here, so use the comparison to choose a rule. Points are means over the repeats, and one is hollow where its "
        "95% interval shows no clear gap to the reference.",
        "Line charts of precision and recall against the number of features, with a line for each rule.",
        from_rows="papers:ranking_by_features",
    ),
    "worth": FigureKind(
        THE_ANSWER,
        "What each value is worth",
        "Each bar is the weight that the model is given for that value or kind of event. At 0 it is ignored, and "
        "below 0 it counts against the item.",
        "Bar chart of the weight of each value.",
        COMPARISON_INPUTS,
        from_answer="comparison:worth",
    ),
    "fading": FigureKind(
        THE_ANSWER,
        "How the past fades",
        "Each curve shows how much still counts of what a user did, as it gets older. It is the weight under the "
        "advice, as a share of a new one's.",
        "Curves of the weight that is left at each age.",
        COMPARISON_INPUTS,
        from_answer="comparison:fading",
    ),
    "parts": FigureKind(
        THE_ANSWER,
        "What each part adds",
        "The score against that without one signal or one part of the rule, on test rows, with 95% intervals. Beside "
        "signals, the rule's parts are measured on the model alone. Parts can stand in "
        "for each other, so these do not add up. A part that never earned its place is left out, and * marks one that "
        "an earlier test used and the recipe does not.",
        "Dot chart of what each part of the learned rule adds, with its interval.",
        COMPARISON_INPUTS,
        from_answer="comparison:parts",
    ),
    "windows": FigureKind(
        THE_ANSWER,
        "The score in each window",
        "Each window is a forecast from all that came before it, with no interval; the simple lists are dashed. Some "
        "periods are easier than others for every list. A lead that holds in each window is more likely to last.",
        "Line chart of the advice, the reference and the simple lists in each window, as in the next table.",
        COMPARISON_INPUTS,
        from_answer="comparison:windows",
    ),
    "intervals": FigureKind(
        THE_ANSWER,
        "What each rule changes",
        "Each rule's change from the reference on the test rows. Lines are 95% intervals that allow for trying many "
        "rules at once; with too little data there are none. A line that crosses 0 shows neither a gain nor a loss.",
        "Dot chart of each rule's change from the reference, with its interval and verdict.",
        from_rows="comparison:intervals_of_rows",
        from_answer="comparison:intervals",
        can_draw=_compares_rules,
    ),
    "threshold_sweep": FigureKind(
        THE_ANSWER,
        "The threshold for training",
        "The model is trained on the values at or above each threshold, and what counts as relevant in the test does "
        "not move. Bars are 95% intervals on the test rows.",
        "Chart of the change in score at each threshold.",
        from_rows="comparison:threshold_sweep_of_rows",
        from_answer="comparison:threshold_sweep",
        can_draw=_compares_rules,
        sweeps=True,
    ),
    "who_gains": FigureKind(
        THE_ANSWER,
        "Who gains and who loses",
        "Users are grouped by their history, as the model was given it, and brackets count them. Lines are 95% "
        "intervals on the test rows. Groups get no verdict: take a difference between them as a hint to look into.",
        "Dot chart of a rule's change for each group of users, with its interval.",
        ("breakdown.csv",),
        from_rows="comparison:who_gains_of_rows",
        from_answer="comparison:who_gains",
        can_draw=_compares_rules,
    ),
    "sweep": FigureKind(
        THE_ANSWER,
        "The score at each value of a setting",
        "The rule is run at each value, and all other settings are chosen anew on validation rows. Bars are 95% "
        "intervals that hold together. The scores are on the test rows, so the best point flatters its setting.",
        "Line chart of the change from the reference at each value of the setting, with a line for each model.",
        from_rows="comparison:sweep",
        can_draw=lambda grids: all("=" in name for name in grids),
    ),
}
DATA_FIGURES = {name: kind for name, kind in FIGURES.items() if kind.from_summary}
STUDY_FIGURES = {name: kind for name, kind in FIGURES.items() if kind.from_rows}  # those that a config may name
COMPARISON_FIGURES = {name: kind for name, kind in FIGURES.items() if kind.from_answer}

_VERDICT_MARKS = "Lines are 95% intervals: ▲ better, ▼ worse, ■ the same, ○ undecided."
_CHANGES_CAPTION = f"Each rule's change from the reference. {_VERDICT_MARKS} Each panel has a scale of its own."
_ACROSS_CAPTIONS = {
    "ranges": "Each bar is a dataset's users, divided by where their ratings begin and end, to the nearest quarter of "
    "a scale that runs from 0 at its bottom to 1 at its top. Counts lie on a logarithmic scale, from the least to the "
    "most.",
    LEARNED: "The mean weight that each model was given in the last fold, with no intervals; the dotted line is the "
    "like threshold. The average like weighs 1; at 0 a rating is ignored, and below it is a dislike. Quite different "
    "curves can score alike.",
    WCC: "WCC judges each rating by its user's own mean, so it might gain most where users differ most. "
    f"{_VERDICT_MARKS}",
}


class TableKind(StrEnum):
    # Of a study that gives an answer.
    SCORES = "scores"
    LISTS = "lists"
    RATINGS = "ratings"
    TUNING = "tuning"
    PAIRS = "pairs"
    MODELS = "models"
    SIGNALS = "signals"  # the user's own
    # Of any other.
    AUDIT = "audit"
    CONTRASTS = "contrasts"
    CURVES = "curves"  # every point, where the main table has only some


def has_curves(figures: list[str]) -> bool:
    return any(FIGURES[name].has_curves for name in figures)


def methods_name(dataset: str, study: str) -> str:
    return f"{dataset}.{study}.methods.tex"


def table_name(dataset: str, study: str, kind: TableKind) -> str:
    is_main = kind in (TableKind.SCORES, TableKind.AUDIT, TableKind.CONTRASTS)
    return f"{dataset}.{study}" if is_main else f"{dataset}.{study}.{kind}"


def across_name(study: str, part: str) -> str:
    return f"across.{study}.{part}"


def across_caption(part: str) -> str:
    return _ACROSS_CAPTIONS.get(part, _CHANGES_CAPTION)


def model_part(model: str, is_primary: bool) -> str:
    return f"with-{model}" if is_primary else f"rmse-with-{model}"


def second_test_part(dataset: str) -> str:
    return f"test-{dataset}"
