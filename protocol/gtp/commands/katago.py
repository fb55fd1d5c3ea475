"""KataGo's commands for set-up, parameters and searches that play no move."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from ....engine.errors import InputError
from ....engine.support.declarations import unknown_name
from ...katago_config import VIEWS, WITHOUT_EFFECT, name_once
from ..reports import listed_moves, win_rate
from .board import genmove
from .table import Context, command, parse_colour

log = logging.getLogger(__name__)


@command("set_position [COLOUR VERTEX]...")
def set_position(context: Context, *words: str) -> None:
    """Start a new game from these stones, with no move history and Black to move."""
    if len(words) % 2:
        raise InputError("wrong number of arguments: each stone is a colour and a vertex")
    colours = [parse_colour(context, word) for word in words[::2]]
    context.engine.set_up(list(zip(colours, words[1::2], strict=True)), to_play=0)


@command("get_komi")
def get_komi(context: Context) -> str:
    """The present komi."""
    return f"{context.engine.session.live.position.komi:g}"


@command("stop")
def stop(context: Context) -> None:
    """Ends pondering or analysis, as any command does."""


@command("clear_cache")
def clear_cache(context: Context) -> None:
    """Forget the search tree."""
    context.engine.session.analyst.forget_tree()


@command("kata-search COLOUR")
def search(context: Context, colour: str) -> str:
    """`genmove`, but the move is not played."""
    mover = parse_colour(context, colour)
    return context.engine.choose_move(mover, context.received_at, context.control())


@command("kata-search_cancellable COLOUR")
def cancellable_search(context: Context, colour: str) -> str:
    """The same, but any input ends it with the answer `cancelled`."""
    mover, control = parse_colour(context, colour), context.control(context.input_arrived)
    move = context.engine.choose_move(mover, context.received_at, control)
    return "cancelled" if context.input_arrived() else move


@command("genmove_debug COLOUR")
def genmove_debug(context: Context, colour: str) -> str | None:
    """`genmove`, with the searched moves on stderr."""
    return _with_table(context, genmove(context, colour))


@command("kata-search_debug COLOUR")
def search_debug(context: Context, colour: str) -> str | None:
    """`kata-search`, with the searched moves on stderr."""
    return _with_table(context, search(context, colour))


def _with_table(context: Context, move: str | None) -> str | None:
    if report := context.engine.session.last_report:
        for found in listed_moves(report):
            line = report.line_text(found.line)
            figures = f"win {win_rate(found.value):.1%} prior {found.prior:.1%}"
            log.info(f"{line[0]} : {figures} visits {found.visits} -- {' '.join(line)}")
    return move


@command("kata-list-params")
def list_params(context: Context) -> str:
    """The names that `kata-get-param` and `kata-set-param` take."""
    return " ".join(_values(context))


@command("kata-get-params")
def get_params(context: Context) -> str:
    """All their values, as JSON."""
    return json.dumps(_values(context))


@command("kata-get-param NAME")
def get_param(context: Context, name: str) -> str:
    """A setting under [KataGo's name](analysis.md#katagos-command-line)."""
    if name not in (values := _values(context)):
        raise unknown_name("parameter", name, values)
    return values[name] if isinstance(values[name], str) else json.dumps(values[name])


@command("kata-set-param NAME VALUE")
def set_param(context: Context, name: str, value: str) -> None:
    """Change one."""
    _assign(context, {name: value})


@command("kata-set-params JSON")
def set_params(context: Context, *words: str) -> None:
    """Change several."""
    try:
        keys = dict(json.loads(" ".join(words)))
    except (TypeError, ValueError, RecursionError):
        raise InputError("the parameters must be a JSON object") from None
    _assign(context, keys)


def _values(context: Context) -> dict[str, Any]:
    engine = context.engine
    settings = engine.session.settings
    values = {
        key: view.from_setting(getattr(settings, view.setting)) for key, view in VIEWS.items()
    }
    return values | engine.katago.configuration.options.values() | WITHOUT_EFFECT


def _assign(context: Context, keys: Mapping[str, Any]) -> None:
    for key in keys.keys() - _values(context).keys():
        raise unknown_name("parameter", str(key), _values(context))
    context.engine.configure_as_katago(keys)
    name_once(context.engine.katago.configuration.unused)
    context.prepare()
