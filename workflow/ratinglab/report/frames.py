"""Result tables, read back."""

from pathlib import Path

import pandas as pd

_TEXT = ("study", "grid", "dataset", "settings")  # a dataset may be called 2024 or NA


def read_table(path: Path) -> pd.DataFrame:
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(_TEXT, str), low_memory=False)
    return frame.fillna({"settings": ""})
