"""The engine's settings. `param`, the command line and the reference page derive from these."""

from dataclasses import dataclass

from .declarations import Declared, setting

MAX_SIMULATIONS = 1_000_000_000


@dataclass(frozen=True)
class Settings(Declared):
    max_simulations: int = setting(
        MAX_SIMULATIONS,
        "Simulations a move, counting those kept from the move before. 1 plays the highest prior.",
        1,
        MAX_SIMULATIONS,
    )
    max_time: float = setting(3.0, "Seconds a move. 0 means no limit.", high=1e7)
    early_stop: bool = setting(True, "Stop once the best move cannot change within the limits.")
    reuse_subtree: bool = setting(True, "Keep the part of the tree below the moves played.")
    max_memory: int = setting(
        200_000_000,
        "Bytes for the tree. A full tree drops its least visited branches.",
        100_000,
        2**40,
    )
    leaf_batch: int = setting(
        0, "Leaves evaluated in one call. 0 chooses for the device.", high=4096
    )
    exploration: float = setting(1.5, "c in Q + c·p·√N(s)/(N(s,a)+1).", high=1000)
    first_play_reduction: float = setting(
        0.2,
        "An untried move is valued at its parent's Q less this times √(prior of the tried moves).",
        high=10,
    )
    virtual_loss: float = setting(
        1.0, "Losses that a simulation counts for while it awaits its evaluation.", high=100
    )
    dirichlet_alpha: float = setting(
        0.0, "Root noise: the prior becomes 0.75·p + 0.25·Dir(alpha). 0 turns it off.", high=1000
    )
    sampled_moves: int = setting(
        0, "For this many moves of a game, choose in proportion to visits.", high=100_000
    )
    seed: int = setting(0, "Seed of all random choices.", high=2**32 - 1)
