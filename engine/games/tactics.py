"""The part of a game that spares the search work: what is won, lost or forbidden at a glance."""

from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from . import two_plies
from .core import Core, State, colour_sign


class Tactics(NamedTuple):
    wins: Array  # [num_actions] legal moves that win at once
    loses: Array  # [num_actions] legal moves that lose at once, or let the opponent win at once


class ForcedWin(NamedTuple):
    action: Array
    plies: Array  # until the win; 0 if none was found
    line: Array  # both sides' moves from `action` on; only the first `plies` count


class Threats(NamedTuple):
    win: ForcedWin
    # [num_actions], where there is no win: the plies within which each move loses, or 0
    losses: Array


class Progress(NamedTuple):
    of_mover: Array  # from 0 to 1: if it is winning, how near it is to the end
    of_opponent: Array
    winner: Array  # 1 if any textbook gives the mover the win, -1 if the opponent, otherwise 0


class Tactical(Core):
    """Nothing here assumes that the colours have the same moves. Where the only block of a threat
    is forbidden, every legal move `loses`."""

    # True if `tactics` is cheap enough for every node of a search, not only for the root.
    has_fast_tactics: ClassVar[bool] = False
    # True if whoever plays a `forbidden` move has lost, as in Renju. Front ends mark those moves.
    has_fouls: ClassVar[bool] = False

    def tactics(self, state: State) -> Tactics:
        """Looks two moves ahead by brute force. Override it where the rules give a shortcut."""
        is_sparse = self.most_legal_moves < self.num_actions
        look = two_plies.of_listed_moves if is_sparse else two_plies.of_all_actions
        return Tactics(*look(self, state, colour_sign(self.to_play(state))))

    def may_be_won(self, state: State) -> Array:
        """False only if the last move cannot have won the game. It saves `tactics` time."""
        return jnp.bool_(True)

    def forbidden(self, state: State, colour: ArrayLike) -> Array:
        """[num_actions] moves that could be made, but that the rules deny this colour."""
        turned = self.with_turn(state, colour)
        return self.playable(turned) & ~self.legal(turned)


@runtime_checkable
class ForcedWins(Protocol):
    """Any game that defines this method."""

    def forced_win(self, state: State, nodes: ArrayLike) -> ForcedWin | None:
        """A win by threats that leave no choice, if a search of so many positions finds one.

        It is asked at each leaf of a search, and counts only where `tactics` decides nothing.
        Each move of its line must be legal for the colour that makes it.
        """
        ...


@runtime_checkable
class ReadsThreats(Protocol):
    """Any game that defines these methods. On a CPU they take the place of `forced_win`."""

    def threat_memory(self, tree_nodes: int) -> int:
        """The 32-bit words, at first zeros, that a tree of this size keeps for `read_threats`.

        With none, it is not called.
        """
        ...

    def read_threats(
        self, memory: Array, trees: Array, states: State, nodes: Array
    ) -> tuple[Array, Threats]:
        """For a batch of positions, each with its row of `memory` in `trees`.

        `nodes` [..., 2] has the settings `vcf_nodes`, of which 0 reads nothing, and `vct_nodes`.
        """
        ...


@runtime_checkable
class Guesses(Protocol):
    """Any game that defines this method."""

    def guess(self, state: State) -> Array:
        """A rough value for the side to move. Without a network it is used in place of playouts."""
        ...


@runtime_checkable
class Progresses(Protocol):
    """Any game that defines this method."""

    def progress(self, state: State) -> Progress:
        """It tells moves apart once the search finds the game decided."""
        ...
