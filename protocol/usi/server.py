"""USI's own words and options."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...engine.settings import Settings
from ..universal.options import Options
from ..universal.server import UniversalServer

if TYPE_CHECKING:
    from .engine import UsiEngine


class UsiServer(UniversalServer):
    greeting, no_move = "usi", "resign"
    options = Options(
        {name: Settings.declarations()[name] for name in ("resign_below", "resign_turns")},
        {"Hash": "USI_Hash", "Ponder": "USI_Ponder"},
    )

    def __init__(self, model: str | None, settings: Settings, send: Callable[[str], None]) -> None:
        super().__init__(model, settings, send)
        # A GUI may end the game while the engine ponders, with no `stop`.
        self.commands |= {"go": self._go, "gameover": self._stop_searches}

    def new_engine(self, options: dict[str, Any]) -> "UsiEngine":
        from .engine import UsiEngine

        return UsiEngine(options, self.send)

    def _go(self, words: list[str]) -> None:
        if "mate" in words:  # a mating problem, in which every move must be a check
            self._later(self.send, "checkmate notimplemented")
        else:
            self._start_search(words)
