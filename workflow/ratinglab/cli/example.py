"""ratinglab example: a generated log to try the product on."""

import csv
import io
import shlex
from collections.abc import Sequence
from pathlib import Path

from ratinglab.data import synthetic
from ratinglab.errors import RatinglabError
from ratinglab.files import write_text


def write_example(log: Path, seed: int) -> None:
    if log.is_dir():
        raise RatinglabError(f"{log} is a folder. Give --out the name of a file.")
    if log.suffix.lower() in (".gz", ".zip", ".parquet", ".xlsx", ".json", ".jsonl"):
        raise RatinglabError("The example is a plain CSV file. Give --out a name that ends in .csv.")
    names, events = log.with_name(f"{log.stem}-titles.csv"), synthetic.shop_log(seed)
    tables: dict[Path, list[Sequence[object]]] = {
        log: [synthetic.COLUMNS, *events],
        names: [("item", "title"), *synthetic.titles()],
    }
    texts = {path: io.StringIO() for path in tables}
    for path, text in texts.items():
        csv.writer(text, lineterminator="\n").writerows(tables[path])
        if path.exists() and not (path.is_file() and path.read_bytes() == text.getvalue().encode()):
            raise RatinglabError(f"{path} exists, and will not be overwritten. Choose another --out.")
    for path, text in texts.items():
        write_text(path, text.getvalue())
    log_word, names_word = (f"./{path}" if str(path).startswith("-") else str(path) for path in (log, names))
    command = ["ratinglab", "compare", log_word, "--target", "purchase", "--names", names_word, "--quick"]
    print(f"Wrote {len(events):,} synthetic views, carts and purchases to {log}, and the items' titles to {names}.")
    print(f"They are generated, so their answer says nothing of a real shop. Next:\n{shlex.join(command)}")
