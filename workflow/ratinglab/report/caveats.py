"""What a reader should know about this run before trusting it."""

from collections.abc import Iterator

from ratinglab.report.run_results import DatasetResults, RunResults


def run_caveats(run: RunResults) -> Iterator[str]:
    if run.config["quick"]:
        yield "This is a quick run, with fewer transforms, smaller models and less tuning. Confirm it with a full one."
    if run.config["repeats"] < 5:
        yield f"With {run.config['repeats']} repeat(s) rather than 5, intervals are missing or may be too narrow."
    if run.config["candidates"] == "rated":
        yield "The fair protocol ranked each user's held-out items only, not the whole catalogue."
    yield from run.manifest["skipped"].values()
    yield "These are offline results, on items that users chose to rate. Confirm a change with an online test."


def dataset_caveats(data: DatasetResults) -> Iterator[str]:
    claims = data.run.claims[data.run.claims["dataset"] == data.name]
    if len(elsewhere := claims[~claims["papers_own_dataset"].astype(bool)]):
        papers = " and ".join({"W": "first", "B": "second"}[letter] for letter in elsewhere["claim"].str[0].unique())
        yield f"The claims of the {papers} paper are tested on other data than their authors used: a replication."
    sample = data.run.config["scored_users"]
    if sample and sample < data.summary["users"]:
        yield f"A seeded sample of {sample:,} of the {data.summary['users']:,} users was scored, the same in every arm."
    yield from _who_was_scored(data)
    if len(on_edge := data.tuning[data.tuning["on_edge"].astype(bool)]):
        arms = "; ".join(
            f"{model} with {', '.join(rows['transform'].unique())}" for model, rows in on_edge.groupby("model")
        )
        yield (
            f"{len(on_edge)} of {len(data.tuning)} tuned choices lie on the edge of their grid, "
            f"so a wider one might do better: {arms}."
        )
    if withheld := int(data.verdicts["withheld"].sum()):
        yield f"{withheld} verdict(s) are withheld: all test rows, and those that every arm predicts, differ in sign."
    for grid, same in data.entry.get("same_arms", {}).items():
        if pairs := "; ".join(f"{arm} as {twin}" for arm, twin in same.items()):
            yield f"In the {grid} grid, arms with the same training data ran once: {pairs}."
    for name, summary in data.derived_summaries().items():
        a_user, an_item = (summary["ratings"] / summary[side] for side in ("users", "items"))
        yield f"The derived dataset {name} has {a_user:.0f} ratings a user and {an_item:.0f} an item."


def _who_was_scored(data: DatasetResults) -> Iterator[str]:
    own = data.verdicts[data.verdicts["dataset"] == data.name]
    for split, rows in own.groupby("split", sort=False):
        means = data.fair_means.loc[rows["cell"].unique()]
        first = means.iloc[0]
        ranked, new, users = first["ranked_users"], first["new_users"], data.summary["users"]
        yield (
            f"In the {split} split, lists were scored for {ranked:,.0f} of {users:,} users ({ranked / users:.0%}): "
            f"those with a relevant test item. {new:,.0f} test user(s) are new, and are left out of list metrics."
        )
        if most := means["fallback_users"].max():
            yield f"There, an arm could not rank for up to {most:,.1f} users a repeat, who got the popularity list."
        if "fallback_rows" in means and (most := (means["fallback_rows"] / means["test_rows"]).max()) > 0:
            yield f"There, an arm could not predict up to {most:.1%} of the test rows, which got the bias baseline."
