"""Which board is played, and by how large a network, as a run goes on."""

import itertools
import sys
from dataclasses import dataclass
from typing import NamedTuple

from ...engine.errors import InputError
from ...engine.games import Game
from ...models.resnet.architecture import Architecture
from .config import LoopConfig, NetworkShape, Stage


class Step(NamedTuple):
    game: Game
    architecture: Architecture
    ends_at: float  # positions since the run began
    weight: float = 1.0


@dataclass(frozen=True)
class Schedule:
    steps: tuple[Step, ...]
    earlier_sizes_share: float

    @classmethod
    def of(
        cls,
        config: LoopConfig,
        current: Architecture | None,
        from_weights: bool,
        first: Architecture | None = None,
    ) -> "Schedule":
        """`current` is the run's network so far. If it has none, it begins with a `first`."""
        stages, board = config.stages, config.board()
        final = _resolved(config.network, current or first or Architecture())
        if stages is None:
            # Trained weights need no start on small boards, but those stay in the mix.
            stay = 0 if from_weights else config.stage_length
            stages = [
                Stage(boardsize=game.size_text, positions=stay * (game.width * game.height) ** 2)
                for game in board.smaller_boards()
                if final.shares_weights(board, game)
            ]
        # A stage that names no shape has that of the stage before, or else the final one.
        steps, shape, positions = [], final, 0
        for stage in stages:
            shape, positions = _resolved(stage, shape), positions + stage.positions
            steps.append(
                Step(config.board(stage.boardsize, stage.game), shape, positions, stage.weight)
            )
        steps.append(Step(board, final, float("inf")))
        for step in steps:
            if not final.shares_weights(board, step.game):
                raise InputError(
                    f"the weights of {final} depend on the board's size,"
                    f" so a run for {board.size_text} can have no stage on {step.game.size_text}"
                )
        shapes = [step.architecture for step in steps]
        for small, large in [*itertools.pairwise(shapes), (current or final, final)]:
            if not large.contains(small):
                raise InputError(f"{small.GROWTH}: from {small} to {large}")
        return cls(tuple(steps), config.replay.earlier_sizes_share)

    def step_at(self, positions: int) -> Step:
        return next(step for step in self.steps if positions < step.ends_at)

    def mix_at(self, positions: int) -> dict[Game, float]:
        """Each board's share of the play."""
        current = self.step_at(positions).game
        earlier = [
            step for step in self.steps if step.ends_at <= positions and step.game != current
        ]
        total = sum(step.weight for step in earlier)
        mix = {current: 1 - self.earlier_sizes_share if total else 1.0}
        for step in earlier:
            share = self.earlier_sizes_share * step.weight / (total or 1)
            mix[step.game] = mix.get(step.game, 0) + share
        return {board: share for board, share in mix.items() if share}

    @property
    def final_mix(self) -> dict[Game, float]:
        return self.mix_at(sys.maxsize)


def _resolved(shape: NetworkShape, otherwise: Architecture) -> Architecture:
    sizes = {name: getattr(shape, name) for name in NetworkShape.declarations()}
    return otherwise.updated({name: size for name, size in sizes.items() if size})
