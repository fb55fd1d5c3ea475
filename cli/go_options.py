"""`--rules` and `--komi`, for the commands that play games of their own."""

import click

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.games.territory import RuleSet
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
) -> tuple[float | None, RuleSet | None]:
    """None for what the game does not have, and for its own rules."""
    if name is not None and not game.territory:
        raise InputError(f"{game.name} has only one set of rules, so it takes no --rules")
    if komi is not None and not game.territory:
        raise InputError(f"{game.name} has no komi")
    if komi is not None and komi % 0.5:
        raise InputError(f"komi comes in half points, unlike {komi:g}")
    if not (territory := game.territory):
        return None, None
    rules = territory.default_rules if name is None else territory.rules_named(name)
    return (
        rules.terms.komi if komi is None else komi,
        None if rules == territory.default_rules else rules,
    )
