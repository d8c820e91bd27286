"""What a job on a dataset may need, from the dataset's size. docs/performance.md has the measurements."""

from dataclasses import dataclass

_BYTES_A_RATING = 72


@dataclass(frozen=True)
class Needs:
    rows: int

    @property
    def threads(self) -> int:
        """Small cells are best run side by side."""
        return min(1 + self.rows // 5_000_000, 8)

    @property
    def memory_mb(self) -> int:
        return 500 + self.rows * _BYTES_A_RATING // 10**6

    @property
    def minutes(self) -> int:
        """Enough for the slowest kind of cell, a tuned `implicit-als`, on a slow machine."""
        return 5 + 6 * self.rows // (10**6 * self.threads)
