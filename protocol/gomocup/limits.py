"""What a Gomocup manager's INFO lines allow a move: its rule, time, nodes and memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...engine.errors import InputError
from ...engine.play.clock import Clock
from ...engine.settings import MAX_SIMULATIONS
from .board import Point
from .rules import RULES, YIXINS_RULES, Rule

NUMERIC_KEYS = ("timeout_turn", "timeout_match", "time_left", "max_memory", "max_node", "rule")
NUMERIC_KEYS += ("show_detail", "thread_num")  # Yixin-Board's
UNLIMITED_TIME = 2**31 - 1
# Kept back from a move's time for the reply's way out: a share, and a floor.
TURN_MARGIN_SHARE, TURN_MARGIN_SECONDS = 0.05, 0.06
MATCH_MARGIN_SECONDS = 0.3
# Low enough for managers' usual memory limits, since another size would compile again.
TREE_BYTES = 80_000_000
FEWEST_TREE_BYTES = 1_000_000
BYTES_BESIDE_TREE = 265_000_000  # Python, JAX and the network
LEAST_MEMORY = BYTES_BESIDE_TREE + FEWEST_TREE_BYTES
LASTING = ("rule", "max_memory")


class MoveBudget(NamedTuple):
    """For one move."""

    simulations: int
    deadlines: tuple[float, float] | None  # by `time.perf_counter()`: usual, and for a hard move
    interrupted: Callable[[], bool]
    stops_early: bool = True
    blocked: frozenset[Point] = frozenset()


@dataclass
class ManagerLimits:
    """Any key may be missing. The manager's times are in milliseconds, and ours in seconds."""

    is_yixin_board: bool = False  # it has shown itself by a command of its own
    _values: dict[str, int] = field(default_factory=dict)
    _complaints: dict[str, str] = field(default_factory=dict)

    def note(self, key: str, text: str) -> None:
        """INFO has no answer, so a bad value is kept for `check`."""
        if key not in NUMERIC_KEYS:
            return
        try:
            value = int(text)
        except ValueError:
            self._complaints[key] = f"INFO {key} takes a whole number, not {text[:40]!r}"
            return
        if key == "max_memory" and 0 < value < LEAST_MEMORY:
            self._complaints[key] = (
                f"max_memory {value} is too little: plyzero needs {LEAST_MEMORY} bytes"
            )
        else:
            self._values[key] = value if key == "rule" else min(max(value, 0), 2**62)
            self._complaints.pop(key, None)

    def complain(self, key: str, message: str) -> None:
        self._complaints[key] = message

    def check(self) -> None:
        """A bad number is reported once; a rule or a limit that cannot be kept, while it stands."""
        if self._complaints:
            message = "; ".join(self._complaints.values())
            self._complaints = {k: text for k, text in self._complaints.items() if k in LASTING}
            raise InputError(message)
        if (number := self._values.get("rule", 0)) not in self._rules:
            known = ", ".join(f"{each} ({rule.game})" for each, rule in RULES.items())
            raise InputError(f"rule {str(number)[:40]} is not supported: only {known} are")

    @property
    def rule(self) -> Rule:
        return self._rules.get(self._values.get("rule", 0), RULES[0])

    @property
    def simulations(self) -> int:
        return min(self._values.get("max_node") or MAX_SIMULATIONS, MAX_SIMULATIONS)

    @property
    def shows_detail(self) -> bool:
        return bool(self._values.get("show_detail"))

    @property
    def threads(self) -> int:
        return min(self._values.get("thread_num", 0), 64)

    @property
    def tree_bytes(self) -> int:
        allowed = (self._values.get("max_memory") or math.inf) - BYTES_BESIDE_TREE
        return int(min(allowed, TREE_BYTES))

    def allowance(self, empty_cells: int) -> tuple[float, float] | None:
        """Seconds for an ordinary move and for a hard one, or None if time is not limited."""
        usual = hard = math.inf
        if (left := self._time_left) is not None:
            usual, hard = Clock(left / 1000).allowance(empty_cells, MATCH_MARGIN_SECONDS)
        if (turn := self._values.get("timeout_turn", UNLIMITED_TIME)) < UNLIMITED_TIME:
            most = max(turn / 1000 * (1 - TURN_MARGIN_SHARE) - TURN_MARGIN_SECONDS, 0)
            usual, hard = min(usual, most), min(hard, most)
        return (usual, hard) if hard < math.inf else None

    def new_game(self) -> None:
        self._values.pop("time_left", None)

    def charge(self, seconds: float) -> None:
        """For managers that do not send `time_left` before every move."""
        if (left := self._time_left) is not None:
            self._values["time_left"] = max(left - math.ceil(seconds * 1000), 0)

    @property
    def _rules(self) -> dict[int, Rule]:
        return YIXINS_RULES if self.is_yixin_board else RULES

    @property
    def _time_left(self) -> int | None:
        match = self._values.get("timeout_match", UNLIMITED_TIME)
        left = self._values.get("time_left", match)
        return left if match and left < UNLIMITED_TIME else None
