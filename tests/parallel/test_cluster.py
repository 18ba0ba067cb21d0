"""Real Ray clusters and a real S3 server, on loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import oddwatch
from oddwatch.model.file import fingerprint
from tests.support import programs
from tests.support.archive import outcome
from tests.support.footage import rows
from tests.support.programs import ODDWATCH, free_port, program, running, without_network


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


def test_losing_one_of_two_nodes_loses_nothing(archive, model, expected, tmp_path):
    run_offline(
        sys.executable, Path(__file__).with_name("lose_a_node.py"), archive, model, tmp_path
    )
    assert outcome(tmp_path) == expected
    assert fingerprint(oddwatch.load_model(tmp_path / "cam2.model")) == fingerprint(
        oddwatch.learn(archive / "cam2")
    )


def test_footage_and_results_on_s3(archive, model, expected, tmp_path):
    bucket, port = tmp_path / "server/bucket", free_port()
    shutil.copytree(archive / "cam2", bucket / "cam2")
    environment = {
        **os.environ,
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": "s3cret-word",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    serve = [
        program("rclone"),
        "serve",
        "s3",
        bucket.parent,
        "--addr",
        f"127.0.0.1:{port}",
        "--auth-key",
        "tester,s3cret-word",
    ]
    with running(serve, port):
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
