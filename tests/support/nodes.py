"""A Ray cluster of two nodes, and an S3 server. Use it without a network.

python -m tests.support.nodes BUCKET MODEL OUTPUT prints the share of the bucket that a scan reads.
"""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

import oddwatch
from oddwatch.parallel.cluster import offline_environment
from tests.support.programs import s3_server


@contextmanager
def two_nodes(buckets):
    """Gives the cluster, its larger node, and the S3 server's relay."""
    with s3_server(buckets) as (environment, relay), offline_environment(is_local=True):
        from ray.cluster_utils import Cluster

        os.environ |= {name: value for name, value in environment.items() if "AWS_" in name}
        node = {"object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
        cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False, **node})
        larger = cluster.add_node(num_cpus=3, **node)
        cluster.wait_for_nodes()
        try:
            yield cluster, larger, relay
        finally:
            cluster.shutdown()


def share_read(bucket, model, output, cluster, relay):
    results = oddwatch.scan(f"s3://{bucket.name}/", output, model=model, ray=cluster.address)
    assert any(event.clip for event in (*results.events, *results.top_moments))
    return relay.received / sum(path.stat().st_size for path in bucket.iterdir())


if __name__ == "__main__":
    bucket, model, output = map(Path, sys.argv[1:])
    with two_nodes(bucket.parent) as (cluster, _, relay):
        sys.stdout.write(str(share_read(bucket, model, output, cluster, relay)))
