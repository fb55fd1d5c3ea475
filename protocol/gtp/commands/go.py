"""Rules, handicap stones and dead stones."""

import json
from typing import TYPE_CHECKING

from ....engine.errors import InputError
from .table import Context, command, parse_colour, parse_count

if TYPE_CHECKING:
    from ....engine.games.territory import Terms, Territory

STATUSES = ("alive", "dead", "seki")


@command("kata-get-rules", "go")
def get_rules(context: Context) -> str:
    """The rules that the present game is played by, as KataGo's JSON."""
    return json.dumps(_terms(context).words)


@command("kata-set-rules NAME|JSON", "go")
def set_rules(context: Context, *words: str) -> None:
    """Play this game and later ones by these rules, such as `japanese`."""
    _play_by(context, _territory(context).terms_of(" ".join(words)))


@command("kata-set-rule NAME VALUE", "go")
def set_rule(context: Context, name: str, value: str) -> None:
    """Change one of the rules that `kata-get-rules` shows."""
    _play_by(context, _terms(context).changed({name: value}))


@command("kgs-rules NAME", "go")
def kgs_rules(context: Context, name: str) -> None:
    """As `kata-set-rules`, but KGS's `chinese` has positional superko."""
    set_rules(context, "chinese-kgs" if name.lower() == "chinese" else name)


def _terms(context: Context) -> "Terms":
    return (context.engine.session.live.position.rules or _territory(context).default_rules).terms


def _play_by(context: Context, terms: "Terms") -> None:
    if terms.stated_komi is not None:
        raise InputError("the komi is no rule here: set it with `komi`")
    context.engine.play_by(terms)


def _territory(context: Context) -> "Territory":
    from ....engine.games import usual_territory  # it imports JAX

    return context.engine.session.game.territory or usual_territory()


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
    """The stones that are so once the position is played out, a chain a line."""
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
