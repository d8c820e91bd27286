"""Containers, small memories, forks, interrupts and folders that cannot be written."""

import gc
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pytest
from snakemake.cli import parse_args

import ratinglab
from helpers import planted
from ratinglab import RatinglabError, kernels, machine
from ratinglab.cli import workflow
from ratinglab.data.readers import rows
from ratinglab.models.base import Size, refuse_too_large
from ratinglab.models.ease import Ease
from ratinglab.models.simple_lists import Popularity
from ratinglab.models.solvers.ease import EaseSolver
from ratinglab.study.running import Task, run_tasks

RATINGS = planted(users=60)


@pytest.mark.parametrize(
    ("own", "files", "memory", "cores"),
    [
        ("0::/", {"memory.max": "500000000", "cpu.max": "150000 100000"}, 500_000_000, 2),
        ("0::/a/b", {"a/memory.max": "7000000", "a/b/memory.max": "max", "a/b/cpu.max": "max 100000"}, 7_000_000, 8),
        (
            "4:memory:/docker/x\n1:cpu,cpuacct:/docker/x",
            {"memory/memory.limit_in_bytes": "9000000", "cpu/cpu.cfs_quota_us": "5", "cpu/cpu.cfs_period_us": "10"},
            9_000_000,
            1,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "10"}, 10**9, 8),
    ],
)
def test_a_containers_limits_hold(tmp_path, monkeypatch, own, files, memory, cores):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: SimpleNamespace(total=10**9))
    assert (machine.available_memory(), machine.available_cores()) == (memory, cores)


def test_a_limit_on_addresses_holds(monkeypatch):
    limit = machine.psutil.Process().memory_info().vms + 200_000_000
    monkeypatch.setattr(machine.resource, "getrlimit", lambda kind: (limit, limit))
    assert machine.available_memory() == pytest.approx(200_000_000, rel=0.05)


def test_the_limit_counts_the_process_and_stops_one_that_outgrows_it(monkeypatch):
    monkeypatch.setattr(machine, "_resident", lambda: 300_000_000)
    with pytest.raises(RatinglabError, match=r"needs at least 450 MB .* only 100 MB. .*`memory='700MB'`"):
        ratinglab.compare(RATINGS, memory="100MB")
    assert len(ratinglab.compare(RATINGS, memory="700MB", transforms="none", models="popularity", progress=False).table)
    with machine.memory_limit("700MB"):
        machine.reserve_for_data(50_000_000)
        assert (machine.total_memory(), machine.available_memory()) == (700_000_000, 200_000_000)
        monkeypatch.setattr(machine, "_resident", lambda: 701_000_000)
        with pytest.raises(RatinglabError, match="needs at least 701 MB"):
            refuse_too_large([Popularity()], Size(10, 5, 5))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_study_stays_within_the_memory_that_its_refusal_advises(tmp_path):
    RATINGS.to_csv(tmp_path / "a.csv", index=False)
    program = "from ratinglab.cli.app import main\ntry: main()\nfinally: print(open('/proc/self/status').read())"
    command = [sys.executable, "-c", program, "compare", "a.csv", "--quick", "--transform", "none", "--cores", "1"]
    run = partial(subprocess.run, cwd=tmp_path, capture_output=True, text=True)
    size = 100
    for _ in range(3):  # before the data is read, and then with it
        if (done := run([*command, "--memory", f"{size}MB"])).returncode:
            size = int(re.search(r"`--memory (\d+)MB`", done.stderr)[1])
        else:
            break
    assert done.returncode == 0 and 100e6 < int(re.search(r"VmHWM:\s*(\d+)", done.stdout)[1]) * 1024 < size * 1e6


@pytest.mark.usefixtures("empty_process")
def test_the_memory_that_was_asked_for_reaches_workers_and_then_ends():
    seen, before = [], machine.available_memory()
    with machine.memory_limit("0.25 GB"):
        run_tasks([Task(lambda: seen.append(machine.available_memory()))], 2)
    assert (seen, machine.available_memory()) == ([250_000_000], before)


@pytest.mark.parametrize("size", ["8", "plenty", "-1GB"])
def test_a_size_needs_its_unit(size):
    with pytest.raises(RatinglabError, match="`memory` takes a size with its unit"):
        ratinglab.compare(RATINGS, memory=size)


def test_a_model_that_cannot_fit_is_refused_before_it_starts(cli, monkeypatch):
    monkeypatch.setattr(Popularity, "memory", lambda self, size: 10**15)
    monkeypatch.setattr(Popularity, "train", lambda *arguments: pytest.fail("It started."))
    RATINGS[::2].to_csv("a.csv", index=False)
    RATINGS[1::2].to_csv("b.csv", index=False)
    for command in (["compare", "a.csv"], ["evaluate", "a.csv", "b.csv"], ["recommend", "a.csv"]):
        assert "The model 'popularity' needs about 1000000.0 GB" in cli(*command, "--model", "popularity").err
    assert not list(Path().rglob("*.npz"))


def test_the_setting_that_a_refusal_advises_fits(cli, empty_process):
    class Wide(ratinglab.Model):
        width: int = 64

        def memory(self, size):
            return self.width * 10**7

        def fit(self, weights):
            return lambda users: weights[users].toarray()

    options = {"models": Wide, "transforms": "none", "memory": "100MB", "progress": False}
    with pytest.raises(RatinglabError, match=r"'Wide' needs about 640 MB .* 100 MB .*settings=\{'Wide.width': 4\}"):
        ratinglab.compare(RATINGS, **options)
    assert "Wide" in set(ratinglab.compare(RATINGS, settings={"Wide.width": 4}, **options).table["model"])


def test_a_refusal_advises_another_form_that_fits(empty_process):
    size = Size(3_000_000, 30_000, 19_000)
    with machine.memory_limit("2GB"):
        with pytest.raises(RatinglabError, match="It would fit with `--set form=auto`"):
            refuse_too_large([Ease(form="dense")], size)
        refuse_too_large([Ease(form="auto")], size)


@pytest.mark.parametrize(
    "error",
    [
        pa.ArrowMemoryError("realloc of size 64 failed"),
        pa.ArrowException("Unknown error: Failed to launch worker thread: Resource temporarily unavailable"),
        RuntimeError("can't start new thread"),
        MemoryError(),
    ],
)
def test_a_sound_file_is_not_called_damaged_for_lack_of_memory(cli, monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(rows, "_chunks", fail)
    RATINGS.to_csv("sound.csv", index=False)
    assert cli("inspect", "sound.csv").err == "Error: There is not enough memory to read sound.csv."


def test_a_blas_limit_that_each_thread_keeps_reaches_every_worker(monkeypatch):
    """As with OpenMP and MKL."""
    own, seen, together = threading.local(), [], threading.Barrier(2, timeout=30)

    @contextmanager
    def limit(limits, user_api):
        before, own.threads = getattr(own, "threads", 8), limits
        yield
        own.threads = before

    def look(*task):
        together.wait()
        seen.append(getattr(own, "threads", 8))

    monkeypatch.setattr(kernels, "_thread_pools", lambda modules: SimpleNamespace(limit=limit))
    run_tasks([Task(look), Task(look)], 2)
    kernels.run_all(look, range(2), 2)
    assert seen == [1, 1, 1, 1]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_work_in_a_forked_child():
    kernels.run_all(time.sleep, [0.01] * 4, 2)
    child = multiprocessing.get_context("fork").Process(target=kernels.run_all, args=(time.sleep, [0.01] * 4, 2))
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0


def test_an_interrupt_stops_the_workers(request):
    # A job in the background starts with interrupts ignored.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )
    calls, before = [], set(threading.enumerate())

    def rule(ratings):
        calls.append(len(ratings))
        if len(calls) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.3)
        return ratings

    with pytest.raises(KeyboardInterrupt):
        ratinglab.compare(RATINGS, transforms=rule, models="popularity", cores=1, progress=False)
    for worker in set(threading.enumerate()) - before:
        worker.join(30)
    assert len(calls) == 1


def test_kernels_run_without_a_cache_folder(tmp_path):
    (tmp_path / "a file").touch()
    (tmp_path / "__pycache__").touch()  # so that Numba finds no place of its own either
    script = tmp_path / "script.py"
    script.write_text("from ratinglab.kernels import kernel\n@kernel\ndef double(x): return 2 * x\nprint(double(4))")
    nowhere = dict.fromkeys(("RATINGLAB_CACHE", "XDG_CACHE_HOME", "HOME"), str(tmp_path / "a file"))
    done = subprocess.run([sys.executable, script], env=os.environ | nowhere, capture_output=True, text=True)
    assert done.stdout == "8\n", done.stderr
    assert "Set RATINGLAB_CACHE" in done.stderr


def test_the_announced_memory_is_no_more_than_was_allowed(cli, empty_process):
    RATINGS.to_csv("a.csv", index=False)
    done = cli("compare", "a.csv", "--quick", "--transform", "none", "--memory", "900MB")
    assert "up to 900 MB of memory" in done.err


def test_a_search_holds_one_windows_fit_where_memory_is_short_and_answers_the_same(monkeypatch, request):
    gc.disable()  # a fit must be freed without it
    request.addfinalizer(gc.enable)
    solvers, held, make = weakref.WeakSet(), [], EaseSolver.fit

    def fit(self, regularization):
        solvers.add(self)
        held.append(len(solvers))
        return make(self, regularization)

    monkeypatch.setattr(EaseSolver, "fit", fit)
    options = {"transforms": "learned", "quick": True, "windows": 3, "cores": 1, "progress": False}
    roomy = ratinglab.compare(RATINGS, **options)
    assert max(held) > 2 and not solvers
    held.clear()
    monkeypatch.setattr(machine, "_resident", lambda: 10**9)
    short = ratinglab.compare(RATINGS, memory="1200MB", **options)
    assert max(held) == 1 and short.table.equals(roomy.table)


@pytest.mark.parametrize("given", [[], ["--cores", "all"], ["-call"], ["--cores=all"]])
def test_run_takes_the_containers_share_of_the_cores(monkeypatch, given):
    monkeypatch.setattr(workflow, "available_cores", lambda: 3)
    assert parse_args(workflow.snakemake_arguments(given))[1].cores == 3


def test_a_target_after_the_config_is_not_read_as_another_config():
    config, target = ["--configfile", "config/papers.yaml"], "results/report.html"
    with pytest.raises(RatinglabError, match="name it before --configfile"):
        workflow.snakemake_arguments([*config, "results/no-such.parquet"])
    assert parse_args(workflow.snakemake_arguments([target, *config]))[1].targets == [target]


def test_each_kind_of_processor_has_its_own_kernels(monkeypatch):
    ours = kernels.kernel_folder()
    monkeypatch.setattr(kernels, "get_host_cpu_features", lambda: "+sse2")
    assert kernels.kernel_folder() != ours and kernels.kernel_folder().parent == ours.parent
