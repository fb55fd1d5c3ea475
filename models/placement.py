"""Puts a network on the device where a search with it is fastest."""

import logging
import time
from collections.abc import Callable
from typing import Any

import jax

from ..engine.compiler.machine_code import processor
from ..engine.games import Game
from ..engine.position import Position
from ..engine.search.batching import evaluate
from ..engine.search.evaluators import Evaluator
from ..engine.search.searcher import threads_of
from ..engine.settings import Settings
from ..engine.support import batches, cache
from ..engine.support.backends import accelerator, chosen_kind
from ..engine.support.devices import current_device, host, on_device

log = logging.getLogger(__name__)

HOST_BATCH, ACCELERATOR_BATCH = 4, 64  # as in a search of about a second
TIMING_SECONDS = 0.2


def placed(make: Callable[[], Evaluator], game: Game, kind: str, identity: object) -> Evaluator:
    """`auto` times both devices, once for each `identity` of a network."""
    device = accelerator(kind)
    if device is None or chosen_kind(kind) != "auto":
        return _made_on(device or host(), make)
    threads = threads_of(Settings())
    key = cache.digest("placement", processor(), threads, device.device_kind, game, identity)
    if not (stored := cache.read(key)):
        on_host = threads * _rate(_made_on(host(), make), game, HOST_BATCH)
        elsewhere = _rate(_made_on(device, make), game, ACCELERATOR_BATCH)
        cache.write(key, stored := f"{on_host} {elsewhere}".encode())
    on_host, elsewhere = map(float, stored.split())
    log.info(
        f"searching on {device.device_kind if elsewhere > on_host else 'the CPU'}: this network"
        f" makes {elsewhere:,.0f} evaluations a second on {device.device_kind},"
        f" and {on_host:,.0f} on the CPU"
    )
    return _made_on(device if elsewhere > on_host else host(), make)


def _made_on(device: Any, make: Callable[[], Evaluator]) -> Evaluator:
    with on_device(device):
        evaluator = make()
    return evaluator if device == current_device() else jax.device_put(evaluator, device)


def _rate(evaluator: Evaluator, game: Game, size: int) -> float:
    states = batches.stack([Position.start(game).state] * size)
    evaluate(game, evaluator, states)  # compiles
    started, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < TIMING_SECONDS:
        evaluate(game, evaluator, states)
        calls += 1
    return calls * size / elapsed
