"""Networks for other programs: what the inputs and outputs of each architecture mean."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import numpy as np

from ..engine.errors import InputError
from ..engine.games import Game
from .interface import Weights
from .katago.model import KataModel
from .layers import Network, Output, Params
from .lc0.model import Lc0Model
from .resnet.model import Model

if TYPE_CHECKING:
    import onnx

KATAGO_OUTPUTS = {
    "policy": "The logit of a move on each cell.",
    "pass": "The logit of a pass.",
    "results": "Logits of a win, a loss and no result, for the side to move.",
    "scores": "The score's mean, its deviation before a softplus, and the lead, each to be"
    " multiplied as the metadata's `multipliers` say; then KataGo's further outputs.",
    "ownership": "Before tanh, for the side to move.",
}
LC0_OUTPUTS = {
    "value": "Logits of a win, a draw and a loss for the side to move; if it is one number, the"
    " value before tanh.",
    "moves_left": "In plies.",
    "policy": "Logits in lc0's order: its 1,858 moves, or its planes of moves for each origin.",
    "queries": "A move's logit is the dot product of its origin's query and its target's key.",
    "keys": "See `queries`.",
    "promotions": "On the last rank, what promoting to a queen, rook or bishop adds to a logit.",
}


class _Exported(NamedTuple):
    network: Network
    params: Params
    inputs: dict[str, str]  # their meanings
    outputs: list[Output]
    facts: dict[str, Any]


def onnx_of(weights: Weights, game: Game) -> "onnx.ModelProto":
    found = EXPORTERS.get(type(weights))
    if found is None:
        raise InputError(
            "a Flax module of your own has no description in layers, so plyzero cannot export it"
        )
    try:
        from .backends.onnx import onnx_model
    except ImportError:
        raise InputError(
            "onnx is not installed; in plyzero's folder: pip install '.[onnx]'"
        ) from None
    network, params, inputs, outputs, facts = found(weights, game)
    texts = {name: json.dumps(fact) for name, fact in facts.items() if fact is not None}
    title, params = weights.describe(), jax.device_get(params)
    return onnx_model(network, params, inputs, outputs, title, texts | {"game": game.family})


def _ours(model: Model, game: Game) -> _Exported:
    encoding, first = game.encoding, int(game.encoding.ownership)
    layout = f"They become actions in {_docs(game, 'per_action')}"
    offsets = "A move's value is tanh(atanh(value) + this), once it is laid out as the policy is."
    outputs = [
        Output(
            "policy",
            "cells",
            f"Logits for each cell of the planes, illegal moves' too. {layout}",
            np.s_[first::2],
        ),
        Output("value", "board", "From -1 to 1, for the side to move.", np.s_[:1], True),
        Output("advantage", "cells", offsets, np.s_[first + 1 :: 2]),
    ]
    if encoding.extra_actions:
        extras = "Logits of the moves that have no cell, such as a pass."
        outputs.append(Output("extra_policy", "board", extras, np.s_[1::2]))
        outputs.append(Output("extra_advantage", "board", "Of those moves.", np.s_[2::2]))
    if first:
        owners = "From -1 to 1: who will own each point, for the side to move."
        outputs.append(Output("ownership", "cells", owners, np.s_[:1], True))
    inputs = {
        "planes": f"From the side to move, as made by {_docs(game, 'observe')}",
        "scalars": "Made with the planes.",
    }
    facts = {"calibration": model.calibration}
    return _Exported(model.network, model.params, inputs, outputs, facts)


def _docs(game: Game, method: str) -> str:
    """What the game's source says of it. An inherited text would be of other planes."""
    function = getattr(game, method)
    return " ".join(f"{function.__qualname__}. {function.__doc__ or ''}".split())


def _katago(model: KataModel, game: Game) -> _Exported:
    contents = model.contents
    network, design = contents.network, contents.design
    inputs = {
        "planes": "KataGo's spatial inputs of version 7, ones and zeros, with no padding.",
        "scalars": "KataGo's global inputs of version 7.",
    }
    outputs = [Output(name, name, KATAGO_OUTPUTS.get(name, "")) for name in network.outputs]
    facts = {"version": design.version, "multipliers": design.multipliers._asdict()}
    return _Exported(network, contents.params, inputs, outputs, facts)


def _lc0(model: Lc0Model, game: Game) -> _Exported:
    _, design, network, params = model.contents
    planes = (
        f"lc0's planes of input format {design.input_format}. The board is 8x8: rows are ranks from"
        " the mover's side, and columns are files."
    )
    outputs = [Output(name, name, LC0_OUTPUTS[name]) for name in network.outputs]
    return _Exported(network, params, {"planes": planes}, outputs, {})


EXPORTERS: dict[type, Callable[[Any, Game], _Exported]] = {
    Model: _ours,
    KataModel: _katago,
    Lc0Model: _lc0,
}
