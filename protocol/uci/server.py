"""UCI's own words and options."""

from typing import TYPE_CHECKING, Any

from ..universal.options import Options
from ..universal.server import UniversalServer

if TYPE_CHECKING:
    from .engine import UciEngine


class UciServer(UniversalServer):
    greeting, no_move = "uci", "0000"
    options = Options({}, {})

    def new_engine(self, options: dict[str, Any]) -> "UciEngine":
        from .engine import UciEngine

        return UciEngine(options, self.send)
