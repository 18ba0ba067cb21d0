"""On a two-node Ray cluster: scan from S3, then scan while a node is killed. Run offline."""

import os
import sys
import threading
from pathlib import Path

import oddwatch
from tests.support.nodes import share_read, two_nodes

archive, model, output = map(Path, sys.argv[1:])
os.environ["XDG_CACHE_HOME"] = str(output / "cache")
with two_nodes(archive) as (cluster, larger, relay):
    share = share_read(archive / "cam2", model, output / "remote", cluster, relay)
    assert 1 <= share < 1.3, share
    doomed = [larger]

    def kill_the_node():
        cluster.remove_node(doomed.pop(), allow_graceful=False)

    def kill_once_scanning(progress):
        if progress.stage == "Scanning" and progress.done == 0:
            timer.start()

    timer = threading.Timer(0.7, kill_the_node)
    options = {"model": model, "ray": cluster.address, "on_progress": kill_once_scanning}
    oddwatch.scan(archive, output / "local", clips=False, **options)
    assert not doomed, "the scan ended before the node was killed"
    oddwatch.learn(archive / "cam2", output / "cam2.model", ray=cluster.address)
