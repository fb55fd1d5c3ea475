"""Where the tools of different games disagree on GTP. It does not import JAX."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...engine.version import VERSION

# GTP fixes these texts, and some clients compare them exactly.
FIXED_ERRORS = (
    "unknown command",
    "unacceptable size",
    "illegal move",
    "cannot undo",
    "cannot score",
    "cannot load file",
)


@dataclass(frozen=True)
class Dialect:
    """The defaults are the standard's."""

    name: str = "plyzero"
    version: str = VERSION
    groups: frozenset[str] = frozenset({"gogui", "gogui rules"})  # of commands beyond the general
    fixed_errors: tuple[str, ...] = FIXED_ERRORS  # their reasons go to the log
    is_lenient: bool = False  # `undo` on an empty board and `cannot score` are successes
    loadsgf_plays_move: bool = False  # `loadsgf FILE N` stops after move N, not before it
    winner_resigns: bool = False  # in a finished game; otherwise only the loser does
    graphics_on_stdout: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)

    def offers(self, group: str) -> bool:
        return not group or group in self.groups

    def error_text(self, message: str) -> str:
        return next((text for text in self.fixed_errors if message.startswith(text)), message)


# Lizzie and LizzieYzy ask for scores and ownership only of a name that begins like this.
IN_KATAGOS_PLACE = "KataGo-compatible plyzero"
STANDARD = Dialect()
GO = replace(
    STANDARD,
    groups=frozenset({"gogui", "go"}),
    settings={"leave_dead_stones": True, "resign_below": 0.03},
)
# GoGui would misread Hex's cell names without a word, so it is offered nothing.
HEX = Dialect(
    groups=frozenset(),
    fixed_errors=(),
    is_lenient=True,
    loadsgf_plays_move=True,
    winner_resigns=True,
    graphics_on_stdout=True,
)
# GoGui draws only stones.
PIECES = replace(STANDARD, groups=frozenset())
DIALECTS = {"hex": HEX, "go": GO}
DIALECTS |= dict.fromkeys(("chess", "gardner-chess", "shogi", "animal-shogi"), PIECES)


def dialect_of(game: str) -> Dialect:
    return DIALECTS.get(game, STANDARD)
