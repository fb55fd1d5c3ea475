"""The engine's settings. `param`, the command line and the reference page derive from these."""

from dataclasses import dataclass

from .support.declarations import Declared, setting
from .support.grades import Grade

MAX_SIMULATIONS = 1_000_000_000
MAX_THREADS = 64
LOWEST_LEVEL, TOP_LEVEL = 0, 10
NO_RANK = "none"
NO_PROFILE = "none"
# The changes for a search that goes on until it is interrupted.
ENDLESS = {"max_simulations": MAX_SIMULATIONS, "max_time": 0, "early_stop": False}


@dataclass(frozen=True)
class Settings(Declared):
    # Limits
    max_simulations: int = setting(
        MAX_SIMULATIONS,
        "Simulations a move, counting those kept from the move before. 1 plays the highest prior.",
        1,
        MAX_SIMULATIONS,
    )
    max_time: float = setting(
        3.0, "Seconds a move; 0 means no limit. A clock replaces it unless it was set.", high=1e7
    )
    early_stop: bool = setting(True, "Stop once the best move's visits cannot be overtaken.")
    extend_unstable: bool = setting(
        False, "Allow 1.5 times max_time if the leading move is not the best valued."
    )
    lag_margin: float = setting(0.3, "Seconds of a clock that are never used.", high=3600)
    max_memory: int = setting(
        200_000_000,
        "Bytes for the tree. A full tree drops its least visited branches.",
        100_000,
        2**40,
    )
    num_threads: int = setting(
        0, "Cores that a search on a CPU uses. 0 is all of them.", high=MAX_THREADS
    )
    device: str = setting(
        "auto",
        "Where the network runs. auto takes what is faster for it.",
        choices=("auto", "cpu", "gpu", "tpu"),
    )

    # Conduct
    level: int = setting(
        TOP_LEVEL, "From 0, for a first game, to 10, full strength.", LOWEST_LEVEL, TOP_LEVEL
    )
    rank: str = setting(
        NO_RANK, "In place of a level: like 12k or 2d in Go, or 1400 in chess, Hex and Gomoku."
    )
    allow_swap: bool = setting(False, "Play with the swap rule.")
    book: str = setting(
        "auto",
        "A file of `plyzero book`, or none. auto opens and swaps by the shipped network's books.",
    )
    on_little_golem: bool = setting(False, "Write the swap as `swap`, not as `swap-pieces`.")
    resign_below: float = setting(0.0, "Resign at a lower win rate than this. 0 never.", high=1)
    resign_turns: int = setting(3, "Turns in a row for which it must be that low.", 1, 100)
    rules: str = setting(
        "default",
        "Go over GTP: chinese, chinese-kgs, japanese, korean, aga, new-zealand or tromp-taylor.",
    )
    leave_dead_stones: bool = setting(
        False, "Go: pass once the board is settled, without capturing dead stones first."
    )
    ponder: bool = setting(False, "Search on after a move, until the next command.")
    max_ponder_time: float = setting(60.0, "Seconds of that at most; 0 means no limit.", high=1e7)
    reuse_subtree: bool = setting(True, "Keep the part of the tree below the moves played.")
    use_solver: bool = setting(True, "Spend part of each move's time on an exact proof.")
    vcf_nodes: int = setting(
        100,
        "Gomoku: positions that each leaf may search for a win by continuous fours. 0 is none.",
        high=100_000,
    )
    vct_nodes: int = setting(
        100,
        "Gomoku, on a CPU: as many more for a win by threes and fours. 0 reads only fours.",
        high=100_000,
    )
    live_graphics: bool = setting(False, "Send HexGui a picture of the search twice a second.")
    move_select: str = setting(
        "count",
        "Play the move with the most visits, or the highest value, selection score or RAVE blend.",
        choices=("count", "value", "bound", "estimate"),
    )
    lcb_margin: float = setting(
        1.0,
        "Counting visits, play the best Q - this/√N of the well-visited moves. 0 is visits alone.",
        high=1000,
    )
    sampled_moves: int = setting(
        0, "For this many moves of a game, choose in proportion to visits.", high=100_000
    )
    seed: int = setting(0, "Seed of all random choices.", high=2**32 - 1)

    # Selection. Values lie in -1..1.
    leaf_batch: int = setting(
        0,
        "Leaves evaluated in one call. 0 is fastest: it grows with the threads and the tree.",
        high=4096,
    )
    share_transpositions: bool = setting(
        True, "A position that is already in the tree takes its values, with no network call."
    )
    exploration: float = setting(0.9, "c in Q + c·p·√N(s)/(N(s,a)+1).", high=1000)
    policy_temperature: float = setting(
        1.359, "Flattens the priors of lc0's networks. The default is lc0's.", 0.1, 10
    )
    uct_exploration: float = setting(0.0, "c in a further term c·√(ln N(s)/N(s,a)).", high=1000)
    first_play_reduction: float = setting(
        0.2,
        "With no q head, an untried move gets its parent's Q less this times √(tried prior).",
        high=10,
    )
    first_play_urgency: float = setting(
        0.0,
        "An untried move's win rate; 0 asks the q head, and -1 uses first_play_reduction.",
        -1,
        100_000,
    )
    virtual_loss: float = setting(
        1.0, "Losses that a simulation counts for while it awaits its evaluation.", high=100
    )
    dirichlet_alpha: float = setting(
        0.0, "Root noise: the prior becomes 0.75·p + 0.25·Dir(alpha). 0 turns it off.", high=1000
    )
    wide_root_noise: float = setting(
        0.0, "Spreads the search over more of the root's moves. 0.04 suits analysis.", high=5
    )
    expand_threshold: int = setting(
        0, "A move's first this many visits take its q, with no network call.", high=10_000
    )
    use_rave: bool = setting(False, "Select by MoHex's RAVE formula, not by PUCT.")
    rave_weight_initial: float = setting(2.12, "Visits that one RAVE sample is worth.", 1e-6, 1e9)
    rave_weight_final: float = setting(830.0, "Visits that all of them are worth.", 1e-6, 1e9)

    # Evaluation
    playout_advantage: float = setting(
        0.0,
        "Go: tells KataGo's networks that Black searches 2^this times as long as White.",
        -3,
        3,
    )
    human_profile: str = setting(
        NO_PROFILE, "Go: whom KataGo's network that imitates people plays like, such as rank_5k."
    )
    playout_weight: float = setting(0.0, "Share of a random playout in a leaf's value.", high=1)
    q_weight_to_p: float = setting(0.0, "Share of the q head's win rates in the prior.", high=1)
    min_q_combine_weight: float = setting(
        0.0, "Share of the highest-prior move's q in a leaf's value.", high=1
    )
    product_propagate_weight: float = setting(
        0.0, "Share in a leaf's value of the chance that any move with p ≥ 0.01 wins.", high=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        is_ranked = self.rank.strip().lower() not in (NO_RANK, "")
        object.__setattr__(self, "rank", str(Grade.parse(self.rank)) if is_ranked else NO_RANK)

    @property
    def is_full_strength(self) -> bool:
        return self.level == TOP_LEVEL and self.rank == NO_RANK
