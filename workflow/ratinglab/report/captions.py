"""Each figure's heading, and a caption that gives its method."""

CAPTIONS = {
    "rating_ranges": (
        "Rating ranges",
        "Users are grouped by the lowest and the highest value that they gave, as in Figure 1 of Boratto and others "
        "(2016). A user with few ratings is less likely to have met both ends of the scale.",
    ),
    "vote_distribution": (
        "Votes",
        "The share of each value among all user and item pairs, as in Figure 1 of Bobadilla and others (2010).",
    ),
    "item_statistics": (
        "Items",
        "Histograms of each item's mean and standard deviation (divisor n), as in Figure 2 of Bobadilla and others "
        "(2010). An item with one rating has a deviation of 0.",
    ),
    "rmse_by_features": (
        "The first paper's experiment",
        "Matrix factorization by alternating least squares is trained on all training ratings (none), or on those at "
        "or above each user's training mean (wcc). Mahout's implementation pairs a user's ratings with the wrong "
        "items; a reconstruction of it stands beside the corrected algorithm. The published protocol scores the test "
        "rows that an arm can predict. The fair one scores all rows, clips to the scale, and fills gaps with a bias "
        "baseline.",
    ),
    "precision_recall": (
        "The second paper's experiment",
        "Each test user's K nearest neighbours are found by Pearson correlation, on numerical ratings or on positive "
        "and non-positive (P/N) votes. Items are ranked by the neighbours' averaged deviations from their means, or by "
        "counting positive neighbours. The top row is the paper's comparison; the rows below vary the two choices "
        "separately, beside two baselines. The published protocol ranks a user's held-out items and divides hits by "
        "the list's length. The fair one ranks the whole catalogue and divides by N.",
    ),
    "ranking_by_features": (
        "Top-N lists",
        "Implicit-feedback ALS, untuned, is trained on every rating as a like (presence), on ratings at or above the "
        "user's mean (wcc) or the like threshold (threshold), or on likes and dislikes (binarize). A test item is "
        "relevant if its rating reaches the like threshold.",
    ),
    "wcc_audit": (
        "The audit",
        "The starting point is the first paper's model with correct pairing and λ = 0.05, with WCC applied to training "
        "ratings only. Each panel changes one thing. In (a), filtering before the split deliberately leaks: it removes "
        "low ratings from the test set; predicting each user's mean shows how much that alone does. Tuning uses "
        "validation rows only. Thinned data is a dataset of its own, with its own test rows.",
    ),
    "intervals": (
        "Each transform against doing nothing",
        "Every arm is tuned on validation rows with the same number of candidates, then trained on all training rows. "
        "Differences are paired by user. Intervals count the variation between users and between repeats, and hold "
        "together over the study's contrasts (Bonferroni). An arm is the same if its whole interval is within δ of "
        "the reference.",
    ),
    "threshold_sweep": (
        "The training threshold",
        "The ranking model is trained on ratings at or above each threshold, and tuned anew for each. What counts as "
        "relevant in the test rows does not move.",
    ),
    "who_gains": (
        "Who gains",
        "WCC's effect within groups of users, formed from their untransformed training ratings. The first paper argues "
        "that users of part of the scale gain most; “part less whole” tests that. These breakdowns are exploratory, "
        "and users of part of the scale also tend to have fewer ratings.",
    ),
}
