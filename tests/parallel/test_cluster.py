"""Real Ray clusters and a real S3 server, on loopback."""

import os
import shutil
import subprocess
import sys

import pytest

import oddwatch
from oddwatch.model.file import fingerprint
from tests.support import programs
from tests.support.archive import outcome
from tests.support.footage import rows
from tests.support.programs import ODDWATCH, program, s3_server, without_network


def run_offline(*command):
    pytest.importorskip("ray", reason="Ray needs Python 3.14")
    environment = os.environ | {"RAY_worker_niceness": "0"}  # or the other tests starve them
    done = subprocess.run(
        without_network(command), capture_output=True, text=True, timeout=400, env=environment
    )
    assert done.returncode == 0, done.stderr


def test_a_local_cluster_gives_the_same_results(archive, model, expected, tmp_path):
    run_offline(
        *ODDWATCH, "scan", archive, "-m", model, "-o", tmp_path, "--no-clips", "--ray", "local"
    )
    assert outcome(tmp_path) == expected


def test_two_nodes_fetch_footage_once_and_losing_one_loses_nothing(
    archive, model, expected, tmp_path
):
    run_offline(sys.executable, "-m", "tests.parallel.lose_a_node", archive, model, tmp_path)
    assert outcome(tmp_path / "local") == expected
    assert not list(tmp_path.glob("cache/oddwatch/*"))
    assert fingerprint(oddwatch.load_model(tmp_path / "cam2.model")) == fingerprint(
        oddwatch.learn(archive / "cam2")
    )


def test_footage_and_results_on_s3(archive, model, expected, tmp_path):
    bucket = tmp_path / "server/bucket"
    shutil.copytree(archive / "cam2", bucket / "cam2")
    with s3_server(bucket.parent) as (environment, _):
        for machine, footage in (
            ("first", "s3://bucket/cam2/20270103_120000.mp4"),
            ("second", "s3://bucket/cam2/20270101_120000.mp4"),
        ):
            cache = {"XDG_CACHE_HOME": str(tmp_path / machine)}
            done = programs.oddwatch(
                "scan", footage, "-m", model, "-o", "s3://bucket/out", env=environment | cache
            )
            assert done.returncode == 0 and "s3://bucket/out/report.html" in done.stdout, (
                done.stderr
            )
            (event,) = outcome(bucket / "out")[1]
        assert (
            programs.oddwatch(
                "scan",
                "s3://bucket/cam2",
                "-m",
                model,
                "-o",
                "s3://bucket/out",
                "-j",
                "2",
                env=environment | cache,
            ).returncode
            == 0
        )
        refused = programs.oddwatch(
            "scan",
            "s3://bucket/cam2",
            "-o",
            tmp_path / "x",
            env=environment | {"AWS_SECRET_ACCESS_KEY": "wrong"},
        )
    assert refused.returncode == 1
    assert (
        event["source"].startswith("s3://bucket/cam2/")
        and (bucket / "out" / event["clip"]).exists()
    )
    local = [line.rpartition(",")[2] for line in expected[0].splitlines() if "/cam2/" in line]
    assert [row["score"] for row in rows(bucket / "out/scores.csv")] == local


def test_remote_footage_is_fetched_once_and_not_left_behind(data, tmp_path):
    """Though it is surveyed, learned from, scanned and cut into clips, by several processes."""
    bucket = tmp_path / "server/bucket"
    bucket.mkdir(parents=True)
    for name in ("a.mp4", "b.mp4"):
        command = [program("ffmpeg"), "-v", "error", "-i", data / "changes/cars.mp4", "-t", "12"]
        subprocess.run([*command, "-preset", "ultrafast", "-crf", "4", bucket / name], check=True)
    sizes = [path.stat().st_size for path in bucket.iterdir()]
    assert min(sizes) > 2 << 20, "each has several blocks"
    with s3_server(bucket.parent) as (environment, relay):
        options = ("-o", tmp_path / "remote", "-j", 2, "--sensitivity", 5)
        done = programs.oddwatch("scan", "s3://bucket/", *options, env=environment)
    assert done.returncode == 0 and list(tmp_path.glob("remote/clips/*.mp4")), done.stderr
    assert sum(sizes) <= relay.received < 1.1 * sum(sizes)
    assert {path.name for path in tmp_path.glob("remote/.oddwatch/*")} == {"lock", "written.json"}
