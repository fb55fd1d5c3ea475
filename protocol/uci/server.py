"""UCI's own words and options."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...engine.settings import NO_RANK, Settings
from ...engine.support.declarations import Declaration
from ...engine.support.grades import HIGHEST_RATING
from ..universal.options import Options
from ..universal.server import UniversalServer

if TYPE_CHECKING:
    from .engine import UciEngine

LAG = Settings.declarations()["lag_margin"]
OPTIONS = {
    "Move Overhead": Declaration(round(1000 * LAG.default), "", 0, 1000 * LAG.high),
    "SyzygyPath": Declaration("", ""),
    "UCI_Chess960": Declaration(False, ""),
    "UCI_Elo": Declaration(1500, "", 800, HIGHEST_RATING),
    "UCI_LimitStrength": Declaration(False, ""),
    "UCI_ShowWDL": Declaration(False, ""),
}


class UciServer(UniversalServer):
    greeting, no_move = "uci", "0000"
    options = Options(OPTIONS, {})
    file_options = ("Model", "SyzygyPath")

    def __init__(self, model: str | None, settings: Settings, send: Callable[[str], None]) -> None:
        super().__init__(model, settings, send)
        if settings.rank != NO_RANK:
            elo = OPTIONS["UCI_Elo"].convert("a rank in chess", settings.rank)
            self._options |= {"UCI_Elo": elo, "UCI_LimitStrength": True}

    def new_engine(self, options: dict[str, Any]) -> "UciEngine":
        from .engine import UciEngine

        return UciEngine(options, self.send)

    def _set_option(self, name: str, value: Any) -> None:
        """`Move Overhead` is `lag_margin` in milliseconds."""
        if name == "Move Overhead":
            name, value = "lag_margin", value / 1000
        super()._set_option(name, value)
        self._options["Move Overhead"] = round(1000 * self._options["lag_margin"])
