"""A position with its history, for code that runs on the host one move at a time."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .compiler.compiling import compiled, in_one_kernel, on_numpy
from .errors import IllegalMoveError, InputError
from .games import BLACK, WHITE, Game, State
from .games.territory import RuleSet, Tally, komi_or_default, territory_of, with_komi
from .games.trail import Move, Trail
from .support import batches
from .support.devices import to_numpy

MOVES_IN_ONE_CALL = 128
NO_TALLY = Tally()
NO_MOVE = -1


class _Facts(NamedTuple):
    state: State
    to_play: Array
    legal: Array
    over: Array
    black_value: Array
    keys_after: Array | None


def _keys_after(game: Game, state: State) -> Array | None:
    return game.repetition.keys_after(state) if game.repetition else None


def _facts_of(game: Game, state: State) -> _Facts:
    over, black_value = game.outcome(state)
    keys = _keys_after(game, state)
    return _Facts(state, game.to_play(state), game.legal(state), over, black_value, keys)


@on_numpy
def _facts_after(game: Game, state: State, action: int) -> _Facts:
    def rules(_: object) -> _Facts:
        after = jax.lax.cond(action == NO_MOVE, lambda: state, lambda: game.step(state, action))
        return _facts_of(game, after)

    return in_one_kernel(rules, ())


@compiled(static_argnums=0, on_host=True)
def _facts_of_each(game: Game, states: State) -> _Facts:
    return jax.vmap(lambda state: _facts_of(game, state))(states)


def _joined(halves: Any) -> list[int]:
    low, high = np.asarray(halves, np.uint64)
    return (high << 32 | low).tolist()


# Other changes are compiled apart from the facts: a game's legal moves can take seconds to compile.
@on_numpy
def _started(game: Game, komi: float, state: State | None = None) -> State:
    return with_komi(game, game.start() if state is None else state, komi)


@on_numpy
def _ruled(game: Game, state: State, rules: np.ndarray) -> State:
    return territory_of(game).with_rules(state, rules)


@on_numpy
def _as_set_up(game: Game, state: State, colour: int, tally: np.ndarray) -> tuple[State, Array]:
    state = game.with_turn(game.as_set_up(state), colour)
    if game.territory:
        return game.territory.as_set_up(state, tally)
    return state, jnp.zeros((2, 1), jnp.uint32)


@on_numpy
def _playable(game: Game, state: State) -> Array:
    return game.playable(state)


@on_numpy
def _turned(game: Game, state: State, colour: int) -> State:
    return game.with_turn(state, colour)


@on_numpy
def _stepped_often(game: Game, state: State, moves: Any, count: int) -> tuple[State, Array, Array]:
    """After `count` (colour, action) pairs; what was legal at each, and the keys after it."""

    def play(index: Array, carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        (state, legal, keys), (colour, action) = carry, moves[index]
        state = game.with_turn(state, colour)
        if (keys_after := _keys_after(game, state)) is not None:
            keys = keys.at[:, index].set(keys_after[:, action])
        return game.step(state, action), legal.at[index].set(game.legal(state)), keys

    def replay(start: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        return jax.lax.fori_loop(0, count, play, start)

    legal = jnp.zeros((len(moves), game.num_actions), bool)
    return in_one_kernel(replay, (state, legal, jnp.zeros((2, len(moves)), jnp.uint32)))


@on_numpy
def _reopened(game: Game, state: State) -> State:
    state = game.territory.reopened(state) if game.territory else state
    return game.repetition.reopened(state) if game.repetition else state


@on_numpy
def _forgetting(game: Game, state: State) -> State:
    return game.repetition.without_last_moves(state) if game.repetition else state


@on_numpy
def _barred(game: Game, state: State, actions: np.ndarray) -> State:
    return game.repetition.barring(state, actions) if game.repetition else state


@on_numpy
def _margin(game: Game, state: State) -> Array:
    return territory_of(game).margin(state)


@dataclass(frozen=True, eq=False)
class Position:
    """Immutable: playing a move gives a new position."""

    game: Game
    komi: float
    trail: Trail = field(repr=False)
    _facts: _Facts = field(repr=False)
    rules: RuleSet | None = None  # in a game of territory, if they were chosen
    tally: Tally = NO_TALLY  # from the play before its set-up

    @classmethod
    def start(cls, game: Game, komi: float | None = None, state: State = None) -> Self:
        """The game's own start, unless a `state` is given."""
        komi = komi_or_default(game, komi)
        facts = _facts_after(game, _started(game, komi, state), NO_MOVE)
        return cls(game, komi, Trail(), facts)

    @classmethod
    def starts(cls, game: Game, states: State) -> list[Self]:
        """A `start` from each of a batch, many times faster. The states keep their own komi."""
        facts, komi = to_numpy(_facts_of_each(game, states)), komi_or_default(game)
        return [cls(game, komi, Trail(), batches.take(facts, k)) for k in range(len(facts.over))]

    @property
    def moves(self) -> tuple[Move, ...]:
        return self.trail.moves

    @property
    def ply(self) -> int:
        """How many moves there have been."""
        return self.trail.length

    @property
    def setup(self) -> int:
        """This many of the first `moves` are set-up stones."""
        return self.trail.setup

    @property
    def is_opening(self) -> bool:
        """The next move is one that the swap rule would let the opponent take over."""
        return not self.ply and self.to_play == BLACK

    @property
    def answers_opening(self) -> bool:
        return (self.ply, self.setup) == (1, 0) and self.moves[0].colour == BLACK != self.to_play

    @property
    def last_action(self) -> int | None:
        return None if (move := self.trail.last) is None else move.action

    @property
    def state(self) -> State:
        return self._facts.state

    @property
    def to_play(self) -> int:
        return int(self._facts.to_play)

    @property
    def mover_name(self) -> str:
        return self.game.colour_names[self.to_play]

    @property
    def gtp_colour(self) -> str:
        return self.game.gtp_colours[self.to_play]

    @property
    def legal_actions(self) -> list[int]:
        return np.flatnonzero(self._facts.legal).tolist()

    def is_legal(self, action: int) -> bool:
        return bool(self._facts.legal[action])

    @property
    def forbidden_actions(self) -> list[int]:
        """The fouls that the side to move could commit, such as Renju's forbidden points."""
        if not self.game.has_fouls or self.black_value:
            return []
        playable = _playable(self.game, self.state)
        return np.flatnonzero(playable & ~self._facts.legal).tolist()

    @property
    def is_over(self) -> bool:
        return bool(self._facts.over)

    @property
    def black_value(self) -> float:
        return float(self._facts.black_value)

    @property
    def margin(self) -> float:
        """Black's lead in points by the rules, in a game of territory."""
        return float(_margin(self.game, self.state))

    @property
    def must_capture(self) -> bool:
        """The rules count every stone that is left on the board as alive."""
        return self.rules is not None and not self.rules.friendly_pass

    def with_turn(self, colour: int) -> "Position":
        if colour == self.to_play:
            return self
        if self.ply == self.setup > 0:  # the ko rule may mind who begins
            return self._as_start(self.tally, colour)
        return self._with(_turned(self.game, self.state, colour))

    def with_komi(self, komi: float) -> "Position":
        return self._with(_started(self.game, komi, self.state), komi=komi)

    def with_rules(self, rules: RuleSet | None) -> "Position":
        """The same moves under other rules, whether or not those allow them."""
        if rules == self.rules or not self.game.territory:
            return self
        start = Position.start(self.game, self.komi)
        if rules is not None:
            start = start._with(_ruled(self.game, start.state, np.array(rules)), rules=rules)
        start = start.set_up(self.moves[: self.setup], self.tally)
        return start.after_recorded(self.moves[self.setup :]).with_turn(self.to_play)

    def reopened(self) -> "Position":
        """As if nobody had passed."""
        return self if self.game.pass_action is None else self.without_history()

    def without_history(self) -> "Position":
        """Without the passes or repetitions that may have ended the game."""
        return self._with(_reopened(self.game, self.state))

    def without_last_moves(self) -> "Position":
        return self._with(_forgetting(self.game, self.state))

    def set_up(self, stones: Sequence[Move], tally: Tally = NO_TALLY) -> "Position":
        """This empty board with stones that were placed, not played, so their order tells nothing.

        White begins if Black has more stones or, where komi is given, the only ones. As in a
        record, a stone may take the last liberty of an earlier one. Raises IllegalMoveError.
        """
        if not stones and not any(tally):
            return self
        white = sum(colour == WHITE for colour, _ in stones)
        is_ahead = len(stones) > 2 * white and not (white and self.game.territory)
        return self.after_recorded(stones)._as_start(tally, WHITE if is_ahead else BLACK)

    def with_stones(self, stones: Sequence[Move]) -> "Position":
        """`set_up` for a client's list, all of which must stand. Raises InputError."""
        if any(action == self.game.pass_action for _, action in stones):
            raise InputError("a pass is no stone")
        board = self.game.stones((position := self.set_up(stones)).state)
        if board is not None and np.count_nonzero(board) < len(stones):
            raise InputError("some of these stones would have no liberty")
        return position

    def tally_so_far(self) -> Tally:
        """What a set-up that follows this position keeps of it."""
        if self.ply == self.setup or not self.game.territory:
            return self.tally
        return self.game.territory.tally(self.state)

    def check_legal(self, action: int) -> None:
        if not self.is_legal(action):
            raise IllegalMoveError(
                f"illegal move: {self.mover_name} {self.format(action)}"
                f" ({self.game.explain_illegal(self.state, action)})"
            )

    def play(self, action: int, as_recorded: bool = False) -> "Position":
        """The position after a move by the side to move. Raises IllegalMoveError.

        A move `as_recorded` may be legal only under other rules: in Go, any ko or suicide.
        """
        is_excused = as_recorded and not self.is_legal(action)
        if not (is_excused and _playable(self.game, self.state)[action]):
            self.check_legal(action)
        action, keys = int(action), self._facts.keys_after
        trail = self.trail.extended(
            [Move(self.to_play, action)], [0] if keys is None else _joined(keys[:, [action]])
        )
        return self._with(self.state, action, trail=trail)

    def play_text(self, text: str) -> "Position":
        return self.play(self.game.parse_move(self.state, text))

    def replay(self, moves: tuple[Move, ...]) -> list["Position"]:
        """This position, then the one after each of `moves`, which are played as recorded."""
        line: list[Position] = [self]
        for colour, action in moves:
            line.append(line[-1].with_turn(colour).play(action, as_recorded=True))
        return line

    def after_all(
        self, moves: Sequence[Move], others: Sequence[Sequence[int]] = ()
    ) -> "Position | None":
        """The end of `replay`, many times faster, or None if these rules bar a move.

        `others` has, for each move, further actions that must have been legal in its place.
        """
        start = self.with_turn(moves[0].colour) if moves and self.ply == self.setup > 0 else self
        state, keys = start.state, []
        for first in range(0, len(moves), MOVES_IN_ONE_CALL):
            part = slice(first, first + MOVES_IN_ONE_CALL)
            padded, count = np.zeros((MOVES_IN_ONE_CALL, 2), np.int32), len(moves[part])
            padded[:count] = list(map(tuple, moves[part]))
            state, legal, halves = _stepped_often(self.game, state, padded, count)
            if not legal[np.arange(count), padded[:count, 1]].all():
                return None
            if not all(
                legal[row, actions].all() for row, actions in enumerate(others[part]) if actions
            ):
                return None
            keys += _joined(halves)[:count]
        boards = list(filter(None, keys))
        if len(set(boards)) < len(boards) or any(start.trail.have_come(boards)):
            return None
        return self._with(state, trail=start.trail.extended(list(moves), keys)) if moves else self

    def after_checked(self, moves: list[Move], state: State) -> "Position":
        """After moves that are known to be legal and to lead to `state`, in a game that bars no
        repetition."""
        return self._with(state, trail=self.trail.extended(moves, [0] * len(moves)))

    def after_recorded(self, moves: Sequence[Move]) -> "Position":
        """The end of `replay`."""
        is_quick = len(moves) > 1 and self.game.has_fixed_move_names
        return (is_quick and self.after_all(moves)) or self.replay(tuple(moves))[-1]

    def digest(self) -> str:
        """Sixteen hexadecimal digits that stand for the board and the side to move."""
        text = f"{self.to_play} {self.game.draw(self.state)}"
        return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()

    def format(self, action: int) -> str:
        return self.game.format_move(self.state, action)

    def _as_start(self, tally: Tally, colour: int) -> "Position":
        state, key = _as_set_up(self.game, self.state, colour, np.array(tally, np.int32))
        trail = Trail.of_set_up(self.moves, _joined(key)[0], tally)
        return self._with(state, trail=trail, tally=tally)

    def _with(self, state: State, action: int = NO_MOVE, **changes: Any) -> "Position":
        """Bars the repetitions that the state's own short memory has missed."""
        facts = _facts_after(self.game, state, action)
        if facts.keys_after is not None:
            repeats = changes.get("trail", self.trail).have_come(_joined(facts.keys_after))
            if any(repeats) and np.any(repeats & facts.legal):
                barred = _barred(self.game, facts.state, np.array(repeats))
                facts = _facts_after(self.game, barred, NO_MOVE)
        fields: Any = vars(self) | changes | {"_facts": facts}
        return type(self)(**fields)  # several times as quick as `replace`
