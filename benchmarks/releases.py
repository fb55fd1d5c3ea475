"""The search's rate on one core in several environments, which take turns.

Give the Python of each, with some releases of plyzero and JAX installed. Ratios are to the first.
The clock is CPU time.
"""

import argparse
import statistics
import subprocess
from contextlib import ExitStack

# It must run on earlier releases of plyzero too.
WORKER = """
import sys, time
time.perf_counter = time.process_time
if "--avx2" in sys.argv:
    from llvmlite import binding
    flags = binding.get_host_cpu_features()
    flags.update({name: False for name in flags if name.startswith(("avx512", "evex", "avx10"))})
    binding.get_host_cpu_features, binding.get_host_cpu_name = lambda: flags, lambda: "haswell"
from plyzero.engine.runtime import configure_jax
configure_jax()
import jax
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator

start = Position.start(make_game("hex"))
plain = {"max_time": 0, "early_stop": False, "reuse_subtree": False, "num_threads": 1}
searches = [
    (Searcher(), load_evaluator("hex", start.game), Settings(1024, **plain)),
    (Searcher(), ConstantEvaluator(), Settings(4096, leaf_batch=16, **plain)),
]
print(f"Python {sys.version.split()[0]}, JAX {jax.__version__}", flush=True)
for _ in sys.stdin:
    print(*(searcher.search(start, *rest).rate for searcher, *rest in searches), flush=True)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+")
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument("--avx2", action="store_true", help="Keep native code from AVX-512.")
    arguments, pipe = parser.parse_args(), subprocess.PIPE
    with ExitStack() as stack:
        flags = ["--avx2"] * arguments.avx2
        commands = ([python, "-P", "-c", WORKER, *flags] for python in arguments.pythons)
        workers = [
            stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            for command in commands
        ]
        names = [worker.stdout.readline().strip() for worker in workers]
        turns = [[rates_of(worker) for worker in workers] for _ in range(1 + arguments.turns)][1:]
    for index, name in enumerate(names):
        figures = []
        for column, kind in enumerate(("shipped network", "constant evaluator")):
            rate = statistics.median(turn[index][column] for turn in turns)
            ratio = statistics.median(turn[index][column] / turn[0][column] for turn in turns)
            figures.append(f"{kind} {rate:,.0f}/s ({ratio:.2f})")
        print(f"{arguments.pythons[index]}: {name}: {', '.join(figures)}")


def rates_of(worker: subprocess.Popen[str]) -> list[float]:
    print(file=worker.stdin, flush=True)
    return [float(word) for word in worker.stdout.readline().split()]


if __name__ == "__main__":
    main()
