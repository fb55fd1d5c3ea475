"""How fast networks run on a CPU, against peers, and what their integers cost in accuracy.

Each of NETWORKS is a game, for its shipped network, or a file of KataGo's, for 19x19 Go. A peer
that is missing is skipped. All take turns on the same positions, and a rate is the harmonic mean
of the turns. On one core the clock is CPU time, so other load matters little. Linux only.
"""

import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

import click
import jax
import numpy as np
import psutil

from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import Game, Go, make_game
from plyzero.engine.position import Position
from plyzero.engine.runtime import configure_jax
from plyzero.engine.search.batching import evaluate
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches
from plyzero.models import layers
from plyzero.models.backends.passes import EXACT_NATIVE
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import find_model, load_model, load_weights
from plyzero.models.katago.model import KataModel
from plyzero.models.resnet.network import inputs_of
from plyzero.protocol.clients.gtp import GtpProcess
from plyzero.selfplay.match.fixtures import openings_for, round_robin
from plyzero.selfplay.match.players import EnginePlayer
from plyzero.selfplay.match.ratings import HeadToHead
from plyzero.selfplay.match.referee import play_games

from .shared.threads import compare_threads

Turn = Callable[[], float]  # does some work, and gives its rate

BATCH = 4  # as in a search on one thread
TURNS, TURN_SECONDS = 9, 0.1
FILE_SEARCHES, SHIPPED_SEARCHES = (100, 6), (400, 15)  # the visits of each, and how many
THREADED_VISITS = 2000  # with a shipped network
SEARCHED = (0.1, 0.4, 0.7)  # how far into a game, for the searches
MATCH_SECONDS = 0.02  # a move
OPENVINO_BATCHES, KATAGO_THREADS = (1, 4), (1, 4)  # the best of each counts
TIMEOUT = 600
PLYZERO = (sys.executable, "-P", "-m", "plyzero.cli")
KATAGO_CONFIG = """
logToStderr = false
logAllGTPCommunication = false
logSearchInfo = false
rules = chinese-kgs
allowResignation = false
resignThreshold = -1
ponderingEnabled = false
maxVisits = {visits}
numSearchThreads = {threads}
numEigenThreadsPerModel = {cores}
"""


def cores() -> int:
    return len(os.sched_getaffinity(0))


def clock() -> float:
    if cores() > 1:
        return time.perf_counter()
    # Linux numbers a process's CPU clock so. psutil's would count hundredths of a second.
    children = (~child.pid << 3 | 2 for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(map(time.clock_gettime, children))


def repeated(work: Callable[[], object], boards: int) -> Turn:
    def turn() -> float:
        started, deadline, done = clock(), time.process_time() + TURN_SECONDS, 0
        while time.process_time() < deadline:
            work()
            done += boards
        return done / (clock() - started)

    work()  # compiles
    return turn


def rates(workloads: dict[str, Turn], turns: int) -> dict[str, float]:
    samples = [[turn() for turn in workloads.values()] for _ in range(turns)]
    return dict(zip(workloads, (1 / np.mean(np.reciprocal(samples), 0)).tolist(), strict=True))


def report(measure: str, found: dict[str, float]) -> None:
    ours = found["plyzero"]
    print(f"  {measure} a second: {ours:,.1f}")
    for name, rate in list(found.items())[1:]:
        print(f"    {ours / rate:5.2f} times {name}, {rate:,.1f}", flush=True)


@cache
def positions_of(game: Game, count: int) -> list[Position]:
    """From games of the shipped network's raw policy, up to two moves for three cells."""
    evaluator, random, found = load_model(None, game).evaluator(), np.random.default_rng(0), []
    position = start = Position.start(game)
    while len(found) < count:
        found.append(position)
        logits = evaluate(game, evaluator, batches.stack([position.state])).logits[0]
        noisy = 2 * np.asarray(logits) + random.gumbel(size=len(logits))
        position = position.play(max(position.legal_actions, key=noisy.__getitem__))
        if position.is_over or 3 * position.ply > 2 * game.width * game.height:
            position = start
    return found


@compiled()
def forward(network: Any, inputs: layers.Arrays) -> layers.Arrays:
    return network(inputs, jax.numpy.ones(batches.length(inputs), bool))


def evaluations(evaluator: Any, inputs: layers.Arrays, batch: int) -> Turn:
    starts = range(0, batches.length(inputs), batch)
    parts = cycle([{name: array[k : k + batch] for name, array in inputs.items()} for k in starts])
    return repeated(lambda: jax.block_until_ready(forward(evaluator.forward, next(parts))), batch)


def is_transformer(weights: Any) -> bool:
    found = weights.contents.network.layers() if isinstance(weights, KataModel) else ()
    return any(isinstance(layer, layers.Attention) for layer in found)


def compare_passes(game: Game, weights: Any, usual: Any, exact: Any, states: Any) -> float:
    """Gives our rate."""
    is_katagos = isinstance(weights, KataModel)
    holder = weights.contents if is_katagos else weights
    inputs = usual.inputs(game, states)._asdict() if is_katagos else inputs_of(game, states)
    ours, batch = {"plyzero": usual, "float32": exact}, 1 if is_transformer(weights) else BATCH
    workloads = {name: evaluations(each, inputs, batch) for name, each in ours.items()}
    if is_transformer(weights):
        workloads["XLA"] = evaluations(weights.evaluator(Execution("convolution")), inputs, batch)
    elif find_spec("openvino") and find_spec("nncf"):
        from .shared.openvino_peer import workload

        for size in OPENVINO_BATCHES:
            peer = workload(holder.network, jax.device_get(holder.params), inputs, size, cores())
            workloads[f"OpenVINO's int8, of the trunk alone, in batches of {size}"] = repeated(
                peer, size
            )
    else:
        print("  OpenVINO is skipped: the `benchmarks` extra is not installed")
    with usual.on_threads(cores()):
        found = rates(workloads, TURNS)
    report("Evaluations", found)
    return found["plyzero"]


def compare_opinions(game: Game, usual: Any, exact: Any, positions: list[Position]) -> None:
    states = batches.stack([position.state for position in positions])
    rounded, expected = (evaluate(game, each, states) for each in (usual, exact))
    points = 50 * np.abs(rounded.value - expected.value)
    same = np.mean(rounded.logits.argmax(1) == expected.logits.argmax(1))
    print(
        f"  Against float32 in {len(positions):,} positions: win rates differ by"
        f" {points.mean():.3f} points, and {points.max():.2f} at most;"
        f" the same favourite move in {same:.1%}"
    )


def searches(program: GtpProcess, positions: list[Position], visits: int, *first: str) -> Turn:
    """From an empty tree and cache, in the next of the positions."""

    def seconds_for(position: Position) -> float:
        names = (position.format(move.action) for move in position.moves)
        plays = (f"play {'bw'[ply % 2]} {name}" for ply, name in enumerate(names))
        program.send_all(["clear_board", *plays, *first])
        started = clock()
        program.send(f"genmove {'bw'[position.ply % 2]}")
        return clock() - started

    seconds_for(positions[-1])  # compiles
    each = cycle(positions)
    return lambda: visits / seconds_for(next(each))


def searched_positions(game: Game) -> list[Position]:
    longest = max(positions_of(game, game.width * game.height), key=lambda each: each.ply)
    line = Position.start(game).replay(longest.moves)
    return [line[int(share * len(line))] for share in SEARCHED]


def compare_searches(
    game: Game, model: str, visits: int, turns: int, katago: str | None, release: str | None
) -> None:
    positions = searched_positions(game)
    settings = (f"max_simulations {visits}", "max_time 0", "early_stop 0", "resign_below 0")
    settings += ("use_solver 0", "reuse_subtree 0", f"num_threads {cores()}")
    with ExitStack() as stack:

        def started(*command: str) -> GtpProcess:
            program = stack.enter_context(closing(GtpProcess(command, TIMEOUT)))
            program.send(f"boardsize {game.width}")
            return program

        def engine(*command: str) -> Turn:
            program = started(*command, "--game", game.name, "--model", model, "--device", "cpu")
            program.send_all([f"param {setting}" for setting in settings])
            return searches(program, positions, visits)

        workloads = {"plyzero": engine(*PLYZERO)}
        if release:
            workloads["the release"] = engine(*shlex.split(release))
        for threads in (load * cores() for load in KATAGO_THREADS if katago):
            config = Path(stack.enter_context(tempfile.TemporaryDirectory()), "gtp.cfg")
            config.write_text(KATAGO_CONFIG.format(visits=visits, threads=threads, cores=cores()))
            program = started(str(katago), "gtp", "-config", str(config), "-model", model)
            workloads[f"KataGo with {threads} search threads"] = searches(
                program, positions, visits, "clear_cache"
            )
        report(f"Visits, in searches of {visits:,},", rates(workloads, turns))


def play_match(game: Game, usual: Any, exact: Any, games: int) -> None:
    settings = Settings(10**6, max_time=MATCH_SECONDS, use_solver=False, num_threads=1)
    players = {"int16": EnginePlayer(usual, settings), "float32": EnginePlayer(exact, settings)}
    fixtures = round_robin(list(players), openings_for(game, [], seed=0), games // 2)
    wall, time.perf_counter = time.perf_counter, time.process_time
    played = list(play_games(players, partial(next, fixtures, None)))
    time.perf_counter = wall
    results = HeadToHead.of((each.result for each in played), *players)
    low, high = results.elo_interval()
    print(
        f"  Against float32 on {game.size_text} at {MATCH_SECONDS} s of CPU time a move:"
        f" {results.score:.1%} of {len(played)} games,"
        f" {results.elo:+.0f} Elo ({low:+.0f} to {high:+.0f})"
    )


@click.command(help=__doc__)
@click.argument("networks", nargs=-1, required=True)
@click.option("--katago", help="KataGo's program.")
@click.option("--release", help="The command of another plyzero, for the shipped networks.")
@click.option("--cores", "core_count", default=1)
@click.option(
    "--positions", default=0, help="For the accuracy. By default, about a second's worth."
)
@click.option(
    "--games", default=0, help="Of a match against float32, in Go on 9x9, and nothing else."
)
@click.option("--only-threads", is_flag=True, help="Nothing but all cores against one.")
def main(
    networks: list[str],
    katago: str | None,
    release: str | None,
    core_count: int,
    positions: int,
    games: int,
    only_threads: bool,
) -> None:
    all_cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, all_cores[-core_count:])
    configure_jax()
    for name in networks:
        print(Path(name).name, flush=True)
        is_file = Path(name).is_file()
        game = Go(*[9 if games else 19] * 2) if is_file or name == Go.name else make_game(name)
        weights = load_weights(path := name if is_file else str(find_model(name, game)), game)
        usual, exact = (weights.evaluator(each, probes=True) for each in (None, EXACT_NATIVE))
        if games:
            play_match(game, usual, exact, games)
            continue
        if len(all_cores) > 1:  # late in a game, a proof may end the search at once
            visits, early = (
                FILE_SEARCHES[0] if is_file else THREADED_VISITS,
                searched_positions(game)[:2],
            )
            compare_threads(usual, early, visits, all_cores)
        if only_threads:
            continue
        known = positions_of(game, area := game.width * game.height)
        states = batches.stack([each.state for each in known[:: area // 16][:16]])
        rate = compare_passes(game, weights, usual, exact, states)
        wanted = positions or int(rate)
        known = positions_of(game, max(wanted, area))
        compare_opinions(game, usual, exact, known[:: len(known) // wanted][:wanted])
        peers = (katago, None) if is_file else (None, release)
        if not any(peers):
            print(f"  {'KataGo' if is_file else 'The release'} is skipped: it is not given")
        elif is_transformer(weights):
            print("  KataGo is skipped: 1.16 runs no transformer")
        else:
            compare_searches(game, path, *(FILE_SEARCHES if is_file else SHIPPED_SEARCHES), *peers)


if __name__ == "__main__":
    main()
