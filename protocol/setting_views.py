"""Another program's name and unit for one of our settings."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..engine.settings import Settings
from ..engine.support.declarations import Declaration


class View(NamedTuple):
    setting: str
    to_setting: Callable[[Any], Any] = lambda value: value
    from_setting: Callable[[Any], Any] = lambda value: value
    accepts: Declaration | None = None  # if not what the setting does
    note: str = ""

    @property
    def declaration(self) -> Declaration:
        return self.accepts or Settings.declarations()[self.setting]
