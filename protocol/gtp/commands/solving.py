"""Proving positions."""

import logging
import math
import time
from typing import TYPE_CHECKING

from ....engine.errors import InputError
from .table import Context, command, parse_colour

if TYPE_CHECKING:
    from ....engine.position import Position
    from ....engine.solver.solver import ProofProgress, Solver

log = logging.getLogger(__name__)

MENU = """\
string/Solve: Winner/dfpn-solve-state %m
plist/Solve: Winning Moves/dfpn-solver-find-winning %m
var/Solve: Best Line/dfpn-get-pv %m
none/Solve: Forget Proofs/dfpn-clear-tt
param/Solver Settings/param_dfpn
inferior/Moves to Consider/vc-build %m
inferior/Must-Play Region/vc-get-mustplay %m
inferior/Inferior Cells/compute-inferior %m
vc/Full Connections/vc-between-cells-full %c %P
vc/Semi-Connections/vc-between-cells-semi %c %P
group/Show Group/group-get %p"""

DRAWING_SECONDS = 0.5
# The gap between log lines doubles: scripts read stderr only after the reply, and a pipe is small.
FIRST_LOG_SECONDS = 2.0


class _Watch:
    """Shows a command's progress, and says whether it may go on."""

    def __init__(self, context: Context, solver: "Solver") -> None:
        self._context, self._solver, self._analysed = context, solver, solver.analysed
        self._started = time.perf_counter()
        self._next_drawing = 0.0 if solver.settings.use_guifx else math.inf
        self._next_log = FIRST_LOG_SECONDS

    def __call__(self, progress: "ProofProgress") -> bool:
        seconds = time.perf_counter() - self._started
        if seconds >= self._next_drawing:
            self._context.draw(_graphics(progress, self.summary()))
            self._next_drawing = seconds + DRAWING_SECONDS
        if seconds >= self._next_log:
            line = " ".join(word for _, word in _named(progress.position, progress.search.line))
            log.info(f"{self.summary()}, searching {line}")
            self._next_log = 2 * seconds
        in_time = seconds < (self._solver.settings.timelimit or math.inf)
        return in_time and not self._context.interrupted()

    def summary(self) -> str:
        count, seconds = self._solver.analysed - self._analysed, time.perf_counter() - self._started
        return f"{count} positions in {seconds:.2f} s"


def _named(position: "Position", line: list[int]) -> list[tuple[str, str]]:
    """Each move's colour and name."""
    named = []
    for action in line:
        named.append((position.gtp_colour[0].upper(), position.format(action)))
        position = position.play(action)
    return named


def _graphics(progress: "ProofProgress", text: str) -> str:
    """The line being searched, and on each move `L` or how hard it looks to prove and refute."""
    position, root, search = progress
    labels = {action: "L" for _, action in root.refuted}
    labels |= {edge.action: edge.label for edge in root.edges if edge.key is not None}
    line = " ".join(f"{colour} {word}" for colour, word in _named(position, search.line))
    pairs = " ".join(f"{position.format(action)} {label}" for action, label in labels.items())
    return f"gogui-gfx:\ndfpn\nVAR {line}\nLABEL {pairs}\nTEXT {text}\n\n"


def _task(context: Context, colour: str | None) -> "tuple[Solver, Position]":
    side, session = (
        None if colour is None else parse_colour(context, colour),
        context.engine.session,
    )
    return session.solver(), session.live.position_for(side)


@command("dfpn-solve-state [COLOUR]")
def solve_state(context: Context, colour: str | None = None) -> str:
    """The winner with that colour to move: `black`, `white` or `draw`. It is `empty` if the
    search is interrupted or passes `param_dfpn timelimit`."""
    solver, position = _task(context, colour)
    value = solver.solve(position, watch := _Watch(context, solver)).value
    log.info(watch.summary())
    if not value:
        return "empty" if value is None else "draw"
    return position.game.gtp_colours[position.to_play if value > 0 else 1 - position.to_play]


@command("dfpn-solver-find-winning [COLOUR]")
def find_winning(context: Context, colour: str | None = None) -> str:
    """Every winning move. If it is stopped early, it fails and names those found so far."""
    solver, position = _task(context, colour)
    winning, undecided = solver.winning_moves(position, watch := _Watch(context, solver))
    log.info(watch.summary())
    names = " ".join(map(position.format, winning))
    if undecided:
        raise InputError(
            f"stopped with {len(undecided)} moves undecided; winning so far: {names or 'none'}"
        )
    return names


@command("dfpn-get-pv [COLOUR]")
def best_line(context: Context, colour: str | None = None) -> str:
    """The proof's main line, or the likeliest line of an unfinished one."""
    solver, position = _task(context, colour)
    return " ".join(word for _, word in _named(position, solver.best_line(position)))


@command("dfpn-clear-tt")
def clear_table(context: Context) -> None:
    """Forget all that the solver has found."""
    context.engine.session.solver().clear()
