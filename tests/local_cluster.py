"""A real Ray cluster on loopback. It prints its address, and stops when standard input ends."""

import sys

import ray
from ray._private.node import Node

# Even with usage statistics off, this process asks cloud metadata servers where it runs.
Node.start_api_server = lambda *_, **__: None

cluster = ray.init(
    "local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=2**28
)
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
