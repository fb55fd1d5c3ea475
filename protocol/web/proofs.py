"""What the solver knows of a position, for the board."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from ...engine.errors import InputError
from ...engine.position import Position
from ...engine.solver.knowledge import members
from ...engine.solver.solver import Solver
from .views import View, move_view

SECONDS = 10


def proof_views(solver: Solver, position: Position, stopped: Callable[[], bool]) -> Iterator[View]:
    """At once what follows from the shapes, and then again with the outcome of a search."""
    yield (view := _shapes(solver, position))
    deadline = time.monotonic() + SECONDS
    proof = solver.solve(position, lambda _: time.monotonic() < deadline and not stopped())
    if proof.value is None:
        yield view | {"outcome": f"No proof within {SECONDS} s"}
        return
    winner = position.game.colour_names[position.to_play ^ (proof.value < 0)].capitalize()
    move = None if proof.move is None else move_view(position, proof.move)
    outcome = f"Proven: {winner} wins" if proof.value else "Proven: a draw"
    yield view | {"outcome": outcome + (f" with {move['move']}" if move else ""), "move": move}


def _shapes(solver: Solver, position: Position) -> View:
    from ...engine.solver.hex.survey import Survey  # numba is slow to import

    masks = dict.fromkeys(("mustPlay", "dead", "black", "white"), 0)
    with suppress(InputError):  # only Hex has them
        survey = Survey(solver.knowledge, position)
        (_, (black, white), dead), region = survey.filled, survey.must_play()
        region = 0 if region == survey.empty else region
        masks = {"mustPlay": region, "dead": dead, "black": black, "white": white}
    empty = set(position.legal_actions)
    return {
        name: [position.game.cell_of(position.state, a) for a in members(mask) if a in empty]
        for name, mask in masks.items()
    }
