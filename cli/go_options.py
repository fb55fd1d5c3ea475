"""`--rules` and `--komi`, for the commands that play games of their own."""

import click

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.games.go.rule_sets import Rules, Terms, rules_named
from ..engine.support.declarations import Declaration
from .options import DeclaredType

rules_option = click.option(
    "--rules", metavar="NAME", help="Go: chinese, japanese, aga, tromp-taylor and the like."
)
komi_option = click.option(
    "--komi",
    type=DeclaredType(Declaration(0.0, "", low=-150, high=150)),
    help="Go.  [default: 7.5, or 6.5 with territory scoring]",
)


def komi_and_rules(
    game: Game, komi: float | None, name: str | None
) -> tuple[float | None, Rules | None]:
    """None for what the game does not have, and for its own rules."""
    if name is not None and not game.has_rule_sets:
        raise InputError(f"{game.name} has only one set of rules, so it takes no --rules")
    if komi is not None and game.default_komi is None:
        raise InputError(f"{game.name} has no komi")
    if komi is not None and komi % 0.5:
        raise InputError(f"komi comes in half points, unlike {komi:g}")
    rules = Rules() if name is None else rules_named(name)
    if komi is None:
        komi = Terms(rules).komi if name else game.default_komi
    return komi, None if rules == Rules() else rules
