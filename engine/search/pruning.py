"""Which of a position's moves are searched, and what the rules prove without a search.

A caller's bans come first. Everything else only narrows what they leave, and never to nothing.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled
from ..games import Game, State, colour_sign
from ..games.tactics import ForcedWin, ForcedWins, Tactics, Threats
from ..position import Position
from .descent import NO_ACTION
from .tree import UNPROVEN, WIN_SCORE


class Bans(NamedTuple):
    """A caller's, in one position. If they leave no legal move they are void."""

    moves: Any  # [A]
    bind_reply: Any  # the opponent is not free to answer as it likes


class Judgement(NamedTuple):
    allowed: Array  # [A]
    proof: Array  # for the side to move
    line: Array | None = None  # of a forced win, padded with NO_ACTION
    slowest_loss: Array | None = None  # in plies, of the moves that threats rule out, or 0


def bans_at(avoided: Array, colour: Array, depth: Array) -> Bans:
    """`avoided` [2, A] has the depth before which each colour may not make each move."""
    avoided = jnp.asarray(avoided)
    return Bans(depth < avoided[colour], jnp.any(depth + 1 < avoided[1 - colour]))


def judge(
    game: Game, state: State, use_tactics: bool, bans: Bans | None = None
) -> tuple[Array, Array]:
    """The moves worth searching [A], and what the rules prove for the side to move."""
    return _judged(game, state, game.tactics(state) if use_tactics else None, bans)


def moves_at_a_glance(position: Position, permitted: list[int]) -> list[int]:
    """On the host: those that `judge` leaves, for a move that cannot wait for the search."""
    if not position.game.has_fast_tactics:  # any other's take as long to compile as the search
        return permitted
    bans = Bans(~np.isin(np.arange(position.game.num_actions), permitted), np.bool_(False))
    return np.flatnonzero(_at_a_glance(position.game, position.state, bans)).tolist()


@compiled(static_argnums=0, on_host=True)
def _at_a_glance(game: Game, state: State, bans: Bans) -> Array:
    return judge(game, state, True, bans)[0]


def judge_root(
    game: Game,
    state: State,
    bans: Bans,
    discouraged: Array,
    forcing_nodes: Array,
    threats: Threats | None,
) -> Judgement:
    """With the tactics of every game, and no `discouraged` [A] moves if there are others."""
    tactics = game.tactics(state)
    allowed, proof = _judged(game, state, tactics, bans)
    if threats is None:
        nodes = forcing_nodes * ~tactics.wins.any()  # a win in one that is banned would mislead it
        found = with_forced_win(game, state, allowed, proof, nodes)
    else:
        found = with_threats(threats, allowed, proof)
    is_free = jnp.any(found.allowed & ~bans.moves)
    allowed = _narrowed(jnp.where(is_free, found.allowed, allowed), ~discouraged)
    return found._replace(
        allowed=allowed, proof=jnp.float32(jnp.where(is_free, found.proof, proof))
    )


def with_forced_win(
    game: Game, state: State, allowed: Array, proof: Array, nodes: Array
) -> Judgement:
    """What `judge` said or, if it left the position open, the first move of a forced win."""
    win = game.forced_win(state, nodes * jnp.isnan(proof)) if isinstance(game, ForcedWins) else None
    return Judgement(allowed, proof) if win is None else _with_win(win, allowed, proof)


def with_threats(threats: Threats, allowed: Array, proof: Array) -> Judgement:
    """Likewise, and only the moves that answer the opponent's threats, or else the slowest to
    lose."""
    win, losses = threats.win, threats.losses * allowed * jnp.isnan(proof)
    safe, slowest = allowed & (losses == 0), losses.max()
    is_lost = ~safe.any() & (slowest > 0)
    allowed = jnp.where(is_lost, losses == slowest, safe)
    win = win._replace(plies=win.plies * jnp.isnan(proof))
    found = _with_win(win, allowed, jnp.where(is_lost, slowest - WIN_SCORE, proof))
    return found._replace(slowest_loss=slowest)


def _with_win(win: ForcedWin, allowed: Array, proof: Array) -> Judgement:
    is_won, first = win.plies > 0, jnp.arange(len(allowed)) == win.action
    line = jnp.where(jnp.arange(len(win.line)) < win.plies, win.line, NO_ACTION)
    proof = jnp.where(is_won, WIN_SCORE - win.plies, proof)
    return Judgement(jnp.where(is_won, first, allowed), proof, line)


def _judged(
    game: Game, state: State, tactics: Tactics | None, bans: Bans | None
) -> tuple[Array, Array]:
    allowed, proof = game.sensible(state), UNPROVEN
    if bans is not None:
        left = _narrowed(game.legal(state), ~bans.moves)
        allowed = _narrowed(left, allowed)
        tactics = tactics and Tactics(tactics.wins & left, tactics.loses & ~bans.bind_reply)
    if tactics is not None:
        wins, safe = tactics.wins, allowed & ~tactics.loses
        allowed = jnp.where(wins.any(), wins, jnp.where(safe.any(), safe, allowed))
        proof = jnp.where(wins.any(), WIN_SCORE - 1, jnp.where(safe.any(), proof, 2 - WIN_SCORE))
    over, black_value = game.outcome(state)
    result = colour_sign(game.to_play(state)) * black_value
    return allowed & ~over, jnp.where(over, result * WIN_SCORE, proof)


def _narrowed(moves: Array, wanted: Array) -> Array:
    return jnp.where(jnp.any(moves & wanted), moves & wanted, moves)
