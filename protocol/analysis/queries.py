"""What a query asks for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game, make_game
from ...engine.games.go.rule_sets import Rules, Scoring, nearest_rules
from ...engine.position import Position
from ...engine.settings import MAX_SIMULATIONS, Settings
from ..katago_config import WITHOUT_EFFECT, Configuration, Options, name_once
from .fields import FieldError, Fields
from .positions import action_of, positions_of

DEFAULT_VISITS = 500
LARGEST_KOMI, TERRITORY_KOMI = 400, 6.5
FLAGS = (
    "includeOwnership",
    "includeOwnershipStdev",
    "includeMovesOwnership",
    "includeMovesOwnershipStdev",
    "includePolicy",
    "includePVVisits",
    "includeNoResultValue",
)
FIXED_AT_START = ("max_memory", "leaf_batch", "device")  # or a client could take any memory


class Restriction(NamedTuple):
    colour: int
    words: list[str]
    depth: int
    allows: bool


@dataclass(frozen=True, eq=False)
class Query:
    id: str
    positions: dict[int, Position]  # by turn
    priorities: dict[int, int]
    settings: Settings
    options: Options
    flags: frozenset[str]
    restrictions: list[Restriction]
    first_report: float  # seconds
    report_every: float

    def avoided(self, position: Position) -> np.ndarray:
        """As in `Control`."""
        depths = np.zeros((2, position.game.num_actions), np.int32)
        for colour, words, depth, allows in self.restrictions:
            named = np.isin(np.arange(depths.shape[1]), [action_of(position, w) for w in words])
            depths[colour, named != allows] = depth
        return depths


Warn = Callable[[str, str], None]  # the field, and what to say of it


def read_query(values: Mapping[str, Any], game: str, usual: Configuration, warn: Warn) -> Query:
    """Raises FieldError."""
    fields = Fields(values)
    board = _board(fields, game)
    turns = fields.turns("moves")
    priorities = _priorities(fields, len(turns))
    configuration = _configuration(fields, usual, warn)
    empty = _empty_board(fields, board, warn)
    settings = Settings(DEFAULT_VISITS, max_time=0, early_stop=False, leave_dead_stones=True)
    if "max_time" in configuration.changes:
        settings = replace(settings, max_simulations=MAX_SIMULATIONS)
    settings = settings.updated(configuration.changes)
    visits = fields.integer("maxVisits", 1, 2**50, settings.max_simulations)
    if min(visits, MAX_SIMULATIONS) == MAX_SIMULATIONS and "maxVisits" not in fields:
        visits = visits if settings.max_time else DEFAULT_VISITS
    options = configuration.options
    replies = fields.integer("analysisPVLen", 1, 1000, options.analysisPVLen)
    fields.number("rootFpuReductionMax", 0, 2, 0)
    fields.number("rootPolicyTemperature", 0.01, 100, 1)
    name_once(name for name in WITHOUT_EFFECT if name in fields)
    flags = frozenset(name for name in FLAGS if fields.flag(name))
    every = fields.number("reportDuringSearchEvery", 0.001, 1e6, math.inf)
    first = fields.number("firstReportDuringSearchAfter", 0.001, 1e6, every)
    restrictions = _restrictions(fields)
    positions = positions_of(fields, empty, turns, list(priorities))
    query = Query(
        values["id"],
        {turn: positions[turn] for turn in priorities},
        priorities,
        replace(settings, max_simulations=min(visits, MAX_SIMULATIONS)),
        replace(options, analysisPVLen=replies),
        flags,
        restrictions,
        first,
        every,
    )
    for position in query.positions.values() if restrictions else ():
        try:
            query.avoided(position)
        except InputError as error:
            name = "allowMoves" if restrictions[0].allows else "avoidMoves"
            raise FieldError(name, str(error)) from error
    for name in fields.unused if options.warnUnusedFields else ():
        warn(name, "This field is unknown, and was ignored")
    return query


def _board(fields: Fields, name: str) -> Game:
    """Only Go's size must be given, since KataGo asks for it."""
    usual = make_game(name)
    sides = zip(("boardXSize", "boardYSize"), (usual.width, usual.height), strict=True)
    width, height = (
        fields.integer(field, *usual.size_range, None if usual.has_rule_sets else side)
        for field, side in sides
    )
    try:
        return make_game(name, f"{width}x{height}")
    except InputError as error:
        raise FieldError("boardXSize", str(error)) from error


def _priorities(fields: Fields, length: int) -> dict[int, int]:
    """For each turn that is asked about."""
    turns, priorities = fields.integers("analyzeTurns"), fields.integers("priorities")
    for turn in turns or ():
        if not 0 <= turn <= length:
            raise FieldError("analyzeTurns", f"Invalid turn number: {turn}")
    if priorities is None:
        priority = fields.integer("priority", -(2**62), 2**62, 0)
        return dict.fromkeys([length] if turns is None else sorted(turns), priority)
    if turns is None or len(turns) != len(priorities):
        raise FieldError("priorities", "Must have one entry for each of analyzeTurns")
    if "priority" in fields:
        raise FieldError("priority", "Give priority or priorities, not both")
    return dict(sorted(zip(turns, priorities, strict=True)))


def _configuration(fields: Fields, usual: Configuration, warn: Warn) -> Configuration:
    keys = fields.of_type(name := "overrideSettings", (dict,), "an object", {})
    try:
        if fixed := [key for key in FIXED_AT_START if key in keys]:
            raise InputError(f"{fixed[0]} is set when the engine starts")
        configuration = usual.updated(keys)
    except InputError as error:
        raise FieldError(name, f"Could not set settings: {error}") from error
    name_once(key for key in configuration.unused if key in WITHOUT_EFFECT)
    if unknown := [key for key in configuration.unused if key not in WITHOUT_EFFECT]:
        warn(name, f"These settings have no effect: {','.join(unknown)[:200]}")
    return configuration


def _empty_board(fields: Fields, game: Game, warn: Warn) -> Position:
    wanted = 'a name such as "chinese", or an object'
    given = fields.of_type("rules", (str, dict), wanted, None if game.has_rule_sets else "")
    bonus = fields.of_type("whiteHandicapBonus", (str,), "a string", "")
    rules, komi = None, game.komi_or_default(None)
    if game.has_rule_sets:
        rules = _rules("rules", given, None, warn)
        if bonus:
            rules = _rules("whiteHandicapBonus", {"whiteHandicapBonus": bonus}, rules, warn)
        komi = TERRITORY_KOMI if rules.scoring == Scoring.TERRITORY else komi
    komi = fields.number("komi", -LARGEST_KOMI, LARGEST_KOMI, komi)
    if 2 * komi != int(2 * komi):
        raise FieldError("rules", "The komi must be a multiple of 0.5")  # KataGo's choice of field
    return Position.start(game, float(komi)).with_rules(rules)


def _rules(field: str, given: Any, base: Rules | None, warn: Warn) -> Rules:
    try:
        rules, lacking = nearest_rules(given, base)
    except InputError as error:
        raise FieldError(field, f"Could not parse rules: {error}") from error
    if lacking:
        warn(field, f"plyzero does not play {lacking}, and uses the nearest rules")
    return rules


def _restrictions(fields: Fields) -> list[Restriction]:
    if "allowMoves" in fields and "avoidMoves" in fields:
        raise FieldError("allowMoves", "Give allowMoves or avoidMoves, not both")
    name = "allowMoves" if (allows := "allowMoves" in fields) else "avoidMoves"
    wanted, found = "an array of objects with player, moves and untilDepth", []
    for entry in fields.of_type(name, (list,), wanted, []):
        if type(entry) is not dict or not {"player", "moves", "untilDepth"} <= entry.keys():
            raise FieldError(name, f"Must be {wanted}")
        inner = Fields(entry)
        colour, words = inner.player("player"), inner.of_type("moves", (list,), "an array")
        if any(type(word) is not str for word in words):
            raise FieldError("moves", "Must be an array of locations")
        if allows and any(earlier.colour == colour for earlier in found):
            raise FieldError(name, "Must have at most one entry for each player")
        found.append(Restriction(colour, words, inner.integer("untilDepth", 1, 10**9), allows))
    return found
