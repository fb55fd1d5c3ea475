"""Evaluations a second of the shipped 11x11 network in each form, precision and chunk size."""

from dataclasses import replace

import jax

from plyzero.engine.games import Hex
from plyzero.models.backends.tuning import candidates
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.architecture import Execution
from plyzero.models.resnet.evaluator import NativeEvaluator, NetworkEvaluator
from plyzero.selfplay.bench import speed

BATCH_SIZE = 64
PLAIN = Execution("convolution", "float32", chunk=0)  # what flax.linen.Conv computes


def main() -> None:
    game = Hex(11, 11)
    model = load_model(None, game)
    evaluators = [
        NetworkEvaluator(model.architecture, execution, jax.device_put(model.params))
        for execution in (
            PLAIN,
            replace(PLAIN, form="matmul"),
            *candidates(),
            Execution("native", chunk=8),
        )
    ]
    workloads = {
        str(evaluator.execution): speed.network_workload(game, evaluator, BATCH_SIZE)
        for evaluator in (
            *evaluators,
            *(NativeEvaluator.of(model.params, model.architecture, k) for k in (False, True)),
        )
    }
    rates = speed.rates(workloads, seconds=1.5, turns=10)
    for name, rate in rates.items():
        chosen = "  <- chosen" if name == str(model.evaluator().execution) else ""
        print(f"{rate:8.0f}  {rate / rates[str(PLAIN)]:4.2f}  {name}{chosen}")


if __name__ == "__main__":
    main()
