"""Where results are. The rules' output patterns spell the same names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paths:
    results: str

    @property
    def root(self) -> str:
        return "" if self.results == "." else self.results.removeprefix("./").rstrip("/") + "/"

    def of(self, dataset: str, *names: str) -> list[str]:
        return [f"{self.root}{dataset}/{name}" for name in names]

    def shared(self, *names: str) -> list[str]:
        return [self.root + name for name in names]
