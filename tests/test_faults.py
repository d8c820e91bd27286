"""Killed runs, full disks, rival runs and failing cells, and what `ratinglab run` then prints."""

import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml

from project import Project, small_config

pytestmark = pytest.mark.slow

TABLES = ("results/claims.csv", "results/toy/metrics.csv")
RUN = [sys.executable, "-c", "from ratinglab.cli.app import main; main()", "run"]


def start(project, *arguments):
    (project.folder / "study.yaml").write_text(yaml.safe_dump(project.config, sort_keys=False))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell job ignores it
    return subprocess.Popen([*RUN, *arguments, "--configfile", "study.yaml"], cwd=project.folder, **options)


def run(project, *arguments):
    process = start(project, *arguments)
    output = process.communicate()[0]
    return process.returncode, output


def with_rule(folder, source):
    project = Project(folder)
    (folder / "mine.py").write_text(source)
    project.config["studies"]["small"]["grids"] = {"own": {"model": "popularity", "transforms": ["mine.py:rule"]}}
    return project


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project that `ratinglab run` finished on one core, and what that printed."""
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    code, output = run(project, "--cores", "1")
    assert code == 0, output
    return project, output


@pytest.fixture
def undisturbed(finished):
    return tables_of(finished[0])


def tables_of(project):
    return [(project.folder / table).read_bytes() for table in TABLES]


def test_a_run_shows_progress_keeps_the_log_and_ends_with_the_findings(finished):
    project, output = finished
    ending = f"{project.result('findings.txt').read_text()}Report: {project.result('report.html')}\n"
    assert len(output.splitlines()) < 45
    assert "Jobs: 100% done" in output and output.endswith(ending)
    assert "rule train" not in output
    assert "rule train" in Path(re.search(r"Log: (.*)", output)[1]).read_text()
    code, again = run(project)
    assert code == 0 and "Nothing to be done" in again and again.endswith(ending)
    elsewhere = [*RUN, "--directory", project.folder, "--configfile", project.folder / "study.yaml"]
    assert subprocess.check_output(elsewhere, cwd=project.folder.parent, text=True).endswith(ending)
    code, graph = run(project, "--dag")
    assert code == 0 and "digraph" in graph and "Report:" not in graph


def test_a_failure_gives_its_cause_and_the_log(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "toy.csv").write_text("user,item,rating\n1,1,4\n2,1,3\n1,2,often\n")
    code, output = run(project)
    assert code == 1
    assert len(re.findall(r"^Error: .*toy\.csv.*often.*Log: .*read\.log", output, re.MULTILINE)) == 1
    assert "Traceback" not in output
    assert "Error in rule read" in Path(re.search(r"The run failed.*Log: (.*)\n$", output)[1]).read_text()


def test_ctrl_c_stops_it_and_says_that_it_can_resume(tmp_path):
    process = start(Project(tmp_path))
    assert any("% done" in line for line in process.stdout)
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode != 0
    assert output.splitlines()[-1].startswith("Stopped. Finished work is kept")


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
    """Each run resumes the one before, and is killed a little further on."""
    rng, project, locks = random.Random(0), Project(tmp_path), tmp_path / ".snakemake/locks"
    for moment in range(4):
        with project.start(*TABLES, start_new_session=True) as process:
            signs = (line for line in process.stdout if line.startswith("Finished job" if moment else "localrule"))
            for _ in range(min(moment + 1, 2)):
                next(signs, None)
            time.sleep(rng.uniform(0, 0.2))
            (os.killpg if moment % 2 else os.kill)(process.pid, signal.SIGKILL)  # killing it alone orphans its jobs
        wait_for_orphans(process.pid)
        if moment == 1:
            code, output = project.attempt(*TABLES)
            assert code != 0 and "--unlock" in output
            project.run("--unlock")
            assert not any(locks.glob("*"))
        shutil.rmtree(locks, ignore_errors=True)  # as --unlock does
    project.run(*TABLES)
    assert tables_of(project) == undisturbed


def test_a_full_disk_after_a_change_leaves_no_half_file_and_no_old_answer(tmp_path, finished, undisturbed):
    project = Project(tmp_path / "project")
    ratings = project.folder / "toy.csv"
    ratings.write_text((right := ratings.read_text()).replace(",1\n", ",5\n"))
    project.run(*TABLES)
    ratings.write_text(right)
    code, output = project.attempt(
        *TABLES, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (14_000, 14_000))
    )
    assert code != 0 and "Cannot write results/toy/work/ratings.arrays: File too large" in output
    assert not project.result("toy/work/ratings.arrays").exists()
    project.run("results/toy/verdicts.csv")  # Snakemake would not remake a missing file for this alone
    assert project.result("toy/verdicts.csv").read_bytes() == finished[0].result("toy/verdicts.csv").read_bytes()


def test_a_second_run_in_the_folder_is_refused(tmp_path, undisturbed):
    project = Project(tmp_path)
    with project.start(*TABLES) as first:
        next(line for line in first.stdout if line.startswith("localrule"))
        first.send_signal(signal.SIGSTOP)
        code, output = project.attempt(*TABLES, "--nolock")
        first.send_signal(signal.SIGCONT)
        first.communicate()
    assert code != 0 and "another run is using it" in output
    assert tables_of(project) == undisturbed


def test_a_diverged_cell_fails_and_names_itself(tmp_path):
    project = Project(tmp_path)
    project.config["studies"]["small"]["grids"] = {"wild": {"model": "svdpp", "settings": {"learning_rate": 50}}}
    code, output = run(project, *TABLES)
    assert code != 0 and "Traceback" not in output
    assert re.search("diverged.*logs/train/random/none/svdpp/features-20/learning_rate-50.0.log", output)
    assert not project.result("toy/metrics.csv").exists()


def test_a_killed_job_says_so(tmp_path):
    code, output = run(with_rule(tmp_path, "import os\ndef rule(ratings): os.kill(os.getpid(), 9)\n"), TABLES[1])
    assert code != 0
    assert re.search("The job was killed, most often for lack of memory.*logs/transform/random/rule.log", output)


def test_no_process_outlives_a_killed_run(tmp_path):
    project = with_rule(tmp_path, "import time\ndef rule(ratings): print('asleep', flush=True) or time.sleep(60)\n")
    with project.start(TABLES[1]) as process:
        next(line for line in process.stdout if "asleep" in line)
        children = psutil.Process(process.pid).children(recursive=True)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                if "warm" not in child.cmdline():
                    child.send_signal(signal.SIGKILL)
        process.kill()
    deadline = time.monotonic() + 10
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.1)


def test_one_core_and_four_give_the_same_bytes(tmp_path):
    config = small_config()
    config["studies"]["small"]["grids"] |= {"baseline": {"model": "user-knn"}, "lists": {"model": "implicit-als"}}
    config["catalog"]["toy"]["rows"] = 15_000_000  # so that jobs ask for four threads, and predictions are not kept
    made = []
    for cores in (1, 4):
        project = Project(tmp_path / str(cores))
        project.config = config
        project.run(cores=cores)
        made.append(project.artifacts(".csv", ".md", ".tex", ".png", ".pdf", ".html", ".json", ".parquet"))
    assert len(made[0]) > 20 and not [name for name in made[0] if "predictions" in name]
    assert [name for name in made[0] if made[0][name] != made[1][name]] == []
