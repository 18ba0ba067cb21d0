"""On a two-node Ray cluster: scan from S3, then scan while a node is killed. Run offline."""

import os
import sys
import threading
from pathlib import Path

import oddwatch
from oddwatch.parallel.cluster import offline_environment
from tests.support.programs import s3_server

archive, model, output = sys.argv[1:]
with s3_server(archive) as (environment, relay), offline_environment(is_local=True):
    os.environ |= {name: value for name, value in environment.items() if name.startswith("AWS_")}
    os.environ["XDG_CACHE_HOME"] = f"{output}/cache"
    from ray.cluster_utils import Cluster

    node = {"object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False, **node})
    doomed = [cluster.add_node(num_cpus=3, **node)]
    cluster.wait_for_nodes()

    def kill_the_node():
        cluster.remove_node(doomed.pop(), allow_graceful=False)

    def kill_once_scanning(progress):
        if progress.stage == "Scanning" and progress.done == 0:
            timer.start()

    timer = threading.Timer(0.7, kill_the_node)
    try:
        remote = oddwatch.scan("s3://cam2/", f"{output}/remote", model=model, ray=cluster.address)
        size = sum(path.stat().st_size for path in Path(archive, "cam2").iterdir())
        assert remote.events[0].clip and size <= relay.received < 1.3 * size, relay.received / size
        oddwatch.scan(
            archive,
            f"{output}/local",
            model=model,
            ray=cluster.address,
            clips=False,
            on_progress=kill_once_scanning,
        )
        assert not doomed, "the scan ended before the node was killed"
        oddwatch.learn(f"{archive}/cam2", f"{output}/cam2.model", ray=cluster.address)
    finally:
        cluster.shutdown()
