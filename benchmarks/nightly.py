"""Replays real logs night by night through `train`, and counts the nights that its checks refuse.

No night is broken, so each refusal is a false one. The recipe is cheap, since the checks do not depend on its model.
"""

import io
import sys
import warnings
from contextlib import redirect_stderr
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ratinglab
from benchmarks.common import shared_data
from ratinglab.cli import serving
from ratinglab.data.durations import DAY, seconds_of, spell_moment


class Replay(NamedTuple):
    file: str
    reading: dict[str, Any]
    target: list[str] | None
    first_night: str  # the recipe comes from the events before it


REPLAYS = {
    # From the eve of the shop's closure over Christmas, past another at Easter.
    "Online Retail": Replay("online-retail/online_retail.csv.gz", {"skip_empty": True}, None, "2010-12-20"),
    "Deskdrop": Replay("deskdrop/users_interactions.csv.gz", {}, ["LIKE", "BOOKMARK"], "2016-10-01"),
}
NIGHTS, WINDOWS = 150, (None, 60)  # the whole log so far, and a sliding window of days


def replay(name: str, folder: Path) -> int:
    """Returns the number of refusals."""
    file, reading, target, first_night = REPLAYS[name]
    events, start = ratinglab.read_events(shared_data(file), **reading), seconds_of(datetime.fromisoformat(first_night))
    study = {"transforms": "presence", "models": "popularity", "windows": 2, "cores": 1, "progress": False}
    recipe, log, refusals = folder / "recipe.json", folder / "log.parquet", 0
    ratinglab.compare(events[events["time"] < start], target=target, **study).recipe.save(recipe)  # type: ignore[arg-type]
    for days in WINDOWS:
        model, refused, with_bad_rows = folder / f"{name}-{days}.npz", 0, 0
        for night in (start + k * DAY for k in range(NIGHTS)):
            events[events["time"].between(night - days * DAY if days else 0, night, "left")].to_parquet(log)
            try:
                with redirect_stderr(said := io.StringIO()):
                    serving.train(recipe, log, {}, serving.OwnNames(), None, model, accept_changes=False, items=None)
            except ratinglab.RatinglabError as error:
                refused += 1
                print(spell_moment(night), error)
            with_bad_rows += "--keep-outliers" in said.getvalue()
        kind = f"its last {days} days" if days else "whole"
        print(f"{name}, {kind}: {refused} of {NIGHTS} nights refused, {with_bad_rows} with an outlier", flush=True)
        refusals += refused
    return refusals


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        sys.exit(sum(replay(name, Path(scratch)) for name in REPLAYS) > 0)
