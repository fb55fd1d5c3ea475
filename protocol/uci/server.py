"""UCI's own words and options."""

from typing import TYPE_CHECKING, Any

from ...engine.settings import Settings
from ...engine.support.declarations import Declaration
from ..universal.options import Options
from ..universal.server import UniversalServer

if TYPE_CHECKING:
    from .engine import UciEngine

LAG = Settings.declarations()["lag_margin"]
OPTIONS = {
    "Move Overhead": Declaration(round(1000 * LAG.default), "", 0, 1000 * LAG.high),
    "SyzygyPath": Declaration("", ""),
    "UCI_Chess960": Declaration(False, ""),
    "UCI_ShowWDL": Declaration(False, ""),
}


class UciServer(UniversalServer):
    greeting, no_move = "uci", "0000"
    options = Options(OPTIONS, {})
    file_options = ("Model", "SyzygyPath")

    def new_engine(self, options: dict[str, Any]) -> "UciEngine":
        from .engine import UciEngine

        return UciEngine(options, self.send)

    def _set_option(self, name: str, value: Any) -> None:
        """`Move Overhead` is `lag_margin` in milliseconds."""
        if name == "Move Overhead":
            name, value = "lag_margin", value / 1000
        super()._set_option(name, value)
        self._options["Move Overhead"] = round(1000 * self._options["lag_margin"])
