"""Whether the search runs on its tuned path, and if not, why."""

import jax

from ...engine.compiler import compiling, programs
from ...engine.games import Game
from ...engine.search import slices
from ...engine.search.evaluators import Evaluator, hints_of
from ...engine.search.selection import Selection
from ...engine.settings import Settings
from ...engine.support.devices import host, is_on_host, on_device


def search_path(game: Game, evaluator: Evaluator) -> str:
    """`tuned`, or `slow` with the reasons. Call it after a search, which tries the cache."""
    with on_device(host()):
        if not compiling.uses_native_code():
            return "slow: PLYZERO_NATIVE=0 leaves the tree and the network to XLA"
        _trace_rules(game)
    reasons = [f"XLA runs the {part}, for its {why}" for part, why in compiling.left_to_xla.items()]
    if lacked := hints_of(evaluator, game).left_to_xla:
        reasons.append(f"XLA runs the network, for its {' and '.join(lacked)}")
    if reasons := reasons + sorted(programs.trouble):
        return f"slow: {'; '.join(reasons)}"
    return f"tuned: native tree, network on the {'CPU' if is_on_host(evaluator) else 'accelerator'}"


def _trace_rules(game: Game) -> None:
    """A stored program is not traced, so it would not show what its kernels left to XLA."""
    rule, flags = Selection.of(Settings()), jax.numpy.zeros((1, game.num_actions), bool)
    zero, actions = jax.numpy.zeros(()), jax.numpy.arange(game.num_actions)
    root = slices.Root(flags, 0.0 * flags, zero, zero, zero, actions, 1.0 * flags[0])
    tree = slices.allocate_tree(game, 8, rule.extras)
    jax.eval_shape(lambda tree: slices.gather_leaves(game, 4, tree, root, rule, 1), tree)
