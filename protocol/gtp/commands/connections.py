"""Hex's virtual connections and inferior cells, in the forms that HexGui draws."""

from typing import TYPE_CHECKING

from ....engine.solver.knowledge import members
from .table import Context, command, parse_colour

if TYPE_CHECKING:
    from ....engine.solver.hex.survey import Survey


def _survey(context: Context, colour: str | None) -> "Survey":
    side, session = (
        None if colour is None else parse_colour(context, colour),
        context.engine.session,
    )
    knowledge = session.solver().knowledge
    from ....engine.solver.hex.survey import Survey  # numba is slow to import

    return Survey(knowledge, session.live.position_for(side))


def _fill_codes(survey: "Survey") -> dict[int, str]:
    stones, captured, dead = survey.filled
    return {
        cell: f"f{kind}{letter}"
        for colour, letter in enumerate("bw")
        for kind, cells in (("c", captured[colour]), ("d", dead & stones[colour]))
        for cell in members(cells)
    }


def _inferior_codes(survey: "Survey") -> dict[int, str]:
    return _fill_codes(survey) | {
        cell: f"i{kind}[{survey.name(partner)}]"
        for kind, partners in zip("vd", survey.inferior(), strict=True)
        for cell, partner in partners.items()
    }


def _outside_codes(survey: "Survey") -> dict[int, str]:
    return dict.fromkeys(members(survey.empty & ~survey.must_play()), "x")


def _pairs(survey: "Survey", codes: dict[int, str]) -> str:
    return " ".join(f"{survey.name(cell)} {codes[cell]}" for cell in sorted(codes))


def _between(context: Context, colour: str, ends: tuple[str, str], kind: str) -> str:
    survey = _survey(context, colour)
    one, other = map(survey.parse, ends)
    start = [
        ("black", "white")[parse_colour(context, colour)],
        survey.name(one),
        survey.name(other),
        kind,
    ]
    lines = []
    for rule, carrier, key in survey.links(one, other, are_full=kind == "full"):
        words = [*start, rule, "[", *map(survey.name, members(carrier)), "] [ ]"]
        lines.append(" ".join(words if key is None else [*words, survey.name(key)]))
    return "".join(f"\n{line}" for line in lines)


@command("compute-inferior COLOUR")
def compute_inferior(context: Context, colour: str) -> str:
    """Hex: `cell code` pairs. `fdb` is dead and `fcb` captured, with the colour that fills it;
    `iv[reply]` is vulnerable and `id[move]` dominated."""
    survey = _survey(context, colour)
    return _pairs(survey, _inferior_codes(survey))


@command("vc-build COLOUR")
def moves_to_consider(context: Context, colour: str) -> str:
    """Hex: as `compute-inferior`, with `x` on the other cells outside the must-play region."""
    survey = _survey(context, colour)
    return _pairs(survey, _outside_codes(survey) | _inferior_codes(survey))


@command("vc-get-mustplay COLOUR")
def must_play(context: Context, colour: str) -> str:
    """Hex: the dead and captured cells, and `x` on the others outside the must-play region."""
    survey = _survey(context, colour)
    return _pairs(survey, _outside_codes(survey) | _fill_codes(survey))


@command("vc-between-cells-full COLOUR FROM TO")
def full_connections(context: Context, colour: str, one: str, other: str) -> str:
    """Hex: the connections that hold if the opponent moves first, each with its carrier.
    An end is a cell, or `north`, `south`, `east` or `west`."""
    return _between(context, colour, (one, other), "full")


@command("vc-between-cells-semi COLOUR FROM TO")
def semi_connections(context: Context, colour: str, one: str, other: str) -> str:
    """Hex: the connections that need a move first, each with its carrier and that move."""
    return _between(context, colour, (one, other), "semi")


@command("group-get CELL")
def group(context: Context, cell: str) -> str:
    """Hex: the cell, then the stones joined to it, directly or along their edge."""
    survey = _survey(context, None)
    return " ".join(map(survey.name, survey.group(survey.parse(cell))))
