"""The solver in play: it takes a share of a move's budget, and says which moves to consider."""

import math
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from ..games import Game
from ..position import Move, Position
from ..search.evaluators import Evaluator
from ..search.report import Candidate, Report
from ..search.tree import WIN_SCORE
from .guidance import best_value
from .knowledge import ANY_MOVE
from .settings import SolverSettings
from .solver import Proof, Solver
from .theorems import are_quick, knowledge_of

TIME_SHARE = 0.25
TIME_SHARE_WHEN_WON = 0.75  # the rest is for the search, should the proof not be found again
SIMULATIONS_PER_POSITION = 64
LOPSIDED_VALUE = 0.9

_loader = ThreadPoolExecutor(1)


class Budget(NamedTuple):
    """A move's. The deadline is a `time.perf_counter()`, and either limit may be infinite."""

    deadline: float
    simulations: float
    interrupted: Callable[[], bool]


class Advice(NamedTuple):
    proven: Report | None = None  # its one move wins, or keeps a draw
    excluded: Collection[int] = ()
    is_lost: bool = False


class Adviser:
    """It owns the session's solver, and loads one for each new board in the background."""

    def __init__(self) -> None:
        self.settings = SolverSettings()
        self._loading: tuple[Game, Evaluator, Future[Solver]] | None = None
        self._analysis_seconds = 0.0
        self._carriers: dict[tuple[Game, float, tuple[Move, ...]], int] = {}  # of wins in hand

    def solver(self, game: Game, evaluator: Evaluator) -> Solver:
        """Waits until it has compiled."""
        solver = self.load(game, evaluator).result()
        solver.settings = self.settings
        return solver

    def advise(
        self, position: Position, evaluator: Evaluator, budget: Budget, excluded: Collection[int]
    ) -> Advice:
        """A solver that is not loaded yet gives no advice."""
        game = position.game
        if not (loading := self._loading_of(game, evaluator)) or not loading.done():
            return Advice()
        solver, started = self.solver(game, evaluator), time.perf_counter()
        if budget.simulations < math.inf:  # the move must not depend on what was solved before
            solver = Solver(solver.knowledge, evaluator, self.settings)
        proof = self._prove(solver, position, budget)
        if proof is None:
            return Advice()
        if proof.move is not None and proof.value is not None:
            if proof.value > 0 and (quick := solver.knowledge.quick_win(position)):
                proof = Proof(1, quick.move, quick.carriers[0])
            if proof.move is None or proof.move in excluded:
                return Advice()
            if proof.value:
                self._remember(position.play(proof.move), proof.carrier)
            return Advice(_report(solver, position, proof, time.perf_counter() - started))
        worthwhile = _worthwhile(proof)
        if not any(worthwhile >> move & 1 for move in {*position.legal_actions} - {*excluded}):
            worthwhile = ANY_MOVE
        dropped = [move for move in position.legal_actions if not worthwhile >> move & 1]
        return Advice(None, dropped, proof.value == -1)

    def _prove(self, solver: Solver, position: Position, budget: Budget) -> Proof | None:
        knowledge, started = solver.knowledge, time.perf_counter()
        carrier = self._carriers.get((position.game, position.komi, position.moves[:-1]))
        is_won = carrier is not None and position.moves[-1].colour != position.to_play
        share = TIME_SHARE_WHEN_WON if is_won else TIME_SHARE
        end = started + share * (budget.deadline - started)
        if not is_won and not knowledge.is_worth_trying(position):
            return None
        if started + self._analysis_seconds > end:
            self._analysis_seconds *= 0.9  # positions get simpler as the board fills
            return None
        last = solver.analysed + (
            math.inf if is_won else budget.simulations / SIMULATIONS_PER_POSITION
        )
        proof = solver.solve(position, lambda _: False)
        self._analysis_seconds = time.perf_counter() - started
        end -= self._analysis_seconds

        def goes_on(_: object) -> bool:
            return solver.analysed < last and time.perf_counter() < end and not budget.interrupted()

        if proof.value is not None:
            return proof
        if is_won and carrier is not None:
            again = solver.solve(position, goes_on, within=carrier)
            return again if again.value == 1 else proof
        if (
            knowledge.is_worth_trying(position, proof.root.threats if proof.root else ())
            or abs(best_value(position, solver.evaluator)) >= LOPSIDED_VALUE
        ):
            return solver.solve(position, goes_on)
        return proof

    def _remember(self, after: Position, carrier: int) -> None:
        self._carriers = {
            key: kept
            for key, kept in self._carriers.items()
            if key[2] == after.moves[: len(key[2])]
        }
        self._carriers[after.game, after.komi, after.moves] = carrier

    def load(self, game: Game, evaluator: Evaluator) -> Future[Solver]:
        """In the background, unless that has begun."""
        if not (loading := self._loading_of(game, evaluator)):
            loading = _loader.submit(self._warm, game, evaluator)
            self._loading = game, evaluator, loading
        return loading

    def _loading_of(self, game: Game, evaluator: Evaluator) -> Future[Solver] | None:
        loading = self._loading
        return loading[2] if loading and loading[0] == game and loading[1] is evaluator else None

    def _warm(self, game: Game, evaluator: Evaluator) -> Solver:
        knowledge, start = knowledge_of(game), Position.start(game)
        knowledge.analyse(knowledge.enter(start).spot)
        best_value(start, evaluator)
        return Solver(knowledge, evaluator, self.settings)


def can_advise(game: Game, simulations: float) -> bool:
    """Proofs come within reach in games whose board fills up, and take some effort."""
    return game.fills_up and are_quick(game) and simulations >= SIMULATIONS_PER_POSITION


def _worthwhile(proof: Proof) -> int:
    """The moves that may not lose or, if all do, those whose refutation took most work."""
    if proof.root is None:
        return ANY_MOVE
    if proof.value is not None:
        most = max(proof.root.refuted, default=(0, 0))[0]
        stubborn = (move for work, move in proof.root.refuted if 2 * work > most)
        return sum(1 << move for move in {*stubborn}) if most > 1 else proof.carrier
    moves = sum(1 << edge.action for edge in proof.root.edges)
    if len(proof.root.edges) > 1 and proof.root.choice:
        # The search goes by the network's priors, which may rest on a dominated move.
        for move in proof.root.choice.betters:
            moves |= all(threat >> move & 1 for threat in proof.root.threats) << move
    return moves


def _report(solver: Solver, position: Position, proof: Proof, seconds: float) -> Report:
    assert proof.move is not None and proof.value is not None
    line = tuple(solver.best_line(position))
    line = line if line[:1] == (proof.move,) else (proof.move,)
    longest = position.game.max_moves - position.ply
    if proof.carrier != ANY_MOVE:
        longest = min(longest, 2 * proof.carrier.bit_count() - 1)
    move = Candidate(proof.move, 1.0, 1, proof.value, 1.0, True, line)
    distance = proof.value * (WIN_SCORE - max(longest, 1))
    return Report(position, (move,), proof.value, distance, 1, 0, seconds)
