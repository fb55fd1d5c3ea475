"""Self-play workers on a Ray cluster, and cluster nodes that talk to nobody else.

Left alone, Ray reaches out in three ways, each closed here:
- its API server asks cloud metadata services where it runs, even with the dashboard and the
  usage statistics off;
- its TPU detection asks Google's metadata service;
- it finds its own address by opening a socket towards a public name server.
"""

import json
import logging
import os
import socket
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from ...engine.errors import InputError
from ...engine.games import GAMES
from ...engine.runtime import limit_threads
from ...engine.support import own_games, own_networks
from ...engine.support.devices import current_device
from .pools import RemotePool
from .workers import SelfPlayWorker, Task, TaskResult

log = logging.getLogger(__name__)

QUIET_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0"}
# With this, Ray's processes take their address from their node, or else use loopback.
NO_ADDRESS_PROBE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
CONNECT_SECONDS = 5


def _import_ray() -> Any:
    os.environ.update(QUIET_ENVIRONMENT)
    try:
        import ray
    except ImportError:
        raise InputError(
            "Ray is not installed; in plyzero's folder: pip install '.[ray]'"
        ) from None
    return ray


def run_node(ip: str, port: int, join: str | None, workers: int, extra: tuple[str, ...]) -> None:
    """`ray start`, until the process is stopped. `extra` are further options for it."""
    _import_ray()
    from ray._private import node, services
    from ray.scripts.scripts import start

    if not hasattr(node.Node, "start_api_server"):
        raise InputError("this version of Ray cannot be kept from querying cloud metadata")
    node.Node.start_api_server = lambda *_, **__: None
    services.get_node_ip_address = lambda *_, **__: ip
    os.environ.update(NO_ADDRESS_PROBE)  # after the import, where it would forbid joining
    role = [f"--address={join}"] if join else ["--head", f"--port={port}", "--no-monitor"]
    options = [
        f"--node-ip-address={ip}",
        f"--num-cpus={workers}",
        f"--resources={json.dumps({'TPU': 0})}",
        "--disable-usage-stats",
        "--block",
    ]
    start.main([*role, *options, *extra], standalone_mode=False)


class _Actor(SelfPlayWorker):
    def __init__(self) -> None:
        super().__init__()
        limit_threads(1)

    def back_end(self) -> str:
        return current_device().platform


class RayWorker:
    def __init__(self, ray: Any, gpus: int) -> None:
        self._ray = ray
        self.loss_errors = (ray.exceptions.RayActorError, ray.exceptions.ObjectLostError)
        options = {"num_cpus": 1, "num_gpus": gpus, "scheduling_strategy": "SPREAD"}
        self._actor = ray.remote(**options)(_Actor).remote()
        self._actor.back_end.remote().future().add_done_callback(partial(_report_back_end, gpus))

    def submit(self, task: Task) -> Future[TaskResult]:
        return self._actor.run.remote(task).future()

    def close(self) -> None:
        self._ray.kill(self._actor)


def _report_back_end(gpus: int, answer: Future[str]) -> None:
    if answer.exception():
        return  # its first task will say why
    if gpus and answer.result() == "cpu":
        log.warning("a worker has a GPU but runs on the CPU; install the cuda extra on its host")
    elif answer.result() != "cpu":
        log.info(f"a worker runs on a {answer.result().upper()}")


def gpus_of_workers(nodes: Sequence[Mapping[str, float]], workers: int | None) -> list[int]:
    """From each node's resources. Every worker takes one of its node's CPU places."""
    places = [(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in nodes]
    with_gpu, room = sum(map(min, places)), sum(cpus for cpus, _ in places)
    size = workers or with_gpu + sum(cpus for cpus, gpus in places if not gpus)
    if not 0 < size <= room:
        raise InputError(f"the Ray cluster has room for {room} workers, not for {max(size, 1)}")
    return [int(index < with_gpu) for index in range(size)]


def cluster_pool(address: str, workers: int | None) -> RemotePool:
    """By default one worker for each GPU, and one for each core of the nodes that have none."""
    _check_reachable(address)
    os.environ.update(NO_ADDRESS_PROBE)
    ray = _import_ray()
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from error
    # The other nodes lack a user's own game or network, so its module travels with the tasks.
    for rules in own_games.allowed_classes().values():
        if rules.name not in GAMES:
            ray.cloudpickle.register_pickle_by_value(sys.modules[rules.__module__])
    for network in own_networks.allowed_classes().values():
        ray.cloudpickle.register_pickle_by_value(sys.modules[network.__module__])
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return RemotePool([partial(RayWorker, ray, gpus) for gpus in gpus_of_workers(nodes, workers)])


def _check_reachable(address: str) -> None:
    """Ray would retry for minutes, and takes some words as an order to start its own cluster."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"--ray takes the head node's HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from error
