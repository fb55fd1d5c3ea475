"""Time from launching engine.sh to the handshake and to the first move, and peak memory."""

import re
import resource
import subprocess
import sys
import time
from pathlib import Path

ENGINE = Path(__file__).parents[1] / "engine.sh"
HANDSHAKE = ["name", "version", "protocol_version", "list_commands"]


def converse(commands: list[str]) -> tuple[float, str]:
    """Sends each command once the one before is answered, as HexGui does."""
    started = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen([ENGINE], stdin=pipe, stdout=pipe, stderr=pipe, text=True) as engine:
        for command in commands:
            print(command, file=engine.stdin, flush=True)
            while engine.stdout.readline().rstrip("\n"):
                pass
        return time.perf_counter() - started, engine.communicate()[1]


def main() -> None:
    converse(["genmove b"])  # warms the cache
    print(f"handshake, slowest of 10: {max(converse(HANDSHAKE)[0] for _ in range(10)):.2f} s")
    overheads = []
    for _ in range(3):
        seconds, log = converse(["genmove b"])
        overheads.append(seconds - float(re.findall(r"in ([\d.]+) s", log)[0]))
    print(f"first move beyond its thinking time, slowest of 3: {max(overheads):.2f} s")
    converse(["genmove b", "genmove w", "nn_evaluate", "boardsize 19", "genmove b", "genmove w"])
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    print(f"peak memory, with moves on 11x11 and 19x19: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
