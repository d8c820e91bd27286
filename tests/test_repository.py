"""What must stay in step: environments, the reference, the docs' examples and the direction of imports."""

import gzip
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from nbclient import NotebookClient
from packaging.requirements import Requirement

import ratinglab
from helpers import planted
from project import ROOT
from ratinglab.data.splitters.windows import Windows
from ratinglab.evaluation.lookup import find_model
from ratinglab.pipeline.config import Config, Entry, load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.registry import METRICS, MODELS, SPLITTERS, TRANSFORMS
from ratinglab.study.spec import Grid, Study
from tools import conda_environment, reference
from tools.embed_tables import with_tables

LAYERS = [
    "data",
    "transforms",
    "models",
    "recommender",
    "evaluation",
    "study",
    "papers",
    "report",
    "tasks",
    "steps",
    "pipeline",
    "api",
    "cli",
]
DOCS = [
    ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "config/README.md", "results/README.md")
]
DOCS += sorted(ROOT.glob("docs/*.md"))


def test_imports_point_one_way():
    package = ROOT / "workflow/ratinglab"
    for path in package.rglob("*.py"):
        source, layer = path.read_text(), path.relative_to(package).parts[0].removesuffix(".py")
        starts_it = path == package / "cli/workflow.py"
        assert starts_it or not re.search(r"^\s*(import|from) snakemake", source, re.MULTILINE), path
        imported = set(re.findall(r"from ratinglab(?:\.| import )(\w+)", source)) & set(LAYERS)
        layer = "api" if layer == "__init__" else layer  # it hands out the API's names, each from its own module
        allowed = LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else []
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_verify_holds_a_cell_with_other_settings_to_its_score(rerun, capsys):
    def scale(table, column, factor):
        path = rerun / "ml-latest-small" / table
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)
        of_cell = (rows["cell"] == "windows_ease_wcc_tuned") & (rows[column] != "")
        rows.loc[of_cell, column] = [factor and str(float(text) * factor) for text in rows.loc[of_cell, column]]
        rows.to_csv(path, index=False)

    scale("verdicts.csv", "value", 1.08)
    with pytest.raises(SystemExit, match="windows_ease_wcc_tuned"):
        reference.main("check", rerun)
    scale("tuning.csv", "chosen", "")
    reference.main("check", rerun)
    assert "other settings for windows_ease_wcc_tuned." in capsys.readouterr().out
    scale("verdicts.csv", "value", 1.08)
    with pytest.raises(SystemExit, match=r"windows_ease_wcc_tuned.*ndcg@10.*value was"):
        reference.main("check", rerun)


def test_a_runs_tables_replace_only_their_own_slots(tmp_path):
    other = "<!-- table atlas claims -->\nkept\n<!-- end -->\n"
    (page := tmp_path / "page.md").write_text(f"<!-- table papers claims -->\nold\n<!-- end -->\n{other}")
    table = (reference.REFERENCE / "tables/claims.md").read_text()
    filled = with_tables(page, "papers", reference.REFERENCE / "tables")
    assert filled == f"<!-- table papers claims -->\n{table}<!-- end -->\n{other}"


def test_links_in_the_docs_lead_somewhere():
    def sections(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = [
        (doc.parent / file if file else doc, section)
        for doc in DOCS
        for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", doc.read_text())
    ]
    assert links
    assert [page for page, _ in links if not page.exists()] == []
    assert [(page.name, section) for page, section in links if section and section not in sections(page)] == []


def test_every_key_and_built_in_is_documented():
    text = "".join(doc.read_text() for doc in DOCS)
    schemas = (Config, Entry, Study, Grid, *(type(find_model(name)) for name in MODELS))
    names = {key for schema in schemas for key in schema.model_fields} | {*MODELS, *TRANSFORMS, *SPLITTERS, *METRICS}
    assert [name for name in names if not re.search(f"`({name}[`@:]|--{name.replace('_', '-')})", text)] == []


def test_every_public_name_is_documented():
    text = (ROOT / "docs/python.md").read_text()
    assert [name for name in ratinglab.__all__ if f"`{name}" not in text] == []


def blocks(doc, language):
    return re.findall(rf"```{language}\n(.*?)```", doc.read_text(), re.DOTALL)


@pytest.fixture
def example_files(cli, monkeypatch):
    """Synthetic. The default study is cut to two folds, which changes no example's meaning."""
    monkeypatch.setattr(Windows, "usual_folds", lambda self, *arguments: self.windows or 2)
    table = planted(users=60)
    table.to_csv("ratings.csv", index=False)
    table.to_csv("ml-1m.zip", index=False)
    table.rename(columns={"rating": "plays"}).to_csv("plays.tsv", sep="\t", index=False)
    table.assign(rating=np.where(table["rating"] > 3, "up", "down")).to_csv("thumbs.csv", index=False)
    [own_code] = (block for block in blocks(ROOT / "docs/for-a-paper.md", "python") if block.startswith("# mine.py"))
    Path("mine.py").write_text(own_code)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("mine", None)


def docs_with(language, pattern):
    found = (doc for doc in DOCS if any(re.search(pattern, block, re.MULTILINE) for block in blocks(doc, language)))
    return [
        pytest.param(doc, id=doc.name) for doc in found if doc.name != "production.md"
    ]  # see test_production_manual.py


@pytest.mark.parametrize("doc", docs_with("sh", "^ratinglab (?!run)"))
def test_a_pages_commands_run_in_turn(cli, example_files, doc):
    for line in re.findall(r"^ratinglab (?!run)(.*)", "".join(blocks(doc, "sh")), re.MULTILINE):
        outcome = cli(*shlex.split(line, comments=True))
        assert outcome.code == 0, outcome.err


@pytest.mark.parametrize("doc", docs_with("yaml", "."))
def test_a_pages_configs_make_a_plan(example_files, doc):
    for block in blocks(doc, "yaml"):
        assert Experiment(load_config(yaml.safe_load(block))).cells


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:OpenBLAS")
@pytest.mark.parametrize("doc", [one for one in docs_with("python", "^import ratinglab$") if one.id != "extending.md"])
def test_a_pages_programs_run(example_files, doc, capsys):
    exec("".join(blocks(doc, "python")), {})
    assert capsys.readouterr().out


@pytest.mark.slow
def test_the_notebook_example_runs_in_a_jupyter_kernel(example_files):
    cells = [nbformat.v4.new_code_cell(block) for block in blocks(ROOT / "docs/extending.md", "python")]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=600, kernel_name="python3").execute()
    [view] = (
        output["data"]["text/html"] for output in notebook.cells[0].outputs if output.output_type == "execute_result"
    )
    assert "recent" in view and "Recall@20" in view and "<table" in view
    recipe = ratinglab.Recipe.load("recipe.json")
    printed = ["".join(out.text for out in cell.outputs if out.get("name") == "stdout") for cell in notebook.cells]
    assert (recipe.settings["factors"], printed[1].split()[0]) == (64, recipe.transform)
    assert "by_age" in printed[2]
    assert "power" in printed[-1] and Path("damped.npz").exists()


def test_a_new_built_in_is_one_class_and_one_line(cli, example_files, monkeypatch):
    from ratinglab.data.splitters import at_random
    from ratinglab.evaluation import metrics
    from ratinglab.transforms import own_mean

    exec(*blocks(ROOT / "CONTRIBUTING.md", "python"), namespace := vars(own_mean) | vars(at_random) | vars(metrics))
    for table, module, name in (
        (TRANSFORMS, own_mean, "Favourites"),
        (SPLITTERS, at_random, "Half"),
        (METRICS, metrics, "HitCount"),
    ):
        monkeypatch.setattr(module, name, namespace[name], raising=False)
        monkeypatch.setitem(table, namespace[name].name, f"{module.__name__}:{name}")
    result = ratinglab.compare("ratings.csv", transforms="favourites", split="half", metric="hits@10", quick=True)
    assert "keep each user's highest ratings" in {arm.transform_meaning for arm in result.decision.arms}
    assert result.best.value == pytest.approx(10 * result.best.described["precision@10"])
    train, test = ratinglab.split("ratings.csv", "half")
    assert len(test) == pytest.approx(len(train), rel=0.1)
