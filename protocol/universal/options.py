"""The engine's settings as options. It does not import JAX."""

from collections.abc import Mapping
from typing import Any

from ...engine.settings import Settings
from ...engine.support.declarations import Declaration, unknown_name

MEGABYTE = 2**20
LARGEST_SPIN = 2**31 - 1
# Of other games and other protocols, or set through a standard option.
HIDDEN = {
    *("allow_swap", "on_little_golem", "leave_dead_stones", "use_solver", "live_graphics"),
    *("resign_below", "ponder", "max_ponder_time", "max_memory", "num_threads", "vcf_nodes"),
    *("vct_nodes", "rank", "resign_turns"),
}
_SETTINGS = Settings.declarations()
COMMON = {
    "Hash": Declaration(_SETTINGS["max_memory"].default // MEGABYTE, "", 1, 2**20),
    "Threads": Declaration(1, "", 1, _SETTINGS["num_threads"].high),
    "MultiPV": Declaration(1, "", 1, 256),
    "Ponder": Declaration(False, ""),
    "Model": Declaration("", ""),
    **{name: declaration for name, declaration in _SETTINGS.items() if name not in HIDDEN},
}


class Options:
    """A protocol's: the common ones and its `own`. Its `spellings` rename some for the GUI."""

    def __init__(self, own: Mapping[str, Declaration], spellings: Mapping[str, str]) -> None:
        self._declarations = {**COMMON, **own}
        self._spelt = {name: spellings.get(name, name) for name in self._declarations}

    def lines(self, values: dict[str, Any]) -> list[str]:
        return [
            f"option name {self._spelt[name]} type {_described(option, values[name])}"
            for name, option in self._declarations.items()
        ]

    def first_values(self, settings: Settings, model: str | None) -> dict[str, Any]:
        options = self._declarations.items()
        values = {name: getattr(settings, name, option.default) for name, option in options}
        return values | {"Model": model or "", "seed": settings.seed % (LARGEST_SPIN + 1)}

    def parsed(self, words: list[str]) -> tuple[str, Any]:
        """From the words after `setoption`. Raises InputError."""
        given, _, value = " ".join(words).removeprefix("name ").partition(" value")
        for name, spelt in self._spelt.items():
            if given.lower() in (name.lower(), spelt.lower()):
                text = value.strip().replace("<empty>", "")
                return name, self._declarations[name].convert(spelt, text)
        raise unknown_name("option", given[:50], self._spelt.values())


def settings_of(values: dict[str, Any]) -> Settings:
    own = {name: value for name, value in values.items() if name in _SETTINGS}
    own |= {"rank": str(values["UCI_Elo"])} if values.get("UCI_LimitStrength") else {}
    return Settings(**own, max_memory=values["Hash"] * MEGABYTE, num_threads=values["Threads"])


def _described(option: Declaration, value: Any) -> str:
    """There is no type for fractions, so they are strings."""
    if option.choices:
        return f"combo default {value}" + "".join(f" var {word}" for word in option.choices)
    if isinstance(value, bool):
        return f"check default {str(value).lower()}"
    if isinstance(value, int):
        return f"spin default {value} min {option.low:.0f} max {min(option.high, LARGEST_SPIN):.0f}"
    return f"string default {'<empty>' if value == '' else value}"
