"""Handicap stones and dead stones."""

from ....engine.errors import InputError
from .table import Context, command, parse_colour, parse_count

STATUSES = ("alive", "dead", "seki")


@command("fixed_handicap N", "go")
def fixed_handicap(context: Context, count: str) -> str:
    """Put N black stones on the standard points of an empty board, and name them."""
    return context.engine.place_handicap(parse_count("the number of stones", count), freely=False)


@command("place_free_handicap N", "go")
def place_free_handicap(context: Context, count: str) -> str:
    """The same, but beyond the standard points the network chooses."""
    return context.engine.place_handicap(parse_count("the number of stones", count), freely=True)


@command("set_free_handicap VERTEX...", "go")
def set_free_handicap(context: Context, *vertices: str) -> None:
    """Put two or more black stones on an empty board."""
    context.engine.set_handicap(vertices)


@command("final_status_list alive|dead|seki", "go")
def final_status_list(context: Context, status: str) -> str:
    """The stones that the network takes to be so, a chain a line. Stones in seki are alive."""
    if status.lower() not in STATUSES:
        raise InputError(f"the status must be alive, dead or seki, not {status!r}")
    chains = context.engine.chains_by_status()
    return "\n".join(" ".join(chain) for found, chain in chains if found == status.lower())


@command("kgs-genmove_cleanup COLOUR", "go")
def genmove_cleanup(context: Context, colour: str) -> str:
    """`genmove` in a disputed game: it captures dead stones before it passes."""
    mover = parse_colour(context, colour)
    return context.engine.clean_up(mover, context.received_at, context.interrupted)


@command("gogui-ownership", "go")
def ownership(context: Context) -> str:
    """Who will own each point, from -1 for White to 1 for Black, in rows from the top."""
    rows = context.engine.territory().ownership
    return "\n".join(" ".join(f"{share:.2f}" for share in row) for row in rows)
