"""Self-play from the current position."""

from pathlib import Path

from ...engine.declarations import Declaration
from ...engine.errors import InputError
from .table import COLOURS, Context, command

GAME_COUNT = Declaration(1, "", low=1, high=10_000_000)


@command("mohex-self-play [COLOUR] N FILE")
@command("self-play [COLOUR] N FILE")
def self_play(context: Context, *words: str) -> str:
    """Play N games from this position and append them to FILE in MoHex's format. A move gets
    `max_simulations`, or 64 if that has not been set."""
    colour = COLOURS.get(words[0].lower()) if words else None
    words = words[colour is not None :]
    if len(words) < 2:
        raise InputError("wrong number of arguments; usage: self-play [COLOUR] N FILE")
    count = GAME_COUNT.convert("the number of games", words[0])
    path = Path(" ".join(words[1:])).expanduser()
    wins, games = context.engine.self_play(colour, count, path, context.interrupted)
    return f"black won {wins}/{games}"
