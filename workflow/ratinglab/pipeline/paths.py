"""Where results are. The rules' output patterns spell the same names."""

from dataclasses import dataclass

SHARED_RESULTS = (
    "report.html",
    "findings.txt",
    "claims.csv",
    "manifest.json",
    "timings.tsv",
    "recipe.json",
    "tables",
    "logs",
)


@dataclass(frozen=True)
class Paths:
    results: str

    @property
    def root(self) -> str:
        return "" if self.results == "." else self.results.removeprefix("./").rstrip("/") + "/"

    def file(self, name: str) -> str:
        return self.root + name

    def of(self, dataset: str, *names: str) -> list[str]:
        return [f"{self.root}{dataset}/{name}" for name in names]

    def shared(self, *names: str) -> list[str]:
        return list(map(self.file, names))

    def log(self, dataset: str, name: str) -> str:
        return f"{self.root}{dataset}/logs/{name}.log" if dataset else f"{self.root}logs/{name}.log"
