"""How far a network's opinions in 16-bit integers, as it plays on a CPU, are from float32's."""

import click
import numpy as np

from plyzero.engine.search.batching import evaluate
from plyzero.engine.support import batches
from plyzero.models.backends.passes import EXACT_NATIVE

from .shared import subjects
from .shared.games import sampled_positions
from .shared.tables import Table


@click.command(help=f"{__doc__}\n\n{subjects.HELP}")
@subjects.argument
@click.option("--positions", default=1000)
def main(names: tuple[str, ...], boardsize: str | None, positions: int) -> None:
    table = Table(
        "Network", "Positions", "Win rates differ, in points", "At most", "The same favourite move"
    )
    for subject in (subjects.subject_of(name, boardsize) for name in names):
        states = batches.stack([each.state for each in sampled_positions(subject.game, positions)])
        rounded, exact = (
            evaluate(subject.game, subject.evaluator(form), states) for form in (None, EXACT_NATIVE)
        )
        points = 50 * np.abs(rounded.value - exact.value)
        same = np.mean(rounded.logits.argmax(1) == exact.logits.argmax(1))
        figures = f"{points.mean():.3f}", f"{points.max():.2f}", f"{same:.1%}"
        table.row(subject.title, positions, *figures)
