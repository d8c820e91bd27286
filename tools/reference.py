"""Compares a finished default run with results/reference/, or makes it the new reference.

python -m tools.reference check|update RESULTS
"""

import gzip
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from tools.drift import drifts, searched_apart

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results" / "reference"
_TABLES = ("claims.csv", "*/description.csv", "*/verdicts.csv", "*/metrics.csv")
_TUNING = "*/tuning.csv"
_COPIED = (_TUNING, "manifest.json", "tables/claims.md")
_FIGURES = "*/figures/*.png"
_LARGE = 300_000  # bytes, above which a table is kept gzipped


def check(run: Path, reference: Path = REFERENCE) -> Iterator[str]:
    """Figures are drawn from the tables, so only their presence is compared."""
    apart: set[str] = set()
    for chosen in reference.glob(_TUNING):
        apart |= searched_apart(chosen, run / chosen.relative_to(reference))
    if apart:
        print(f"The search chose other settings for {', '.join(sorted(apart))}. Only their main scores are compared.")
    for pattern in (*_TABLES, _FIGURES):
        kept = {
            path.relative_to(reference).as_posix().removesuffix(".gz"): path
            for path in _with_gzipped(reference, pattern)
        }
        made = {path.relative_to(run).as_posix() for path in run.glob(pattern)}
        yield from (f"{name} is {'new' if name in made else 'missing'}" for name in sorted(made ^ kept.keys()))
        for name in sorted(made & kept.keys()) if pattern != _FIGURES else ():
            yield from drifts(kept[name], run / name, apart)


def _with_gzipped(folder: Path, pattern: str) -> list[Path]:
    return [*folder.glob(pattern), *folder.glob(f"{pattern}.gz")]


def update(run: Path) -> None:
    shutil.rmtree(REFERENCE, ignore_errors=True)
    for source in (path for pattern in (*_TABLES, *_COPIED, _FIGURES) for path in run.glob(pattern)):
        target = REFERENCE / source.relative_to(run)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".png":
            Image.open(source).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(target, optimize=True)
        elif source.stat().st_size > _LARGE:
            Path(f"{target}.gz").write_bytes(gzip.compress(source.read_bytes(), mtime=0))
        else:
            shutil.copyfile(source, target)


def main(action: str, run: str) -> None:
    if action == "update":
        update(Path(run))
    elif found := list(check(Path(run))):
        sys.exit("\n".join([*found, f"{len(found)} value(s) drifted. If that is intended, run `make reference`."]))
    else:
        print("The run agrees with results/reference/.")


if __name__ == "__main__":
    main(*sys.argv[1:])
