"""The settings table over GTP, in its own names and in MoHex's."""

import logging
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ....engine.errors import InputError
from ....engine.play.clock import Clock
from ....engine.settings import Settings
from ....engine.support.declarations import Declaration, unknown_name
from ...setting_views import View
from ..mohex_parameters import (
    GAME_VIEWS,
    NETWORK_VIEWS,
    SOLVER_WITHOUT_EFFECT,
    WITHOUT_EFFECT,
    mohex_views,
)
from .table import Context, command

log = logging.getLogger(__name__)


class Parameter(NamedTuple):
    declaration: Declaration
    value: Any
    assign: Callable[[Any], None]


@command("param [NAME [VALUE]]")
def param(context: Context, name: str | None = None, value: str | None = None) -> str:
    """List all settings as `[type] name value`, show one value, or set it."""
    views = {name: View(name) for name in Settings.declarations()}
    return _serve(_viewed(context, views), name, value)


@command("param_mohex [NAME [VALUE]]")
def param_mohex(context: Context, name: str | None = None, *words: str) -> str:
    """The same settings in MoHex's names and units."""
    engine, timekeeper = context.engine, context.engine.session.timekeeper

    def manage_time(is_on: bool) -> None:
        if is_on != bool(timekeeper.time_control):
            timekeeper.start(Clock(engine.game_time) if is_on else None)
        timekeeper.set_clocks(timekeeper.clocks, keeps_max_time=False if is_on else None)
        context.prepare()

    parameters = _viewed(context, mohex_views(engine.node_bytes()))
    parameters |= _without_effect(context, WITHOUT_EFFECT)
    parameters["use_time_management"] = Parameter(
        Declaration(False, ""), bool(timekeeper.time_control), manage_time
    )
    order = sorted(
        parameters, key=lambda name: (not isinstance(parameters[name].value, bool), name)
    )
    return _serve({name: parameters[name] for name in order}, name, " ".join(words) or None)


@command("param_game [NAME [VALUE]]")
def param_game(context: Context, name: str | None = None, value: str | None = None) -> str:
    """`allow_swap`, `on_little_golem`, and `game_time`, which sets a sudden-death clock."""
    engine = context.engine

    def set_game_time(seconds: float) -> None:
        if engine.session.live.position.moves:
            raise InputError("game_time can be set only before the first move")
        engine.game_time = seconds
        engine.session.timekeeper.start(Clock(seconds))
        context.prepare()

    game_time = Parameter(Declaration(0.0, "", high=1e9), engine.game_time, set_game_time)
    return _serve(_viewed(context, GAME_VIEWS) | {"game_time": game_time}, name, value)


@command("param_nn [NAME [VALUE]]")
def param_nn(context: Context, name: str | None = None, value: str | None = None) -> str:
    """The three settings that blend the q head into the prior and the value."""
    return _serve(_viewed(context, NETWORK_VIEWS), name, value)


@command("param_dfpn [NAME [VALUE]]")
def param_dfpn(context: Context, name: str | None = None, value: str | None = None) -> str:
    """The solver's settings."""
    adviser = context.engine.session.analyst.adviser

    def parameter(name: str, declaration: Declaration) -> Parameter:
        def assign(value: Any) -> None:
            adviser.settings = adviser.settings.updated({name: value})

        return Parameter(declaration, getattr(adviser.settings, name), assign)

    own = {name: parameter(name, item) for name, item in adviser.settings.declarations().items()}
    return _serve(own | _without_effect(context, SOLVER_WITHOUT_EFFECT), name, value)


def _without_effect(context: Context, defaults: dict[str, Any]) -> dict[str, Parameter]:
    remembered = context.engine.idle_parameters

    def parameter(name: str, default: Any) -> Parameter:
        def assign(value: Any) -> None:
            log.warning(f"{name} tunes MoHex's internals, and has no effect here")
            remembered[name] = value

        declaration = Declaration(default, "", low=-1 if default == -1 else 0, high=math.inf)
        return Parameter(declaration, remembered.get(name, default), assign)

    return {name: parameter(name, default) for name, default in defaults.items()}


def _viewed(context: Context, views: dict[str, View]) -> dict[str, Parameter]:
    session = context.engine.session

    def parameter(view: View) -> Parameter:
        def assign(value: Any) -> None:
            context.engine.configure({view.setting: view.to_setting(value)})
            context.prepare()

        value = view.from_setting(getattr(session.settings, view.setting))
        return Parameter(view.declaration, value, assign)

    return {name: parameter(view) for name, view in views.items()}


def _serve(parameters: dict[str, Parameter], name: str | None, text: str | None) -> str:
    if name is None:
        return "\n".join(
            f"[{_type_word(declaration)}] {name} {_text(value)}"
            for name, (declaration, value, _) in parameters.items()
        )
    if name not in parameters:
        raise unknown_name("parameter", name, parameters)
    declaration, value, assign = parameters[name]
    if text is None:
        return _text(value)
    assign(declaration.convert(name, text))
    return ""


def _type_word(declaration: Declaration) -> str:
    """The types that HexGui and GoGui draw a control for."""
    if declaration.choices:
        return "/".join(("list", *declaration.choices))
    return "bool" if isinstance(declaration.default, bool) else "string"


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value).removesuffix(".0")
