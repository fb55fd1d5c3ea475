"""Visits a second against KataGo's CPU build, with the same network, positions and cores.

    python benchmarks/against_katago.py KATAGO NETWORK... [--visits 200] [--cores 1 2]

Both are driven over GTP, from an empty tree and cache, and take turns. The positions
are from a game of the shipped network. Linux only.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from plyzero.protocol.clients.gtp import GtpProcess

SIDE = 19
MOVE_NUMBERS = (20, 90, 160)
TIMEOUT = 3600
CONFIG = """
logToStderr = false
logAllGTPCommunication = false
logSearchInfo = false
rules = chinese-kgs
allowResignation = false
resignThreshold = -1
ponderingEnabled = false
maxVisits = {visits}
numSearchThreads = {threads}
numEigenThreadsPerModel = {servers}
"""


def started(stack: ExitStack, command: list[str], *settings: str) -> GtpProcess:
    program = stack.enter_context(closing(GtpProcess(command, TIMEOUT)))
    for line in (f"boardsize {SIDE}", *settings):
        program.send(line)
    return program


def plyzero(stack: ExitStack, network: str, visits: int) -> GtpProcess:
    command = [sys.executable, "-P", "-m", "plyzero.cli", "--game", "go", "--model", network]
    settings = (f"max_simulations {visits}", "max_time 0", "early_stop 0", "resign_below 0")
    return started(stack, [*command, "--device", "cpu"], *(f"param {line}" for line in settings))


def katago(stack: ExitStack, path: str, network: str, **limits: int) -> GtpProcess:
    config = Path(stack.enter_context(tempfile.TemporaryDirectory()), "gtp.cfg")
    config.write_text(CONFIG.format(**limits))
    return started(stack, [path, "gtp", "-config", str(config), "-model", network])


def seconds_for(program: GtpProcess, moves: list[str], is_katago: bool) -> float:
    plays = (f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves))
    for line in ("clear_board", *plays, *["clear_cache"] * is_katago):
        program.send(line)
    start = time.perf_counter()
    program.send(f"genmove {'bw'[len(moves) % 2]}")
    return time.perf_counter() - start


def compare(
    path: str, network: str, visits: int, cores: int, loads: list[int], game: list[str]
) -> str:
    with ExitStack() as stack:
        programs = {0: plyzero(stack, network, visits)} | {
            threads: katago(stack, path, network, visits=visits, threads=threads, servers=cores)
            for threads in (load * cores for load in loads)
        }
        for line in ("param max_simulations 2", "genmove b", f"param max_simulations {visits}"):
            programs[0].send(line)  # compiles
        seconds = dict.fromkeys(programs, 0.0)
        for number in MOVE_NUMBERS:
            for threads, program in programs.items():
                seconds[threads] += seconds_for(program, game[:number], is_katago=threads > 0)
    rates = {threads: visits * len(MOVE_NUMBERS) / total for threads, total in seconds.items()}
    ours = rates.pop(0)
    theirs = ", ".join(f"{rate:.1f} with {threads} threads" for threads, rate in rates.items())
    return f"plyzero {ours:.1f}; KataGo {theirs}; ratio {ours / max(rates.values()):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("katago")
    parser.add_argument("networks", nargs="+")
    parser.add_argument("--visits", type=int, nargs="+", default=[200], help="for each network")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument(
        "--threads", type=int, nargs="+", default=[1, 2, 4], help="KataGo's, a core"
    )
    arguments, available = parser.parse_args(), sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        player = plyzero(stack, "go", visits=1)
        game = [player.send(f"genmove {'bw'[ply % 2]}") for ply in range(max(MOVE_NUMBERS))]
    for index, network in enumerate(arguments.networks):
        visits = arguments.visits[min(index, len(arguments.visits) - 1)]
        for cores in arguments.cores:
            os.sched_setaffinity(0, available[:cores])
            result = compare(arguments.katago, network, visits, cores, arguments.threads, game)
            print(f"{Path(network).name}, cores {cores}: {result}", flush=True)


if __name__ == "__main__":
    main()
