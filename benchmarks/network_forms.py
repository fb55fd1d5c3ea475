"""Evaluations a second of the shipped 11x11 network in each form, precision and chunk size."""

from dataclasses import replace

from plyzero.engine.games import Hex
from plyzero.models.catalogue import load_model
from plyzero.models.network import Execution
from plyzero.models.tuning import candidates
from plyzero.selfplay import speed

BATCH_SIZE = 64
PLAIN = Execution("convolution", "float32", chunk=0)  # what flax.linen.Conv computes


def main() -> None:
    game = Hex(11, 11)
    evaluator = load_model(None, game).evaluator()
    executions = [PLAIN, replace(PLAIN, form="matmul"), *candidates()]
    workloads = {
        str(execution): speed.network_workload(
            game, replace(evaluator, execution=execution), BATCH_SIZE
        )
        for execution in executions
    }
    rates = speed.rates(workloads, seconds=3, turns=15)
    for name, rate in rates.items():
        chosen = "  <- chosen" if name == str(evaluator.execution) else ""
        print(f"{rate:8.0f}  {rate / rates[str(PLAIN)]:4.2f}  {name}{chosen}")


if __name__ == "__main__":
    main()
