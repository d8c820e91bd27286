"""What `ratinglab run` and plain Snakemake print, for a small study of synthetic ratings."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from project import Project

RUN = [sys.executable, "-c", "from ratinglab.cli.app import main; main()", "run", "--cores", "1"]


def start(project, *arguments):
    (project.folder / "study.yaml").write_text(yaml.safe_dump(project.config, sort_keys=False))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell job ignores it
    return subprocess.Popen([*RUN, *arguments, "--configfile", "study.yaml"], cwd=project.folder, **options)


def run(project, *arguments):
    process = start(project, *arguments)
    output = process.communicate()[0]
    return process.returncode, output


def summary_of(project):
    return f"{project.result('findings.txt').read_text()}Report: {project.result('report.html')}\n"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("run"))
    code, output = run(project)
    assert code == 0, output
    return project, output


def test_a_run_shows_progress_keeps_the_log_and_ends_with_the_findings(finished):
    project, output = finished
    assert len(output.splitlines()) < 20
    assert "Jobs: 100% done" in output
    assert "The first paper says" in output
    assert output.endswith(summary_of(project))
    assert "Write the report" not in output
    assert "Write the report" in Path(re.search(r"Log: (.*)", output)[1]).read_text()


def test_with_nothing_to_be_done_it_still_gives_the_findings(finished):
    code, output = run(finished[0])
    assert code == 0
    assert "Nothing to be done" in output
    assert output.endswith(summary_of(finished[0]))


def test_plain_snakemake_keeps_its_log_and_ends_with_the_same_findings(finished):
    project = finished[0]
    project.result("report.html").unlink()
    code, output = project.attempt()
    assert code == 0
    assert "Write the report" in output
    assert output.endswith(summary_of(project))


@pytest.mark.parametrize(("flag", "shown"), [("--dry-run", "Nothing to be done"), ("--dag", "digraph")])
def test_a_question_to_snakemake_gets_its_answer_and_no_findings(finished, flag, shown):
    code, output = run(finished[0], flag)
    assert code == 0
    assert shown in output
    assert "Report:" not in output


def test_a_failure_gives_its_cause_and_the_log(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "toy.csv").write_text("user,item,rating\n1,1,4\n2,1,3\n1,2,often\n")
    code, output = run(project)
    assert code == 1
    assert len(re.findall(r"^Error: Cannot make .*toy\.csv.*often", output, re.MULTILINE)) == 1
    assert "Traceback" not in output
    assert "Error in rule read" in Path(re.search(r"The run failed.*Log: (.*)\n$", output)[1]).read_text()


def test_ctrl_c_stops_it_and_says_that_it_can_resume(tmp_path):
    process = start(Project(tmp_path))
    assert any("% done" in line for line in process.stdout)
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode != 0
    assert output.splitlines()[-1].startswith("Stopped. Finished work is kept")
