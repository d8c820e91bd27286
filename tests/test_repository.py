"""What must stay in step: environments, the reference, the docs' examples and the direction of imports."""

import gzip
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from helpers import synthetic
from project import ROOT
from ratinglab.models.table import MODELS, Model
from ratinglab.pipeline.config import Config, Entry, Grid, Study, load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.transforms.table import TRANSFORMS
from tools import conda_environment, reference
from tools.embed_tables import with_tables

LAYERS = ["data", "transforms", "models", "evaluation", "report", "pipeline", "tasks", "api", "steps", "cli"]
DOCS = [ROOT / name for name in ("README.md", "CONTRIBUTING.md", "config/README.md")] + sorted(ROOT.glob("docs/*.md"))


def test_imports_point_one_way():
    package = ROOT / "workflow/ratinglab"
    for path in package.rglob("*.py"):
        source, layer = path.read_text(), path.relative_to(package).parts[0].removesuffix(".py")
        assert not re.search(r"^\s*(import|from) snakemake", source, re.MULTILINE), path
        imported = set(re.findall(r"from ratinglab(?:\.| import )(\w+)", source)) & set(LAYERS)
        allowed = LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else ["api"] * (layer == "__init__")
        assert imported <= set(allowed), path


def test_the_conda_environment_and_the_lock_agree_with_each_other_and_with_pyproject():
    environment = (ROOT / "envs/environment.yaml").read_text()
    assert environment == conda_environment.render()
    pins = [Requirement(line) for line in yaml.safe_load(environment)["dependencies"][-1]["pip"]]
    assert len(pins) == len(re.findall(r"^\S+==", (ROOT / "envs/requirements.txt").read_text(), re.MULTILINE))
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        versions = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == needed.name]
        assert versions and all(version in needed.specifier for version in versions), needed


@pytest.fixture
def rerun(tmp_path):
    """A run that agrees with the reference."""
    shutil.copytree(reference.REFERENCE, tmp_path / "run")
    for path in list(tmp_path.rglob("*.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
    reference.main("check", tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("table", "pattern", "replacement", "named"),
    [
        (
            "ml-latest-small/metrics.csv",
            r"(fair,3,rmse),[\d.]+",
            r"\1,0.5",
            r"random_als-wr_none.*rmse: value was '0\.9",
        ),
        ("claims.csv", r"(W2,[^,]+,fair),[\d.]+", r"\1,0.2", "W2.*estimate was"),
        ("claims.csv", "supported", "contradicted", "W1.*verdict was 'supported'"),
        ("ml-latest-small/description.csv", r"users_by_range,1-5,.*\n", "", "1-5: this row is missing"),
    ],
)
def test_verify_names_what_drifted(rerun, table, pattern, replacement, named):
    (rerun / table).write_text(re.sub(pattern, replacement, (rerun / table).read_text(), count=1))
    with pytest.raises(SystemExit, match=rf"{named}.*\n1 value\(s\) drifted"):
        reference.main("check", rerun)


def test_the_readmes_numbers_are_the_references():
    assert with_tables(ROOT / "README.md", reference.REFERENCE / "tables") == (ROOT / "README.md").read_text()


def test_links_in_the_docs_lead_somewhere():
    links = [(doc, link) for doc in DOCS for link in re.findall(r"\]\((?!http)([^)#]+)", doc.read_text())]
    assert links
    assert [link for doc, link in links if not (doc.parent / link).exists()] == []


def test_every_key_model_and_transform_is_documented():
    text = "".join(doc.read_text() for doc in DOCS)
    keys = {
        key
        for schema in (Config, Entry, Study, Grid, *(one.settings for one in MODELS.values()))
        for key in schema.model_fields
    }
    names = keys | set(MODELS) | set(TRANSFORMS)
    assert [name for name in names if f"`{name}`" not in text and f"`--{name.replace('_', '-')}" not in text] == []


def examples(language):
    blocks = [
        (doc, block) for doc in DOCS for block in re.findall(rf"```{language}\n(.*?)```", doc.read_text(), re.DOTALL)
    ]
    return [pytest.param(block, id=doc.name) for doc, block in blocks]


@pytest.fixture
def example_files(cli):
    table = synthetic()
    for name, rows in (
        ("ratings", table),
        ("train", table[table.index % 5 > 0]),
        ("test", table[table.index % 5 == 0]),
    ):
        rows.to_csv(f"{name}.csv", index=False)
    table.to_csv("ml-1m.zip", index=False)
    table.rename(columns={"rating": "plays"}).to_csv("plays.tsv", sep="\t", index=False)
    table.assign(rating=table["rating"].map(lambda stars: "up" if stars > 3 else "down")).to_csv(
        "thumbs.csv", index=False
    )


@pytest.mark.parametrize(
    "block", [one for one in examples("sh") if re.search("^ratinglab", one.values[0], re.MULTILINE)]
)
def test_commands_in_the_docs_run(cli, example_files, block):
    for line in re.findall(r"^ratinglab (?!run)(.*)", block, re.MULTILINE):
        outcome = cli(*shlex.split(line, comments=True))
        assert outcome.code == 0, outcome.err


@pytest.mark.parametrize("block", examples("yaml"))
def test_configs_in_the_docs_make_a_plan(example_files, block):
    assert Experiment(load_config(yaml.safe_load(block))).cells


@pytest.mark.parametrize("block", [one for one in examples("python") if "import ratinglab\n" in one.values[0]])
def test_programs_in_the_docs_run(example_files, block, capsys):
    exec(block, {})
    assert capsys.readouterr().out


def test_the_docs_new_transform_and_model_work(cli, example_files, monkeypatch):
    from ratinglab import models, transforms

    new_transform, new_model = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
    namespace = dict(vars(transforms))
    exec(new_transform, namespace)
    monkeypatch.setitem(TRANSFORMS, "favourites", transforms.Transform(namespace["favourites"]))
    Path("global_mean.py").write_text(new_model)
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(Path.cwd())])
    monkeypatch.setitem(MODELS, "global-mean", Model("global_mean", "ratings"))
    assert "rmse" in cli("evaluate", "train.csv", "test.csv", "--model", "global-mean", "--transform", "favourites").out
