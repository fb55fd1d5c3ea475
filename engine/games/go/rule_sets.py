"""What Go's rule sets differ in, as values that a state carries."""

from enum import IntEnum
from typing import NamedTuple


class Ko(IntEnum):
    POSITIONAL = 0  # no board may come twice
    SITUATIONAL = 1  # nor with the same side to move
    SIMPLE = 2  # only an immediate recapture is barred; a longer cycle ends with no result


class Scoring(IntEnum):
    AREA = 0
    TERRITORY = 1


class Compensation(IntEnum):
    """White's points for N handicap stones."""

    NONE = 0
    N = 1
    N_MINUS_1 = 2


class Rules(NamedTuple):
    ko: Ko = Ko.POSITIONAL
    scoring: Scoring = Scoring.AREA
    suicide: bool = False  # of two or more stones; a lone stone's is never legal
    compensation: Compensation = Compensation.NONE
