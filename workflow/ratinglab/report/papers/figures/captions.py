"""The heading, the caption and the alt text of each figure of the papers' studies.

They say what is drawn, never what was found: that depends on the data.
"""

_MARKERS = "A marker is hollow where its difference from the reference is undecided or too small to matter."
_FAIR_RMSE = "scores every test rating, clips predictions to the scale, and fills gaps with a simple baseline"

CAPTIONS: dict[str, tuple[str, str, str]] = {
    "rating_ranges": (
        "Who uses which part of the scale",
        "Users are grouped by the lowest and the highest value that they gave, as in Figure 1 of Boratto and others "
        "(2016). A user with few ratings is less likely to have met both ends of the scale.",
        "Bar chart of the share of users for each range from lowest to highest rating, the commonest range first.",
    ),
    "rmse_by_features": (
        "The first paper's Figure 3, rerun",
        "As in Figure 3 of Boratto and others (2016), matrix factorization is trained on all ratings, or only on those "
        "at or above each user's mean (WCC). RMSE is the typical error of a predicted rating, and features are the "
        f"numbers that describe each user and item. Curves are means over the repeats. {_MARKERS}",
        "Line chart of the error of predicted ratings against the number of features, with and without WCC.",
    ),
    "rmse_by_features_detail": (
        "The first paper's experiment, four ways",
        "Mahout, the library that the paper most likely used, pairs a user's ratings with the wrong items. Its "
        "pairing stands beside the correct one. The published protocol scores only the test ratings that a model "
        f"can predict; the fair one {_FAIR_RMSE}. {_MARKERS}",
        "Line charts of the error of predicted ratings against the number of features, with and without WCC, for "
        "each protocol and pairing.",
    ),
    "sweep": (
        "The score at each value of a setting",
        "The rule is run at each value, and all other settings are chosen anew on validation rows. The scores are on "
        "the test rows, so no advice rests on them.",
        "Line chart of the change from the reference at each value of the setting, with a line for each model.",
    ),
    "ratings_kept": (
        "How much WCC drops",
        "The share of the training ratings that a model is trained on. The cost of training grows with it. Measured "
        "times are in timings.tsv.",
        "Bar chart of the share of training ratings that each rule keeps.",
    ),
    "wcc_audit": (
        "What decides whether WCC wins",
        "Each row sets WCC's error against that with all ratings, so WCC wins to the left of 0. The first row is the "
        "first paper's model, with Mahout's fault in pairing ratings corrected, and the others change what they name. "
        "Lines are 95% intervals that hold together; the row of the ratings that both models predict has none. "
        "Tuning chooses λ, the penalty on large factors, for each rule on validation ratings. Thinned data has fewer "
        "ratings for each user and item, as the paper's had.",
        "Dot chart of WCC's change in error under each condition, with its interval and verdict.",
    ),
    "wcc_audit_detail": (
        "The audit at each number of features",
        "The errors behind the audit, with a panel for each condition. The controls drop as many ratings as WCC does "
        f"but at random, or set the dropped ratings to 0, as the paper's Equation 2 reads. {_MARKERS}",
        "Line charts of the error of predicted ratings against the number of features, one for each condition.",
    ),
    "wcc_audit_leak": (
        "Filtering before the split",
        "A mistake, made here on purpose. Applied before the split, WCC removes the low ratings from the test too, "
        "which makes the test easier. Predicting each user's mean, which learns nothing about items, shows how much "
        "that alone does.",
        "Bar chart of the error with all ratings, with WCC, and with WCC applied before the split, for each model.",
    ),
    "precision_recall": (
        "The second paper's Figure 3, rerun",
        "As in Figure 3 of Bobadilla and others (2010), each user's held-out items are ranked by the most similar "
        "users: by averaging their ratings, or by counting their positive votes (P/N votes). Precision is the share of "
        "a list that the user liked, and recall the share of their likes that it holds. Each point is a list length N. "
        "The paper cuts its numerical lists at a threshold without saying how, so they are drawn both cut and whole. "
        "Each curve is a mean over the users who got a list.",
        "Line chart of precision against recall as lists grow longer, for P/N votes and for numerical ratings.",
    ),
    "precision_recall_fair": (
        "The second paper's experiment, scored fairly",
        "Every item that was drawn for the test is ranked, not only those that the user is known to have rated. Hits "
        "are divided by N, and every curve is over the same users. The paper changes both the votes and how they are "
        "combined; counting likes on the numerical ratings changes only the second.",
        "Line chart of precision against recall under the fair protocol, for P/N votes counted, likes counted on "
        "numerical ratings, and numerical ratings averaged.",
    ),
    "precision_recall_detail": (
        "Votes or counting",
        "Ratings and P/N votes, each averaged and counted, beside two baselines that know nothing of the user. Bars "
        "are means over the list lengths and the repeats. They have no intervals, since the claims' intervals are of "
        "their differences.",
        "Bar charts of the mean precision and recall of each recommender, under each protocol.",
    ),
    "precision_recall_neighbors": (
        "The choice of neighbours",
        "Precision, as a mean over the list lengths, with more or fewer neighbours. In the paper a neighbour need "
        "share only one rated item with the user, which makes many look perfectly alike; asking for more shows "
        "whether that matters.",
        "Dot charts of the mean precision of P/N votes and of numerical ratings for each choice of neighbours.",
    ),
    "ranking_by_features": (
        "The same rules for top-N lists",
        "A factorization for likes, with fixed settings, is trained on what each rule counts as a like. Precision is "
        "the share of a list that the user liked, and recall the share of their likes that it holds. Nothing is tuned "
        f"here, so use the comparison to choose a rule. {_MARKERS}",
        "Line charts of precision and recall against the number of features, with a line for each rule.",
    ),
}
