"""The test that every game must pass: it plays random games and checks the interface's promises."""

import inspect
import traceback
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..compiler.compiling import compiled
from ..support import batches
from .core import Core
from .interface import BLACK, WHITE, Game, State

POSITIONS_READ_AS_TEXT = 20
TACTICS_POSITIONS, TACTICS_STEPS = 100, 1_500_000  # brute force takes actions squared a position
NEEDS_TRACING = (
    "; the rules run under jit, so write jnp.where for `if`, & and | for `and` and `or`,"
    " and jax.numpy for NumPy"
)


class ConformanceError(AssertionError):
    """The message says which promise the rules break and, if it can, after which moves."""


def check_game(game: Game, games: int = 8, seed: int = 0) -> None:
    """Raises ConformanceError at the first broken promise."""
    try:
        _require(
            _is_hashable(game) and hash(game) == hash(type(game)(game.width, game.height)),
            "equal games must hash alike: declare the class with @dataclass(frozen=True)",
        )
        sample = _random_play(game, games, np.random.default_rng(seed))
        checks = (_check_vmap, _check_turns, _check_network_view, _check_symmetries)
        for check in (*checks, _check_tactics, _check_text):
            check(sample)
    except ConformanceError:
        raise
    except Exception as error:
        raise ConformanceError(_crash_report(game, error)) from error


class _Sample(NamedTuple):
    """The moves of some games, end to end."""

    game: Game
    states: State
    actions: np.ndarray
    next_states: State
    plies: np.ndarray  # each move's place in its game

    def require(self, condition: Any, promise: str, rows: np.ndarray | None = None) -> None:
        """`condition` has a row for each position, or for each of those in `rows`."""
        holds = np.asarray(condition).reshape(len(condition), -1).all(1)
        if not holds.all():
            failed = np.flatnonzero(~holds) if rows is None else rows[~holds]
            last = failed[self.plies[failed].argmin()]
            line = range(last - self.plies[last], last)
            moves = [(batches.take(self.states, row), self.actions[row]) for row in line]
            raise ConformanceError(f"{promise} ({_place(self.game, moves)})")


def _require(condition: Any, promise: str) -> None:
    if not np.all(condition):
        raise ConformanceError(promise)


def _place(game: Game, moves: list[Any]) -> str:
    words = [game.format_move(move[0], int(move[1])) for move in moves]
    return f"after {' '.join(words)}" if words else "at the start"


def _crash_report(game: Game, error: Exception) -> str:
    files = {
        inspect.getsourcefile(rules) for rules in type(game).__mro__ if issubclass(rules, Core)
    }
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files
    ]
    where = f"{frames[-1].name} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    is_traced = isinstance(error, jax.errors.JAXTypeError | jax.errors.JAXIndexError)
    text = str(error).partition("\n")[0].rstrip(".") + NEEDS_TRACING * is_traced
    return f"{where or 'using what the rules return'} raised {type(error).__name__}: {text}"


def _is_hashable(game: Game) -> bool:
    try:
        hash(game)
    except TypeError:
        return False
    return True


def _alike(first: Any, second: Any) -> Any:
    """For each row of two batches."""
    same = jax.tree.leaves(jax.tree.map(lambda a, b: (a == b).reshape(len(a), -1), first, second))
    return np.hstack(same).all(1)


# Questions that are no single method of the game.
QUESTIONS: dict[str, Callable[..., Any]] = {
    "facts": lambda game, state: (game.legal(state), game.sensible(state), *game.outcome(state)),
    "view": lambda game, state: (game.observe(state), game.legal(state), game.to_play(state)),
    "tactics by force": Game.tactics,
    "outputs of actions": lambda game, state: game.per_action(state, *_numbered(game, state)),
}


def _numbered(game: Game, state: State) -> tuple[jax.Array, jax.Array]:
    """A network's outputs for moves, no two alike."""
    encoding = game.encoding
    shape = (*jax.eval_shape(game.observe, state)[0].shape[:2], encoding.policy_planes)
    planes = jnp.arange(np.prod(shape), dtype=jnp.float32).reshape(shape)
    planes = jnp.pad(planes, ((0, 0), (0, 0), (0, encoding.shared_planes)))
    return planes, -1.0 - jnp.arange(encoding.extra_actions)


@compiled(static_argnums=(0, 1, 2))
def _answer(game: Game, name: str, is_batch: bool, *arguments: Any) -> Any:
    """By name, since a program of a bound method would be traced again in every process."""
    function = partial(QUESTIONS[name], game) if name in QUESTIONS else attrgetter(name)(game)
    return (jax.vmap(function) if is_batch else function)(*arguments)


def _one(game: Game, name: str, *arguments: Any) -> Any:
    return jax.device_get(_answer(game, name, False, *arguments))


def _each(game: Game, name: str, *arguments: Any) -> Any:
    return jax.device_get(_answer(game, name, True, *arguments))


def _form(state: State) -> dict[str, str]:
    return {
        jax.tree_util.keystr(path, simple=True): f"{array.dtype}{list(array.shape)}"
        for path, array in jax.tree.leaves_with_path(state)
    }


def _random_play(game: Game, games: int, random: np.random.Generator) -> _Sample:
    start = _one(game, "start")
    _require(game.to_play(start) == BLACK, "Black must move first")
    _require(not _one(game, "facts", start)[2], "a game must not be over at its start")
    form, moves = _form(start), []
    for _ in range(games):
        state, line = start, []
        for ply in range(game.max_moves + 1):
            legal, sensible, over, black_value = _one(game, "facts", state)
            if fault := _fault_in(game, legal, sensible, over, black_value):
                raise ConformanceError(f"{fault} ({_place(game, line)})")
            if over or ply == game.max_moves:
                break
            action = np.int32(random.choice(np.flatnonzero(legal)))
            after = _one(game, "step", state, action)
            _require(
                type(after) is type(start), "step must return the kind of state that start does"
            )
            for name, found in _form(after).items():
                _require(
                    found == form.get(name),
                    f"step must keep the state's types: {name} was {form.get(name)}, now {found}",
                )
            line.append((state, action, after, ply))
            state = after
        moves += line
    return _Sample(game, *batches.stack(moves))


def _fault_in(game: Game, legal: Any, sensible: Any, over: Any, black_value: Any) -> str | None:
    if legal.shape != (game.num_actions,) or legal.dtype != bool:
        return f"legal must give bool[{game.num_actions}], not {legal.dtype}{list(legal.shape)}"
    if over.shape or over.dtype != bool or black_value.shape:
        return "outcome must give one bool and one number"
    if over:
        return None if black_value in (-1, 0, 1) else f"a result is -1, 0 or 1, not {black_value}"
    if black_value:
        return f"black_value must be 0 until the game is over, not {black_value}"
    if not legal.any():
        return "a game that is not over needs a legal move: end it, or add a pass"
    if legal.sum() > game.most_legal_moves:
        return f"{legal.sum()} moves are legal, which is more than most_legal_moves"
    if not sensible.any() or np.any(sensible & ~legal):
        return "sensible must give some of the legal moves, and no others"
    return None


def _check_vmap(sample: _Sample) -> None:
    game, states, actions, next_states, _ = sample
    sample.require(_alike(_each(game, "step", states, actions), next_states), "vmap changes step")
    eager = game.step(jax.tree.map(jnp.asarray, batches.take(states, 0)), actions[0])
    same = _alike(batches.stack([eager]), batches.take(next_states, slice(1)))
    sample.require(same, "jit changes step, which must depend on nothing but its arguments")


def _check_turns(sample: _Sample) -> None:
    game, states = sample.game, sample.states
    sample.require(
        np.isin(_each(game, "to_play", states), (BLACK, WHITE)), "to_play must be 0 or 1"
    )
    for colour in (BLACK, WHITE):
        turned = _each(game, "with_turn", states, np.full(len(sample.actions), colour))
        has_move = _each(game, "to_play", turned) == colour
        sample.require(has_move, "with_turn must give the move to that colour")


def _check_network_view(sample: _Sample) -> None:
    game, states, encoding = sample.game, sample.states, sample.game.encoding
    planes, scalars = _each(game, "observe", states)
    _require(
        planes.shape[3:] == (encoding.input_planes,),
        f"observe must give planes of [rows, columns, {encoding.input_planes}], as encoding"
        f" declares, not {list(planes.shape[1:])}",
    )
    _require(
        scalars.shape[1:] == (encoding.scalar_inputs,),
        f"observe must give scalars of [{encoding.scalar_inputs}], as encoding declares,"
        f" not {list(scalars.shape[1:])}",
    )
    _require(planes.dtype == np.float32, f"observe must give float32 planes, not {planes.dtype}")
    for inputs in (planes, scalars):
        sample.require(np.isfinite(inputs), "observe must give finite numbers")
    sources = _each(game, "outputs of actions", states)
    _require(
        sources.shape[1:] == (game.num_actions,),
        f"per_action must give num_actions = {game.num_actions} numbers, not {sources.shape[1:]}",
    )
    pairs = zip(sources, _each(game, "legal", states), strict=True)
    are_distinct = [len(set(row[legal])) == legal.sum() for row, legal in pairs]
    sample.require(are_distinct, "per_action must not give two legal moves the same output")
    _require(game.territory or not encoding.ownership, "ownership needs a Territory to learn from")
    if game.territory:
        owners = _each(game, "territory.ownership", states)
        _require(owners.shape[1:] == (game.width * game.height,), "ownership must be [cells]")


def _check_symmetries(sample: _Sample) -> None:
    game, states, actions, next_states, _ = sample
    everything = np.arange(game.num_actions)
    _require(np.array_equal(game.symmetries()[0], everything), "symmetry 0 must change nothing")
    outcomes, legal = _each(game, "outcome", next_states), _each(game, "legal", states)
    for symmetry, order in enumerate(game.symmetries()):
        name = f"symmetry {symmetry}"
        _require(np.sort(order) == everything, f"{name} must be a permutation of the actions")
        which = np.full(len(actions), symmetry)
        turned = _each(game, "transform", states, which)
        follows = _each(game, "legal", turned) == legal[:, order]
        sample.require(follows, f"{name} is none of these rules: it changes which moves are legal")
        stepped = _each(game, "step", turned, np.argsort(order)[actions])
        turned_after = _each(game, "transform", next_states, which)
        for after in (turned_after, stepped):
            same_result = _alike(_each(game, "outcome", after), outcomes)
            sample.require(
                same_result, f"{name} is none of these rules: it changes a move's result"
            )
        views = (_each(game, "view", after) for after in (stepped, turned_after))
        commutes = _alike(*views) | outcomes.over
        sample.require(commutes, f"a move and then {name} must equal the two the other way round")


def _check_tactics(sample: _Sample) -> None:
    game = sample.game
    is_won = _each(game, "outcome", sample.next_states).black_value != 0
    is_noticed = _each(game, "may_be_won", sample.next_states) | ~is_won
    sample.require(is_noticed, "may_be_won must be true after a move that wins")
    # Wins and losses are found near the end of each game.
    ends = np.flatnonzero(np.append(sample.plies[1:], 0) == 0)
    rows = np.arange(len(sample.plies))
    count = max(1, min(TACTICS_POSITIONS, TACTICS_STEPS // game.num_actions**2))
    rows = np.argsort(ends[np.searchsorted(ends, rows)] - rows, kind="stable")[:count]
    late = batches.take(sample.states, rows)
    by_force = _each(game, "tactics by force", late)
    for name, claimed, found in zip(
        by_force._fields, _each(game, "tactics", late), by_force, strict=True
    ):
        sample.require(claimed == found, f"tactics.{name} must agree with step and outcome", rows)


def _check_text(sample: _Sample) -> None:
    game, count = sample.game, len(sample.actions)
    _require(
        sorted(game.listing_order()) == list(range(game.num_actions)),
        "listing_order must name each action once",
    )
    _require(
        len(set(game.colour_names)) == 2 and all(map(str.isalpha, game.colour_names)),
        f"colour_names must be two different words, not {game.colour_names!r}",
    )
    legal = _each(game, "legal", sample.states)
    for row in range(0, count, max(1, count // POSITIONS_READ_AS_TEXT)):
        state, after = batches.take(sample.states, row), batches.take(sample.next_states, row)
        fault = _text_fault(game, state, np.flatnonzero(legal[row]).tolist())
        fault = fault or _picture_fault(game, state, int(sample.actions[row]), after)
        sample.require([not fault], str(fault), np.array([row]))


def _text_fault(game: Game, state: State, actions: list[int]) -> str | None:
    for action in actions:
        text, point = game.format_move(state, action), game.format_sgf_move(state, action)
        if text.split() != [text]:
            return f"format_move must give one word, not {text!r}"
        if (parsed := game.parse_move(state, text)) != action:
            return f"format_move writes action {action} as {text!r}, but parse_move reads {parsed}"
        if (parsed := game.parse_sgf_move(state, point)) != action:
            return f"action {action} is {point!r} in SGF, but parse_sgf_move reads {parsed}"
    return None if all(game.draw(state).split("\n")) else "draw must give no empty line"


def _picture_fault(game: Game, state: State, action: int, after: State) -> str | None:
    if (stones := game.stones(after)) is None:
        return None
    if stones.shape != (game.height, game.width) or not np.isin(stones, (-1, 0, 1)).all():
        return "stones must give [height, width] of -1, 0 and 1"
    cell = game.cell_of(state, action)
    if cell is not None and not (0 <= cell[0] < game.height and 0 <= cell[1] < game.width):
        return f"cell_of must give a row and a column of the board, not {cell}"
    exists = game.existing_cells()
    if exists.shape != stones.shape or exists.dtype != bool:
        return "existing_cells must give bool[height, width]"
    if stones[~exists].any() or (cell is not None and not exists[cell]):
        return "a stone must stand on one of existing_cells"
    return None
