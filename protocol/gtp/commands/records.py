"""Games to and from files."""

import logging

from ....engine.errors import InputError, printable
from .table import COLOURS, Context, command, parse_colour, parse_count, parse_path

log = logging.getLogger(__name__)


@command("loadsgf FILE [N]")
def loadsgf(context: Context, *words: str) -> str:
    """Start from the file's first game: its set-up, then its moves before number N (in Hex, up
    to and with it), or all of them. `printsgf` gives back all the rest too. The reply is
    empty, or warns of what the file states and plyzero does not apply."""
    last = "".join(words[1:][-1:])
    has_count = last.lstrip("-").isdecimal()
    moves = parse_count("the number of moves", last) if has_count else None
    if moves and not context.dialect.loadsgf_plays_move:
        moves -= 1
    warnings = context.engine.load_sgf(parse_path(words[: len(words) - has_count]), moves)
    context.prepare()
    if text := printable("; ".join(warnings)):
        log.warning(text)  # GUIs show their console, and seldom a reply that they do not need
    return text and f"warning: {text}"


@command("printsgf [FILE]")
def printsgf(context: Context, *words: str) -> str:
    """The game as SGF, in the reply or in a file."""
    return context.engine.print_sgf(parse_path(words) if words else None)


@command("mohex-self-play [COLOUR] N FILE")
@command("self-play [COLOUR] N FILE")
def self_play(context: Context, *words: str) -> str:
    """Play N games from this position and append them to FILE in MoHex's format. A move gets
    `max_simulations`, or 64 if that has not been set."""
    colour = parse_colour(context, words[0]) if words and words[0].lower() in COLOURS else None
    words = words[colour is not None :]
    if len(words) < 2:
        raise InputError("wrong number of arguments; usage: self-play [COLOUR] N FILE")
    count = parse_count("the number of games", words[0], low=1)
    results = context.engine.self_play(colour, count, parse_path(words[1:]), context.interrupted)
    return f"{context.engine.session.game.colour_names[0]} won {results.count(1)}/{len(results)}"
