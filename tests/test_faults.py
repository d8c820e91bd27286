"""Killed runs, full disks, rival runs and failing cells."""

import os
import random
import resource
import shutil
import signal
import time

import psutil
import pytest

from project import Project

TABLES = ("results/claims.csv", "results/toy/metrics.csv")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """Its tables."""
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    project.run(*TABLES)
    return project.artifacts(".csv")


def wait_for_orphans(group):
    """A job that is still writing would get in the way of the test's own clearing up."""

    def is_running(one):
        try:
            return os.getpgid(one.pid) == group and one.status() != psutil.STATUS_ZOMBIE
        except (ProcessLookupError, psutil.NoSuchProcess):
            return False

    deadline = time.monotonic() + 120
    while any(map(is_running, psutil.process_iter())):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_run_resumes_however_often_it_is_killed(tmp_path, undisturbed):
    """Each of ten runs resumes the one before, and is killed a little further on. The first is killed as it starts."""
    rng, project, locks = random.Random(0), Project(tmp_path), tmp_path / ".snakemake/locks"
    for moment in range(10):
        if all((tmp_path / table).exists() for table in TABLES):  # it got through, so start anew
            assert project.artifacts(".csv") == undisturbed
            shutil.rmtree(project.result(""))
        with project.start(*TABLES, start_new_session=True) as process:
            signs = (line for line in process.stdout if line.startswith("Finished job" if moment % 3 else "Job "))
            next(signs if moment else process.stdout, None)
            time.sleep(rng.uniform(0, 0.4))
            (os.killpg if moment % 2 else os.kill)(process.pid, signal.SIGKILL)  # killing it alone orphans its jobs
        wait_for_orphans(process.pid)
        if moment == 1:
            code, output = project.attempt(*TABLES)
            assert code != 0
            assert "snakemake --unlock" in output
            project.run("--unlock")
            assert not any(locks.glob("*"))
        shutil.rmtree(locks, ignore_errors=True)  # as --unlock does
    project.run(*TABLES)
    assert project.artifacts(".csv") == undisturbed


def test_a_run_that_cannot_write_leaves_nothing_half_written(tmp_path, undisturbed):
    project = Project(tmp_path)
    project.run("results/toy/work/split-random.arrays")
    code, output = project.attempt(
        *TABLES, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))
    )
    assert code != 0
    assert "File too large" in output
    assert not list(project.result("toy").rglob("*.npz"))
    project.run("--unlock")
    project.run(*TABLES)
    assert project.artifacts(".csv") == undisturbed


def test_a_second_run_in_the_folder_is_refused(tmp_path, undisturbed):
    project = Project(tmp_path)
    with project.start(*TABLES) as first:
        next(line for line in first.stdout if line.startswith("Job "))
        first.send_signal(signal.SIGSTOP)
        refusals = [project.attempt(*arguments) for arguments in (TABLES, ["--unlock"])]
        first.send_signal(signal.SIGCONT)
        first.communicate()
    assert all(code != 0 and "another run is using it" in output for code, output in refusals)
    assert project.artifacts(".csv") == undisturbed


def test_a_diverged_cell_fails_and_names_itself(tmp_path):
    project = Project(tmp_path)
    project.config["studies"]["small"]["grids"] = {"wild": {"model": "svdpp", "settings": {"learning_rate": 50}}}
    code, output = project.attempt(*TABLES)
    log = project.result("toy/logs/random_svdpp_none_features-20_learning_rate-50.0.log")
    assert code != 0
    assert str(log.relative_to(tmp_path)) in output
    assert "diverged" in log.read_text()
    assert "Traceback" not in output
    assert not project.result("toy/metrics.csv").exists()


def test_one_core_and_four_give_the_same_bytes(tmp_path):
    made = []
    for cores in (1, 4):
        project = Project(tmp_path / str(cores))
        grids = project.config["studies"]["small"]["grids"]
        grids["baseline"] = {"model": "user-knn"}
        grids["lists"] = {"model": "implicit-als"}
        project.config["catalog"]["toy"]["rows"] = 15_000_000  # so that jobs ask for four threads
        project.run(cores=cores)
        made.append(project.artifacts(".csv", ".md", ".tex", ".png", ".pdf", ".html", ".json"))
    assert len(made[0]) > 20
    assert [name for name in made[0] if made[0][name] != made[1][name]] == []
