"""Time from launching the engine to its replies, against JAX's own start, and peak memory.

It uses a cache of its own, which it first warms for 11x11 and 19x19. Unix only.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

ENGINE = [sys.executable, "-P", "-m", "plyzero.cli"]
BRAIN = [sys.executable, "-P", "-c", "from plyzero.cli.pbrain import main; main()"]
BARE_JAX = [sys.executable, "-c", "import jax.numpy as j; j.zeros(1)"]
HANDSHAKE = ["name", "version", "protocol_version", "list_commands"]
FIRST_MOVE = ["param max_time 0.1", "genmove b"]
NEW_SIZES = (8, 9, 10, 12, 14)


class Conversation(NamedTuple):
    seconds: float
    last_seconds: float  # for the last command alone
    megabytes: float
    log: str


def converse(commands: list[str], program: list[str] = ENGINE) -> Conversation:
    """Sends each command once the one before is answered, as a GUI does."""
    with tempfile.TemporaryFile("w+") as log:
        started = asked = time.perf_counter()
        pipe = subprocess.PIPE
        engine = subprocess.Popen(program, stdin=pipe, stdout=pipe, stderr=log, text=True)
        for command in commands:
            asked = time.perf_counter()
            print(command, file=engine.stdin, flush=True)
            while (line := engine.stdout.readline()).startswith("MESSAGE") or (
                program is ENGINE and line.rstrip("\n")
            ):
                pass
        ended = time.perf_counter()
        engine.stdin.close()
        peak = os.wait4(engine.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        log.seek(0)
        return Conversation(ended - started, ended - asked, peak / 1e6, log.read().strip())


def bare_seconds() -> float:
    started = time.perf_counter()
    subprocess.run(BARE_JAX, check=True)
    return time.perf_counter() - started


def report_times() -> None:
    print(f"handshake, slowest of 10: {max(converse(HANDSHAKE).seconds for _ in range(10)):.2f} s")
    rounds = [
        (bare_seconds(), converse(FIRST_MOVE), converse([f"boardsize {size}", *FIRST_MOVE]))
        for size in NEW_SIZES
    ]
    bare = statistics.median(seconds for seconds, _, _ in rounds)
    print(f"importing JAX and making one array: {bare:.2f} s")
    for column, title in enumerate(("first move of 0.1 s", "the same on a size never seen"), 1):
        seconds = statistics.median(row[column].seconds for row in rounds)
        print(f"{title}: {seconds:.2f} s, {seconds / bare:.2f} times that")
        print(f"    {rounds[-1][column].log[:100]}")


def report_memory(cache: str) -> None:
    moves = ["genmove b", "genmove w", "nn_evaluate", "boardsize 19", "genmove b", "genmove w"]
    print(f"{cache} cache, peak with moves on 11x11 and 19x19: {converse(moves).megabytes:.0f} MB")
    game = ["INFO max_memory 350000000\nINFO timeout_turn 20000\nSTART 15", "BEGIN", "TURN 0,0"]
    print(f"{cache} cache, pbrain-plyzero within 350 MB: {converse(game, BRAIN).megabytes:.0f} MB")


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as os.environ["PLYZERO_CACHE"]:
        timed = converse(["boardsize 11", "time_left b 2 0", "genmove b"])
        print(f"cold cache, a move with 2 s on the clock: {timed.last_seconds:.2f} s")
        report_memory("cold")
        subprocess.run([*ENGINE, "doctor"], check=True, capture_output=True)
        report_memory("warm")
        report_times()


if __name__ == "__main__":
    main()
