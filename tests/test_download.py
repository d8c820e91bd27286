"""Downloads, against a server on loopback."""

import hashlib
import http.server
import io
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from helpers import synthetic
from project import Project
from ratinglab import RatinglabError
from ratinglab.data.download import fetch
from ratinglab.files import cache_folder, read_json
from ratinglab.pipeline.session import Session


def archive(member):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr(zipfile.ZipInfo("set/README"), "Synthetic")
        file.writestr(zipfile.ZipInfo(member), synthetic().to_csv(index=False, header=False, sep="\t"))
    return buffer.getvalue()


GOOD, ESCAPING = archive("ml-100k/u.data"), archive("../../escaped/u.data")


def checksum(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        behaviour = self.path.split("/")[1]
        self.server.requests.append(behaviour)
        if behaviour == "missing":
            return self.send_error(404)
        content = {"wrong": GOOD[::-1], "escaping": ESCAPING}.get(behaviour, GOOD)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:500])
        time.sleep(1 if behaviour == "slow" else 0)
        return None if behaviour == "dropped" else self.wfile.write(content[500:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.urls = lambda *kinds: [f"http://127.0.0.1:{server.server_port}/{kind}/set.zip" for kind in kinds]
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """The cache has no dataset, but shares the compiled kernels."""
    (kernels := cache_folder() / "kernels").mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/kernels").symlink_to(kernels)
    monkeypatch.setenv("RATINGLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/datasets/set/set.zip"


def test_each_address_is_tried_and_the_cache_then_serves(server, cached):
    urls = server.urls("missing", "wrong", "dropped", "good", "slow")
    for _ in range(2):
        assert fetch("set", urls, checksum(GOOD)).read_bytes() == GOOD
    assert server.requests == ["missing", "wrong", "dropped", "good"]


@pytest.mark.parametrize(
    ("behaviour", "reason"), [("missing", "404"), ("wrong", "wrong checksum"), ("dropped", "broken")]
)
def test_a_failure_leaves_no_file_and_says_where_to_put_one(server, cached, behaviour, reason):
    with pytest.raises(RatinglabError, match=reason) as failure:
        fetch("set", server.urls(behaviour), checksum(GOOD))
    assert f"save it as {cached}" in str(failure.value)
    assert list(cached.parent.iterdir()) == []


def test_an_archive_placed_by_hand_is_accepted(server, cached):
    cached.parent.mkdir(parents=True)
    cached.write_bytes(GOOD)
    assert fetch("set", server.urls("missing"), f"md5:{hashlib.md5(GOOD).hexdigest()}") == cached
    assert server.requests == []


def downloading(folder, urls, content):
    project = Project(folder)
    project.config["datasets"] = ["ml-100k"]
    project.config["catalog"] = {"ml-100k": {"urls": urls, "checksum": checksum(content), "studies": []}}
    return project


@pytest.mark.slow
def test_two_projects_download_at_once(server, cached, tmp_path):
    projects = [downloading(tmp_path / name, server.urls("slow"), GOOD) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda project: project.run("results/ml-100k/summary.json"), projects))
    assert [read_json(project.result("ml-100k/summary.json"))["ratings"] for project in projects] == [1200, 1200]


@pytest.mark.slow
def test_a_failed_download_skips_its_dataset_and_the_next_run_tries_again(server, cached, tmp_path):
    project = Project(tmp_path / "a")
    project.config["datasets"] += ["dense"]
    project.config["catalog"]["toy"]["studies"] = []
    project.config["catalog"] |= {
        "set": {"urls": server.urls("missing"), "checksum": checksum(GOOD), "member": "ml-100k/u.data"},
        "dense": {"source": "set", "derive": {"core": 2}, "studies": []},
    }
    assert "download set" in project.run("-n")
    assert project.attempt("--unlock")[0] == 0
    assert server.requests == []

    code, output = project.attempt("results/manifest.json")
    assert code == 0, output
    assert f"save it as {cached}" in output
    assert server.requests == ["missing"]
    manifest = read_json(project.result("manifest.json"))
    assert manifest["config"]["datasets"] == ["toy"]
    assert manifest["skipped"] == {"dense": "Skipped dense. The download of set failed. The next run tries again."}

    project.config["catalog"]["set"]["urls"] = server.urls("good")
    assert "range_analysis dense" in project.run("results/dense/summary.json")
    cached.unlink()  # what is read already needs no download
    assert project.run("results/dense/summary.json") == set()
    assert server.requests == ["missing", "good"]


def test_a_cluster_job_skips_what_the_main_process_skipped(server, cached, tmp_path, monkeypatch):
    project = downloading(tmp_path / "a", server.urls("missing"), GOOD)
    project.config["datasets"] += ["toy"]
    project.config["catalog"]["toy"] = {"path": "toy.csv", "studies": ["small"]}
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "argv", ["snakemake"])

    def session(is_main):
        workflow = MagicMock(is_main_process=is_main, output_settings=SimpleNamespace(dryrun=False))
        workflow.modifier.path_modifier.modify = str
        return Session(workflow, project.config)

    main, job = session(is_main=True), session(is_main=False)
    assert main.experiment.datasets == ["toy"]
    assert job.manifest == main.manifest
    assert server.requests == ["missing"]


@pytest.mark.slow
def test_a_member_outside_its_folder_is_refused(server, tmp_path):
    code, output = downloading(tmp_path / "a", server.urls("escaping"), ESCAPING).attempt(
        "results/ml-100k/summary.json"
    )
    assert code != 0
    assert "points outside its folder" in output
    assert not list(tmp_path.parent.rglob("escaped"))
