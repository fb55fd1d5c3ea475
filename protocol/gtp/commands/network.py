"""Choosing a network and asking its opinion, in neurobenzene's layouts."""

from ....engine.errors import InputError
from ..reports import short_share, win_rate
from .table import Context, command, parse_colour

SMALLEST_LISTED_PRIOR = 0.01
LOAD_HINT = "nn_load NAME|PATH loads one of the names below, a weight file or a run's folder."


@command("nn_ls")
def nn_ls(context: Context) -> str:
    """The loaded network, two lines of help, then the networks that have a name, one a line."""
    engine = context.engine
    heading = [f"Loaded neural net: {engine.network_name}", LOAD_HINT, "Available networks:"]
    return "\n".join(heading + engine.network_names())


@command("nn_load [NAME|PATH]")
def nn_load(context: Context, *words: str) -> str:
    """Load a shipped network, a weight file or a run's best network. Alone, it names the
    loaded one."""
    if not words:
        return f"\nloaded neural net: {context.engine.network_name}\nusage: nn_load NAME|PATH"
    context.engine.load_network(" ".join(words).strip('"'))
    context.prepare()
    return ""


@command("nn_evaluate")
def nn_evaluate(context: Context) -> str:
    """The mover's winning chance, and `move p@q` for moves with p ≥ 0.01. q is the opponent's
    chance after the move, so low is good."""
    position = context.engine.session.live.position_for(None)
    game = position.game
    size = game.width if game.width == game.height else game.size_text
    value, pairs = _opinion(context, SMALLEST_LISTED_PRIOR)
    return (
        f"boardsize:{size}, toplay:{position.gtp_colour}\n"
        f"state_value:{value:.2f}; p, q are (only moves p_i >={SMALLEST_LISTED_PRIOR}): \n{pairs}"
    )


@command("nn_evaluate_actions")
def nn_evaluate_actions(context: Context) -> str:
    """`move p@q` for every legal move."""
    return _opinion(context, 0)[1]


@command("nn-policy")
def nn_policy(context: Context) -> str:
    """`move p` for moves with p ≥ 0.001."""
    return " ".join(f"{move} {short_share(p)}" for move, p, _ in _moves(context, 0.001)[1])


@command("nn-policy-gfx")
def nn_policy_graphics(context: Context) -> str:
    """The policy as HexGui's influence map."""
    value, moves = _moves(context, 0.001)
    top = max((prior for _, prior, _ in moves), default=1)
    cells = " ".join(f"{move} {(prior / top) ** 0.5:.2f}" for move, prior, _ in moves)
    return f"INFLUENCE {cells} TEXT win rate {value:.1%}"


@command("nn-q-values")
def nn_q_values(context: Context) -> str:
    """`move q` for every legal move, as the mover's own winning chance."""
    return " ".join(f"{move} {short_share(q)}" for move, _, q in _moves(context, 0)[1])


@command("kata-raw-nn [COLOUR] 0..7|all")
def raw_nn(context: Context, first: str, second: str | None = None) -> str:
    """The network's outputs for White in KataGo's layout, seen through a symmetry: add 1 to flip
    the rows, 2 to flip the columns and 4 to transpose. In Hex 2 is the half turn."""
    return _raw_outputs(context, first, second, is_human=False)


@command("kata-raw-human-nn [COLOUR] 0..7|all", "go")
def raw_human_nn(context: Context, first: str, second: str | None = None) -> str:
    """The same for the network of `-human-model`, under `humanSLProfile`."""
    return _raw_outputs(context, first, second, is_human=True)


def _raw_outputs(context: Context, first: str, second: str | None, is_human: bool) -> str:
    from ..raw_nn import SYMMETRIES, raw_nn_text  # it imports JAX

    session, word = context.engine.session, (second or first).lower()
    position = session.live.position_for(parse_colour(context, first) if second else None)
    chosen = [symmetry for symmetry in SYMMETRIES if word in (str(symmetry), "all")]
    if not chosen:
        raise InputError(f"the symmetry must be 0 to 7 or all, not {word!r}")
    network = context.engine.katago.network_for(position, is_human)
    return "\n".join(raw_nn_text(position, network, symmetry, is_human) for symmetry in chosen)


def _opinion(context: Context, smallest_prior: float) -> tuple[float, str]:
    value, moves = _moves(context, smallest_prior)
    return value, " ".join(f"{move} {prior:.2f}@{1 - q:.2f}" for move, prior, q in moves)


def _moves(context: Context, smallest_prior: float) -> tuple[float, list[tuple[str, float, float]]]:
    """The mover's winning chance, and each move with its prior and its winning chance."""
    session = context.engine.session
    position = session.live.position_for(None)
    value, priors, action_values, _ = session.raw_evaluation(position)
    legal = set(position.legal_actions)
    return win_rate(value), [
        (position.format(action), priors[action], win_rate(action_values[action]))
        for action in session.game.listing_order()
        if action in legal and priors[action] >= smallest_prior
    ]
