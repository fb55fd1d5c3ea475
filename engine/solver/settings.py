"""The solver's settings, which `param_dfpn` shows."""

from dataclasses import dataclass

from ..support.declarations import Declared, setting


@dataclass(frozen=True)
class SolverSettings(Declared):
    use_guifx: bool = setting(False, "Draw the progress on HexGui's board twice a second.")
    use_nn: bool = setting(True, "Let the network order the moves and estimate their difficulty.")
    timelimit: float = setting(0.0, "Seconds for a solving command; 0 means no limit.", high=1e9)
    tt_size: int = setting(
        100_000, "Positions kept. A full table drops the half that took least work.", 16, 2**40
    )
    widening_base: int = setting(1, "Unrefuted moves that are searched at a time, at least.", 1)
    widening_factor: float = setting(0.5, "The share of them that is searched besides.", high=1)
    epsilon: float = setting(
        0.1, "Stay with a move until it looks this share harder than the next.", high=100
    )
