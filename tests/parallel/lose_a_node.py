"""Scan on a two-node Ray cluster, and kill the node that is working. Run without a network."""

import sys
import threading

import oddwatch
from oddwatch.parallel.cluster import offline_environment

archive, model, output = sys.argv[1:]
with offline_environment(is_local=True):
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
        oddwatch.scan(
            archive,
            output,
            model=model,
            ray=cluster.address,
            clips=False,
            on_progress=kill_once_scanning,
        )
        assert not doomed, "the scan ended before the node was killed"
        oddwatch.learn(f"{archive}/cam2", f"{output}/cam2.model", ray=cluster.address)
    finally:
        cluster.shutdown()
