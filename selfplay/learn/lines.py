"""Positions as the moves that lead to them, which outlast any change to a game's state."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from ...engine.compiler.compiling import compiled, in_one_kernel
from ...engine.games import BLACK, WHITE, Game, State, rules_named
from ...engine.games.territory import RuleSet, Tally, with_komi
from ...engine.position import NO_TALLY, Move, Position
from ...engine.records.record import set_up_of, start_of
from ...engine.support import batches

IN_TURN = -1  # whoever the rules say
STEPS_IN_ONE_CALL = 64


class Root(NamedTuple):
    """What comes before the first move."""

    rules: RuleSet | None = None
    stones: tuple[Move, ...] = ()
    tally: Tally = NO_TALLY

    @classmethod
    def from_json(cls, game: Game, words: Mapping[str, Any]) -> Self:
        stones = tuple(Move(int(colour), int(action)) for colour, action in words["stones"])
        if not all(c in (BLACK, WHITE) and 0 <= a < game.num_actions for c, a in stones):
            raise ValueError("its set-up stones are out of range")
        rules = rules_named(game, words["rules"]) if words["rules"] else None
        return cls(rules, stones, Tally(*map(int, words["tally"])))

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"rules": self.rules and self.rules.name}

    def position(self, game: Game) -> Position:
        return set_up_of(start_of(game, None, rules=self.rules), self.stones, self.tally)


class Line(NamedTuple):
    moves: tuple[Move, ...]
    komi: float
    root: Root = Root()
    turn: int = IN_TURN

    def after(self, colour: int, action: int) -> "Line":
        return Line((*self.moves, Move(colour, action)), self.komi, self.root)


class LineTree(NamedTuple):
    """Many lines, with the moves that they share written once.

    The first nodes are the `roots`. The others follow their parents.
    """

    roots: Sequence[Root]
    parents: np.ndarray  # [nodes - roots]
    moves: np.ndarray  # [nodes - roots, 2] colour and action
    ends: np.ndarray  # [lines] nodes
    komi: np.ndarray  # [lines]
    turns: np.ndarray  # [lines]

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        roots = {root: k for k, root in enumerate(dict.fromkeys(line.root for line in lines))}
        nodes: dict[tuple[int, Move], int] = {}
        ends = []
        for line in lines:
            node = roots[line.root]
            for move in line.moves:
                node = nodes.setdefault((node, move), len(roots) + len(nodes))
            ends.append(node)
        steps = np.array([(parent, *move) for parent, move in nodes], np.int32).reshape(-1, 3)
        komi = np.array([line.komi for line in lines], np.float32)
        turns = np.array([line.turn for line in lines], np.int8)
        return cls(list(roots), steps[:, 0], steps[:, 1:], np.array(ends, np.int32), komi, turns)

    def check(self, game: Game) -> None:
        """Raises ValueError. Machine code trusts the numbers that it is given."""
        first, count = len(self.roots), len(self.parents)
        ranges = {
            "parents": (self.parents, (count,), 0, first + np.arange(count)),
            "moves": (self.moves, (count, 2), 0, np.array([2, game.num_actions])),
            "ends": (self.ends, self.komi.shape, 0, first + count),
            "turns": (self.turns, self.komi.shape, IN_TURN, 2),
        }
        for name, (array, shape, low, high) in ranges.items():
            fits = array.shape == shape and array.dtype.kind == "i"
            if not (fits and np.all((low <= array) & (array < high))):
                raise ValueError(f"its {name} are out of range")

    def states(self, game: Game) -> State:
        """On the host, at the end of each line."""
        first, depths = len(self.roots), [0] * len(self.roots)
        for parent in self.parents.tolist():
            depths.append(depths[parent] + 1)
        starts = batches.stack([root.position(game).state for root in self.roots])
        states = batches.take(starts, np.arange(len(depths)) % first)
        order = np.argsort(depths, kind="stable")[first:]
        for level in np.split(order, np.flatnonzero(np.diff(np.array(depths)[order])) + 1):
            given = (batches.take(states, self.parents[level - first]), self.moves[level - first])
            batches.put(states, level, _in_pieces(_stepped, game, *given))
        return _in_pieces(_completed, game, batches.take(states, self.ends), self.komi, self.turns)


def _in_pieces(change: Any, game: Game, states: State, *others: np.ndarray) -> State:
    """Pieces of one size share one program."""
    count = batches.length(states)
    for first in range(0, count, STEPS_IN_ONE_CALL):
        rows = np.minimum(first + np.arange(STEPS_IN_ONE_CALL), count - 1)
        batches.put(states, rows, change(game, *batches.take((states, *others), rows)))
    return states


@compiled(static_argnums=0, on_host=True)
def _stepped(game: Game, states: State, moves: Any) -> State:
    def step(state: State, move: jax.Array) -> State:
        return game.step(game.with_turn(state, move[0]), move[1])

    return in_one_kernel(lambda _, *given: jax.vmap(step)(*given), (), states, moves)


@compiled(static_argnums=0, on_host=True)
def _completed(game: Game, states: State, komi: Any, turns: Any) -> State:
    def completed(state: State, komi: jax.Array, turn: jax.Array) -> State:
        stays = (turn == IN_TURN) | (turn == game.to_play(state))
        return with_komi(game, batches.select(stays, state, game.with_turn(state, turn)), komi)

    return jax.vmap(completed)(states, komi, turns)
