"""Self-play as an endless stream: a batch of games in which each is replaced as it ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from ..engine.errors import InputError
from ..engine.games import State, colour_sign
from ..engine.position import Move, Position
from ..engine.records.record import Ending, GameRecord
from ..engine.search.evaluators import Evaluator
from ..engine.search.gumbel import halving_schedule
from ..engine.search.selection import Selection
from ..engine.settings import Settings
from ..engine.support import batches
from ..engine.support.declarations import Declared, setting
from ..engine.support.devices import local_mesh, on_cpu
from ..engine.support.memory import sized_by
from .lockstep import Orders, Played, Tuning, plant, play_moves
from .openings import random_openings

NODES_PER_SIMULATION = 3  # room for the subtree that is kept from the move before
SIZING_SETTINGS = "parallel_games or simulations"
RESIGNATION_AGREEMENT = 3  # moves in a row, so both players, that must see the same winner


@dataclass(frozen=True)
class SelfPlayConfig(Declared):
    simulations: int = setting(16, "Simulations a move, on top of those kept.", 2, 100_000)
    root: str = setting("gumbel", "How the root's moves are tried.", choices=("gumbel", "puct"))
    candidates: int = setting(8, "Gumbel: moves sampled at the root.", 1, 1024)
    value_scale: float = setting(0.35, "Gumbel: weight of searched values against the prior.")
    prior_temperature: float = setting(
        1.3, "Gumbel: flattens the prior at the root and in the policy target.", 0.1, 10
    )
    dirichlet_alpha: float = setting(0.15, "PUCT: root noise. 0 turns it off.", high=1000)
    sampled_moves: int = setting(20, "PUCT: moves chosen in proportion to visits.")
    random_moves: int = setting(
        3, "A game opens with up to this many random moves, which are not learned.", high=1000
    )
    komi_spread: float = setting(
        3.0,
        "Points by which komi typically differs from game to game, where there is any.",
        high=100,
    )
    resign_threshold: float = setting(
        0.9, "Stop once three moves in a row value the game beyond this. 1 never stops.", high=1
    )
    played_out_share: float = setting(
        0.2, "Games that never stop early; they measure false resignations.", high=1
    )
    parallel_games: int = setting(
        0, "Games in each worker's batch. 0 chooses for the device.", high=2**20
    )

    def batch_size(self, devices: int) -> int:
        wanted = self.parallel_games or (32 if on_cpu() else 1024) * devices
        return -(-wanted // devices) * devices


class FinishedGame(NamedTuple):
    record: GameRecord
    was_played_out: bool  # chosen at the start, so these games are a fair sample
    resignation_verdict: int  # Black's result had the game stopped early; 0 if it never would
    evaluator_values: np.ndarray  # for Black, before each searched move


@dataclass
class _LiveGame:
    moves: list[Move]
    start: State
    is_played_out: bool
    komi: float | None
    searched: list[Played] = field(default_factory=list)
    streak: int = 0  # confident moves in a row; positive for Black
    verdict: int = 0


class SelfPlay:
    """Games from `start` on. With a `limit`, only that many are begun, and all are finished."""

    @sized_by(SIZING_SETTINGS)
    def __init__(
        self,
        start: Position,
        config: SelfPlayConfig,
        seed: int,
        *,
        limit: int | None = None,
        rule: Selection | None = None,
        mesh: Mesh | None = None,
    ) -> None:
        if start.is_over:
            raise InputError("the game is over, so there is nothing to play")
        self._game, self._config, self._komi = start.game, config, start.komi
        self._mesh = mesh or local_mesh()
        self._random = np.random.default_rng(seed)
        self._openings = random_openings(
            start, min(1, config.random_moves), config.random_moves, self._random
        )
        self.batch_size = config.batch_size(self._mesh.size)
        if limit is not None:
            self.batch_size = min(self.batch_size, -(-limit // self._mesh.size) * self._mesh.size)
        self._games_to_begin = float("inf") if limit is None else limit
        rule, capacity = rule or Selection.of(Settings()), NODES_PER_SIMULATION * config.simulations
        self._tree = plant(self._mesh, self._game, self.batch_size, capacity, rule, SIZING_SETTINGS)
        self._tuning = Tuning(
            config.simulations,
            rule,
            config.dirichlet_alpha,
            halving_schedule(config.simulations, config.candidates),
            config.value_scale,
            config.prior_temperature,
        )
        self.evaluations = 0  # positions that the evaluator was asked about
        self._idle_state = start.state
        self._live = [self._begin_game() for _ in range(self.batch_size)]

    def play_all(
        self, evaluator: Evaluator, interrupted: Callable[[], bool] = lambda: False
    ) -> Iterator[GameRecord]:
        while any(self._live) and not interrupted():
            yield from (finished.record for finished in self.play_move(evaluator))

    @sized_by(SIZING_SETTINGS)
    def play_move(self, evaluator: Evaluator) -> list[FinishedGame]:
        """One move in every game. The evaluator may change from one call to the next."""
        root: Any = self._config.root
        self._tree, played = play_moves(
            self._mesh, self._game, root, self._tree, self._orders(), evaluator, self._tuning
        )
        finished, played = [], jax.device_get(played)
        self.evaluations += int(played.evaluations.sum())
        for index, row in enumerate(zip(*played, strict=True)):
            live = self._live[index]
            if live and (ended := self._note_move(live, Played(*row))):
                finished.append(ended)
                self._live[index] = self._begin_game()
        return finished

    def _begin_game(self) -> _LiveGame | None:
        if self._games_to_begin <= 0:
            return None
        self._games_to_begin -= 1
        moves, state = next(self._openings)
        is_played_out, komi = self._random.random() < self._config.played_out_share, None
        if self._game.default_komi is not None:
            # Long tails, so that the network also meets lopsided games.
            komi = self._komi + round(2 * self._config.komi_spread * self._random.standard_t(3)) / 2
            state = jax.device_get(self._game.with_komi(state, komi))
        return _LiveGame(list(moves), state, is_played_out, komi)

    def _orders(self) -> Orders:
        sampled = self._config.sampled_moves if self._config.root == "puct" else float("inf")
        arrays: Any = (
            np.array([not (live and live.searched) for live in self._live]),
            batches.stack([live.start if live else self._idle_state for live in self._live]),
            np.array([bool(live and len(live.searched) < sampled) for live in self._live]),
            self._random.integers(2**32, size=self.batch_size, dtype=np.uint32),
        )
        return Orders(*arrays)

    def _note_move(self, live: _LiveGame, played: Played) -> FinishedGame | None:
        move = Move(int(played.colour), int(played.action))
        live.moves.append(move)
        live.searched.append(played)
        value = colour_sign(move.colour) * float(played.action_values[move.action])
        leader = int(np.sign(value)) if abs(value) > self._config.resign_threshold else 0
        live.streak = live.streak + leader if live.streak * leader > 0 else leader
        if abs(live.streak) >= RESIGNATION_AGREEMENT and not live.verdict:
            live.verdict = leader
        if played.over:
            return self._finished(live, float(played.black_value), "rules")
        if live.verdict and not live.is_played_out:
            return self._finished(live, live.verdict, "resignation")
        if len(live.moves) >= self._game.max_moves:
            return self._finished(live, 0.0, "move limit")
        return None

    def _finished(self, live: _LiveGame, black_value: float, ending: Ending) -> FinishedGame:
        searched = Played(*(np.stack(column) for column in zip(*live.searched, strict=True)))  # pyright: ignore[reportArgumentType]
        opening = ((len(live.moves) - len(live.searched), 0), (0, 0))
        record = GameRecord(
            self._game,
            tuple(live.moves),
            float(black_value),
            ending,
            policies=np.pad(searched.policy, opening),
            action_values=np.pad(searched.action_values, opening, constant_values=np.nan),
            komi=live.komi,
        )
        values = colour_sign(searched.colour) * searched.evaluator_value
        return FinishedGame(record, live.is_played_out, live.verdict, values)
