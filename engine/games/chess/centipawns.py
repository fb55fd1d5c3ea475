"""Values on the scale that chess players know. It is that of lc0's score type `centipawn`."""

import math

SCALE, ANGLE = 90, 1.5637541897


def centipawns_of(value: float) -> int:
    """A sure win is 12,780."""
    return round(SCALE * math.tan(ANGLE * value))
