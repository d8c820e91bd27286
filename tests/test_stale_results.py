"""After any change, and a failure of any job, a rerun gives what a run from nothing gives."""

import os
import resource
import shutil
import signal
from contextlib import suppress
from importlib import import_module

import psutil
import pytest

from helpers import planted
from project import Project
from ratinglab import RatinglabError
from ratinglab.evaluation.lookup import find_model
from ratinglab.pipeline import presentation, receipts
from ratinglab.pipeline.batches import batches
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.plan import Plan
from ratinglab.steps.in_process import run_plan
from ratinglab.steps.job import Job

RULE = "def rule(ratings): return ratings[ratings.rating > 2]\n"
STEPS = (
    "read",
    "derive",
    "describe",
    "split",
    "train",
    "aggregate",
    "judge",
    "collect",
    "recipes",
    "figure",
    "tables",
    "page",
)


def prepare(folder):
    folder.mkdir(exist_ok=True)
    planted(users=40, items=60, each=15).to_csv(folder / "toy.csv", index=False)
    (folder / "mine.py").write_text(RULE)
    study = {"transforms": ["mine.py:rule"], "models": ["popularity"], "figures": []}
    catalog = {"toy": {"path": "toy.csv"}, "core": {"source": "toy", "derive": {"core": 2}}}
    return {"datasets": ["core"], "repeats": 2, "catalog": catalog, "studies": {"comparison": study}}


def change(kind, folder, config):
    if kind == "data":
        (folder / "toy.csv").write_text((folder / "toy.csv").read_text().replace(",1,", ",5,"))
    elif kind == "reading option":
        config["catalog"]["toy"]["like"] = 3
    elif kind == "seed":
        config["seed"] = 1
    else:
        (folder / "mine.py").write_text(RULE.replace("2", "3"))


def results(folder):
    files = (path for path in (folder / "results").rglob("*") if path.suffix in (".csv", ".json", ".html", ".png"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def run(folder, config):
    plan = Plan(Experiment(load_config(config), folder))
    run_plan(plan, 1, lambda share: None)
    return plan


@pytest.mark.parametrize("kind", ["data", "reading option", "seed", "user's code"])
def test_each_step_fails_once_after_each_kind_of_change(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(
        presentation, "DATA_FIGURES", {"vote_distribution": presentation.DATA_FIGURES["vote_distribution"]}
    )
    folder, fresh = tmp_path / "run", tmp_path / "fresh"
    config = prepare(folder)
    run(folder, config)
    before = results(folder)
    change(kind, folder, config)
    failed = []
    for step in STEPS:
        module = import_module(f"ratinglab.steps.{step}")

        def fails_once(job, main=module.main):
            if job.step not in failed:
                failed.append(job.step)
                raise OSError("No space left on device")
            main(job)

        monkeypatch.setattr(module, "main", fails_once)
    for _ in STEPS:
        with suppress(RatinglabError):
            run(folder, config)
            break
    run(folder, config)
    assert {"train", "judge", "recipes", "page"} <= set(failed)
    failed.extend(STEPS)
    shutil.copytree(folder, fresh, ignore=shutil.ignore_patterns("results"))
    run(fresh, config)
    assert results(folder) == results(fresh) != before


def test_a_job_refuses_an_input_that_was_made_from_something_else(tmp_path):
    config = prepare(tmp_path)
    run(tmp_path, config)
    change("data", tmp_path, config)
    for planned in Plan(Experiment(load_config(config), tmp_path)).jobs.values():
        paths = ([tmp_path / path for path in paths] for paths in (planned.inputs, planned.outputs))
        if planned.inputs:
            with pytest.raises(RatinglabError, match="was not made from this data, config and code"):
                Job(planned.step, planned.argument, *paths, tmp_path / planned.log).run()


def test_a_result_that_was_swapped_for_another_is_made_again(tmp_path):
    config = prepare(tmp_path)
    run(tmp_path, config)
    before, (one, other) = results(tmp_path), sorted((tmp_path / "results/core/cells").glob("*popularity*.npz"))
    shutil.copyfile(one, other)
    run(tmp_path, config)
    assert (results(tmp_path), one.read_bytes() != other.read_bytes()) == (before, True)


@pytest.mark.parametrize("with_records", [True, False])
def test_under_snakemake_a_failed_read_leaves_no_old_answer(tmp_path, with_records):
    project, target = Project(tmp_path / "run"), "results/core/verdicts.csv"
    project.config = prepare(project.folder)
    project.run(target)
    change("data", project.folder, project.config)
    os.utime(project.folder / "toy.csv", (0, 0))
    code, output = project.attempt(
        target, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (11_000, 11_000))
    )
    assert code != 0
    assert "Cannot make results/toy/work/ratings.arrays" in output and "File too large" in output
    if not with_records:
        shutil.rmtree(project.folder / ".snakemake")
    project.run("--unlock")
    project.run(target)
    shutil.copytree(project.folder, fresh := tmp_path / "fresh", ignore=shutil.ignore_patterns("results"))
    run(fresh, project.config)
    assert (project.folder / target).read_text() == (fresh / target).read_text()


@pytest.mark.parametrize("kind", ["seed", "user's code", "environment"])
def test_snakemake_sees_a_change_without_its_records(tmp_path, kind):
    project = Project(tmp_path)
    project.config = prepare(tmp_path)
    (tmp_path / "mine.py").write_text("import os\n" + RULE.replace("2", "int(os.environ.get('LOWEST', 2))"))
    run(tmp_path, project.config)
    if kind == "environment":
        project.environment["LOWEST"] = "3"
    else:
        change(kind, tmp_path, project.config)
    trained = {job.rpartition("_")[2] for job in project.run("results/core/metrics.csv") if "_popularity_" in job}
    assert trained == ({"none", "rule"} if kind == "seed" else {"rule"})


def test_a_killed_job_gets_one_message_with_its_file(tmp_path):
    project = Project(tmp_path)
    project.config = prepare(tmp_path)
    (tmp_path / "mine.py").write_text("import os\ndef rule(ratings): os.kill(os.getpid(), 9)\n")
    code, output = project.attempt("results/core/metrics.csv")
    [message] = [line for line in output.splitlines() if line.startswith("Error: ")]
    assert code != 0
    assert "random_popularity_rule.npz. Its job was killed by signal 9" in message


def test_no_process_outlives_a_killed_run(tmp_path):
    project = Project(tmp_path)
    project.config = prepare(tmp_path)
    (tmp_path / "mine.py").write_text("import time\ndef rule(ratings): print('asleep', flush=True) or time.sleep(60)\n")
    with project.start("results/core/metrics.csv") as process:
        next(line for line in process.stdout if "asleep" in line)
        children = psutil.Process(process.pid).children(recursive=True)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                if "warm" not in child.cmdline():
                    child.send_signal(signal.SIGKILL)
        process.kill()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_cell_outlives_its_failed_batch(tmp_path, monkeypatch):
    monkeypatch.setenv("RATINGLAB_IN_BATCH", "1")
    config = prepare(tmp_path)
    run(tmp_path, config)
    cells = {path: path.read_bytes() for path in (tmp_path / "results/core/cells").glob("*.npz")}
    for path in cells:
        path.unlink()  # as Snakemake does to a whole group
    monkeypatch.setattr(import_module("ratinglab.steps.train"), "main", lambda job: 1 / 0)
    run(tmp_path, config)
    assert {path: path.read_bytes() for path in cells} == cells
    assert not receipts.restore(next(iter(cells)), "another stamp")


def test_batches_are_sized_by_cost_and_memory_follows_the_model():
    plan = Plan(
        Experiment(
            load_config({"datasets": ["ml-latest-small", "ml-20m"], "catalog": {"ml-20m": {"studies": ["comparison"]}}})
        )
    )
    jobs = [job for job in plan.jobs.values() if job.step == "train"]
    named, members = batches(jobs), {}
    for job in jobs:
        members.setdefault(named[job.outputs[0]], []).append(job.resources.minutes)
    assert all(sum(minutes) <= 30 or len(minutes) == 1 for minutes in members.values())
    assert max(map(len, members.values())) == 10  # each asks for the least, three minutes
    ease, popularity = (
        plan.jobs["train", "ml-20m", f"windows_{name}"] for name in ("ease_none_tuned", "popularity_none")
    )
    size = plan.experiment.origin("ml-20m").size
    more = (find_model("ease").memory(size) - find_model("popularity").memory(size)) / 10**6
    assert ease.resources.memory_mb - popularity.resources.memory_mb == pytest.approx(more, abs=1) and more > 500
