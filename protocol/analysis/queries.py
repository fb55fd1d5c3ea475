"""What a query asks for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game, make_game, usual_territory
from ...engine.games.territory import Terms, Territory
from ...engine.position import Position
from ...engine.records.record import start_of
from ...engine.settings import MAX_SIMULATIONS, Settings
from ..katago_config import OF_GTP, RULE_KEYS, VIEWS, Configuration, Options, is_as_played
from .fields import FieldError, Fields
from .positions import action_of, positions_of

DEFAULT_VISITS = 500
FLAGS = (
    "includeOwnership",
    "includeOwnershipStdev",
    "includeMovesOwnership",
    "includeMovesOwnershipStdev",
    "includePolicy",
    "includePVVisits",
    "includeNoResultValue",
)
# Or a client could take any memory, and any number of cores.
FIXED_AT_START = ("max_memory", "leaf_batch", "device", "num_threads", "numAnalysisThreads")
# Settings that choose a move in a game, which an analysis does not do.
OF_PLAY = {"level", "book", "resign_below", "sampled_moves", "use_solver", "rules"}
OF_PLAY |= {"rank", "resign_turns"}
OF_PLAY |= {"ponder", "max_ponder_time", "lag_margin", "live_graphics", "on_little_golem"}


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

    def settings_for(self, position: Position) -> Settings:
        changes = self.options.advantage_with(position.to_play)
        return self.settings.updated(changes) if changes else self.settings

    def avoided(self, position: Position) -> np.ndarray:
        """As in `Control`."""
        depths = np.zeros((2, position.game.num_actions), np.int32)
        for colour, words, depth, allows in self.restrictions:
            named = np.isin(np.arange(depths.shape[1]), [action_of(position, w) for w in words])
            depths[colour] = np.maximum(depths[colour], depth * (named != allows))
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
    for name, low, high in (("rootFpuReductionMax", 0, 2), ("rootPolicyTemperature", 0.01, 100)):
        if name in fields and not is_as_played(name, fields.number(name, low, high, low)):
            warn(name, "This field has no effect")
    flags = frozenset(name for name in FLAGS if fields.flag(name))
    every = fields.number("reportDuringSearchEvery", 0.001, 1e6, math.inf)
    first = fields.number("firstReportDuringSearchAfter", 0.001, 1e6, every)
    restrictions = _restrictions(fields, warn)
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


def is_only_for_play(key: str) -> bool:
    return key in (*RULE_KEYS, *OF_GTP, "allowResignation") or _setting_of(key) in OF_PLAY


def _setting_of(key: str) -> str:
    return VIEWS[key].setting if key in VIEWS else key


def _board(fields: Fields, name: str) -> Game:
    """Only Go's size must be given, since KataGo asks for it."""
    usual = make_game(name)
    sides = zip(("boardXSize", "boardYSize"), (usual.width, usual.height), strict=True)
    width, height = (
        fields.integer(field, *usual.size_range, None if usual.territory else side)
        for field, side in sides
    )
    try:
        return make_game(name, f"{width}x{height}")
    except InputError as error:
        raise FieldError("boardXSize", str(error)) from error


def _priorities(fields: Fields, length: int) -> dict[int, int]:
    """For each turn that is asked about."""
    turns, priorities = fields.integers("analyzeTurns"), fields.integers("priorities")
    if turns == []:
        raise FieldError("analyzeTurns", "Must name at least one turn")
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
    # KataGo lets a query choose its threads, so that is no error.
    idle = [key for key in keys if is_only_for_play(key) or _setting_of(key) == "num_threads"]
    try:
        if fixed := [key for key in FIXED_AT_START if key in keys]:
            raise InputError(f"{fixed[0]} is set when the engine starts")
        configuration = usual.updated({key: keys[key] for key in keys if key not in idle})
    except InputError as error:
        raise FieldError(name, f"Could not set settings: {error}") from error
    if idle := [*idle, *configuration.unused]:
        warn(name, f"These settings have no effect: {','.join(idle)[:2000]}")
    return configuration


def _empty_board(fields: Fields, game: Game, warn: Warn) -> Position:
    wanted = 'a name such as "chinese", or an object'
    given = fields.of_type("rules", (str, dict), wanted, None if game.territory else "")
    bonus = fields.of_type("whiteHandicapBonus", (str,), "a string", "")
    terms = _terms(game.territory, given, bonus) if game.territory else None
    usual, most = terms.komi if terms else 0.0, (game.territory or usual_territory()).largest_komi
    komi = float(fields.number("komi", -most, most, usual))
    if 2 * komi != int(2 * komi):
        raise FieldError("rules", "The komi must be a multiple of 0.5")  # KataGo's choice of field
    if terms:
        return start_of(game, komi, rules=terms.rules)
    idle = {"rules": given, "whiteHandicapBonus": bonus, "komi": komi}
    for name in filter(idle.get, idle):
        warn(name, f"This field has no effect in {game.name}")
    return start_of(game, komi)


def _terms(territory: Territory, given: Any, bonus: str) -> Terms:
    field = "rules"
    try:
        terms, field = territory.terms_of(given), "whiteHandicapBonus"
        terms = terms.changed({field: bonus}) if bonus else terms
    except InputError as error:
        raise FieldError(field, f"Could not parse rules: {error}") from error
    return terms


def _restrictions(fields: Fields, warn: Warn) -> list[Restriction]:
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
        if inner.unused:
            warn(name, f"These keys are unknown, and were ignored: {','.join(inner.unused)[:200]}")
    return found
