"""Settings declared once, as dataclass fields, with their type, range, default and help."""

import dataclasses
import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeVar

from ..errors import InputError

Value = TypeVar("Value", bool, int, float, str)
BOOLEAN_WORDS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


@dataclass(frozen=True)
class Declaration:
    default: Any
    help: str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def accepted(self) -> str:
        """What the setting takes, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, bool):
            return "0 or 1"
        if isinstance(self.default, str):
            return "text"
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        end = "up" if self.high == math.inf else f"to {self.high:.10g}"
        return f"{kind} from {self.low:.10g} {end}"

    def convert(self, name: str, given: Any) -> Any:
        """`given`, or the value that it spells, in the setting's type. Raises InputError."""
        kind, text = type(self.default), str(given)
        try:
            value = BOOLEAN_WORDS[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            pass
        else:
            if isinstance(value, str):
                if not self.choices or value in self.choices:
                    return value
            elif self.low <= value <= self.high and value != math.inf:
                return value
        raise InputError(f"{name} must be {self.accepted}, not {text!r}")


def setting(
    default: Value,
    help: str,
    low: float = 0,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
) -> Value:
    declaration = Declaration(default, help, low, high, choices)
    return dataclasses.field(default=default, metadata={"declaration": declaration})


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    close = difflib.get_close_matches(name, list(known), n=1)
    return InputError(f"unknown {kind} {name!r}" + (f"; did you mean {close[0]}?" if close else ""))


@dataclass(frozen=True)
class Declared:
    """Base of frozen dataclasses whose fields come from `setting`."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            if (given := getattr(self, name)) is not declaration.default:
                object.__setattr__(self, name, declaration.convert(name, given))

    @classmethod
    @cache
    def declarations(cls) -> Mapping[str, Declaration]:
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata["declaration"] for field in fields if field.metadata}

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declarations()}

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with these values, which may be given as text. Unknown names are refused."""
        for name in changes:
            if name not in self.declarations():
                raise unknown_name("setting", name, self.declarations())
        return dataclasses.replace(self, **changes)
