"""A table of afterstate values, and the safetensors file that holds it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.support.tensors import TensorFormat, header_of
from .afterstates import Option

FORMAT = TensorFormat("table", version=1)
SUFFIX = ".table"


def is_table(path: Path) -> bool:
    """By its header, whatever it is called; by its name if it is too damaged to have one."""
    kind = header_of(path).get("kind")
    return kind == FORMAT.kind if kind else path.suffix.lower() == SUFFIX


@dataclass(eq=False)
class ValueTable:
    """Each value is the reward that the player who has just moved expects, from 0 to 1."""

    game: Game
    initial_value: float = 0.5
    discount: float = 1.0
    values: dict[int, Any] = field(default_factory=dict)  # by key
    games: int = 0  # learned from
    origin: str = ""  # a digest of the table that it was begun from, if any

    def __getitem__(self, key: int) -> Any:
        return self.values.get(key, self.initial_value)

    def __len__(self) -> int:
        return len(self.values)

    def worth(self, option: Option) -> float:
        """The reward of a move that ends the game, or else the discounted value of its result."""
        return self.discount * self[option.key] if option.reward is None else option.reward

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys in order, and their values."""
        keys = sorted(self.values)
        return np.array(keys, np.uint64), np.array([self.values[key] for key in keys], np.float64)

    def save(self, path: Path) -> None:
        header = {
            "game": self.game.name,
            "size": self.game.size_text,
            "initial_value": self.initial_value,
            "discount": self.discount,
            "games": self.games,
            "origin": self.origin,
        }
        FORMAT.write(path, header, dict(zip(("keys", "values"), self.arrays(), strict=True)))

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        """Raises InputError unless the file holds a sound table for this game and size."""
        header, arrays = FORMAT.read(path)
        held, wanted = f"{header.get('game')} {header.get('size')}", f"{game.name} {game.size_text}"
        if held != wanted:
            raise InputError(f"{path} is a table for {held}, not for {wanted}")
        try:
            keys, values = arrays["keys"], arrays["values"].astype(float)
            numbers = float(header["initial_value"]), float(header["discount"])
            if keys.dtype != np.uint64 or keys.ndim != 1 or keys.shape != values.shape:
                raise ValueError("it does not hold one value for each 64-bit key")
            if not np.all(np.abs([*numbers, *values]) < np.finfo(np.float32).max):
                raise ValueError("it holds numbers that are not finite")
            entries = dict(zip(keys.tolist(), values.tolist(), strict=True))
            return cls(game, *numbers, entries, int(header["games"]), str(header.get("origin", "")))
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise FORMAT.damaged(path, error) from error
