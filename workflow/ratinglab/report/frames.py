"""Result tables, read back."""

from pathlib import Path

import pandas as pd

_TEXT = ("study", "grid", "dataset", "settings")  # a dataset may be called 2024 or NA
_SHOWN = ("shown", "other_shown", "control_shown")  # "+0.046 [...]" is stored behind an apostrophe, for spreadsheets


def read_table(path: Path) -> pd.DataFrame:
    types = dict.fromkeys((*_TEXT, *_SHOWN), str)
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=types, low_memory=False)
    for column in frame.columns.intersection(_SHOWN):
        frame[column] = frame[column].fillna("").str.removeprefix("'")
    return frame.fillna({"settings": ""})
