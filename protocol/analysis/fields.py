"""Reads a query's fields, and names the one that is wrong."""

from collections.abc import Mapping
from typing import Any

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE

PLAYERS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}


class FieldError(InputError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Fields:
    """Remembers which have been asked for. One that is absent gives the default."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values, self._asked = values, {"id"}

    def __contains__(self, name: str) -> bool:
        return name in self._values

    @property
    def unused(self) -> list[str]:
        return [name for name in self._values if name not in self._asked]

    def of_type(self, name: str, kinds: tuple[type, ...], wanted: str, default: Any = None) -> Any:
        """With no default the field is required."""
        self._asked.add(name)
        if type(value := self._values.get(name, default)) not in kinds:
            raise FieldError(name, f"Must be {wanted}")
        return value

    def flag(self, name: str) -> bool:
        return self.of_type(name, (bool,), "a boolean", False)

    def integer(self, name: str, low: int, high: int, default: int | None = None) -> int:
        return self._within(name, (int,), "an integer", low, high, default)

    def number(self, name: str, low: float, high: float, default: float) -> float:
        return self._within(name, (int, float), "a number", low, high, default)

    def integers(self, name: str) -> list[int] | None:
        numbers = self.of_type(name, (list,), wanted := "an array of integers", [])
        if any(type(number) is not int for number in numbers):
            raise FieldError(name, f"Must be {wanted}")
        return numbers if name in self else None

    def player(self, name: str) -> int:
        word = self.of_type(name, (str,), wanted := '"b" or "w"').lower()
        if word not in PLAYERS:
            raise FieldError(name, f"Must be {wanted}")
        return PLAYERS[word]

    def turns(self, name: str, default: list[Any] | None = None) -> list[tuple[int, str]]:
        pairs = self.of_type(name, (list,), wanted := "an array of [player, location]", default)
        for pair in pairs:
            if type(pair) is not list or list(map(type, pair)) != [str, str]:
                raise FieldError(name, f"Must be {wanted}")
            if pair[0].lower() not in PLAYERS:
                raise FieldError(name, f"Could not parse player: {pair[0][:40]}")
        return [(PLAYERS[player.lower()], word) for player, word in pairs]

    def _within(
        self, name: str, kinds: tuple[type, ...], kind: str, low: float, high: float, default: Any
    ) -> Any:
        value = self.of_type(name, kinds, wanted := f"{kind} from {low} to {high}", default)
        if name in self and not low <= value <= high:
            raise FieldError(name, f"Must be {wanted}")
        return value
