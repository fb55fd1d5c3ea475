"""MoHex's parameter names, as views of the one settings table.

MoHex's values lie in 0..1 and ours in -1..1, so its exploration constants are half of ours.
"""

from typing import Any

from ...engine.settings import MAX_SIMULATIONS, Settings
from ...engine.support.declarations import Declaration
from ..setting_views import View

# Our nodes are larger and allocated at once, so MoHex's usual ten million would take 12 GB.
MOHEX_MEMORY = 2_000_000_000


def _halved(setting: str) -> View:
    return View(
        setting, lambda c: 2 * c, lambda c: c / 2, Declaration(0.0, "", high=500), "half of"
    )


def _same(*names: str) -> dict[str, View]:
    return {name: View(name) for name in names}


def mohex_views(node_bytes: int) -> dict[str, View]:
    smallest_tree = int(Settings.declarations()["max_memory"].low)
    return {
        **_same("ponder", "reuse_subtree", "use_rave", "expand_threshold", "first_play_urgency"),
        **_same("max_memory", "move_select", "rave_weight_initial", "rave_weight_final"),
        **_same("num_threads"),
        "extend_unstable_search": View("extend_unstable"),
        "perform_pre_search": View("use_solver"),
        "use_livegfx": View("live_graphics"),
        "virtual_loss": View("virtual_loss", float, bool, Declaration(True, "")),
        "max_games": View(
            "max_simulations",
            lambda games: min(games, MAX_SIMULATIONS),
            accepts=Declaration(1, "", low=1),
        ),
        "max_time": View("max_time", lambda seconds: seconds or 1.0, note="with 0 read as 1,"),
        "max_nodes": View(
            "max_memory",
            lambda nodes: min(max(nodes * node_bytes, smallest_tree), MOHEX_MEMORY),
            lambda size: size // node_bytes,
            Declaration(1, "", low=1, high=10**12),
            "in nodes and up to 2 GB,",
        ),
        "progressive_bias": _halved("exploration"),
        "uct_bias_constant": _halved("uct_exploration"),
        "moveselect_ditherthreshold": View(
            "sampled_moves",
            lambda stones: stones and stones + 1,
            lambda moves: max(moves - 1, 0),
            note="unless 0, one less than",
        ),
        "use_playout_const": View("playout_weight"),
        "root_dirichlet_prior": View("dirichlet_alpha"),
    }


GAME_VIEWS = _same("allow_swap", "on_little_golem")
NETWORK_VIEWS = _same("q_weight_to_p", "min_q_combine_weight", "product_propagate_weight")

# These tune MoHex's internals. They are remembered and listed, with MoHex's defaults.
WITHOUT_EFFECT: dict[str, Any] = {
    "backup_ice_info": True,
    "lock_free": False,
    "lazy_delete": True,
    "prior_pruning": True,
    "search_singleton": False,
    "use_parallel_solver": False,
    "use_root_data": True,
    "weight_rave_updates": False,
    "bias_term": 0.0,
    "fillin_map_bits": 16,
    "playout_global_gamma_cap": 0.157,
    "knowledge_threshold": '"256"',
    "number_playouts_per_visit": 1,
    "vcm_gamma": 282.0,
    "randomize_rave_frequency": 30,
    "time_control_override": -1.0,
}
SOLVER_WITHOUT_EFFECT: dict[str, Any] = {
    "guifx_deep_bounds": False,
    "threads": 1,
    "thread_work": 1000,
}
