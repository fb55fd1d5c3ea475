"""What an lc0 file says of itself: its inputs, its kinds of body and head, and its activations."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from ...engine.errors import InputError
from ..layers import RELU, Activation, Chain

Choice = TypeVar("Choice")
PolicyKind = Literal["dense", "convolutional", "attention"]

ONNX, DENSE_EMBEDDING = 5, 2
# Whether each structure has an attention body. The first two, and files that name none, are from
# before there was a choice of heads.
STRUCTURES = {1: False, 2: False, 3: False, 4: False, 6: True, 7: True, 134: True}
POLICIES: dict[int, PolicyKind] = {1: "dense", 2: "convolutional", 3: "attention"}
MISH, SELU, SWISH, SQUARED_RELU = map(Activation, ("mish", "selu", "silu", "squared relu"))
ACTIVATIONS: dict[int, Chain] = {
    1: (MISH,),
    2: (RELU,),
    3: (),
    5: (Activation("sigmoid"),),
    6: (SELU,),
    7: (SWISH,),
    8: (SQUARED_RELU,),
}
INPUT_FORMATS = (1, 2, 3, 4, 5, 132, 133)
ARMAGEDDON = 128  # added to an input format: a plane tells the mover's colour


@dataclass(frozen=True)
class Design:
    """What it takes to make a network's inputs and to read its outputs."""

    input_format: int  # 1 to 5
    is_armageddon: bool
    policy: PolicyKind
    has_draws: bool
    has_moves_left: bool


class Body(NamedTuple):
    has_attention: bool
    has_dense_embedding: bool
    activation: Activation
    smolgen_activation: Chain
    feed_forward_activation: Chain


def design_of(file: Any) -> tuple[Design, Body]:
    """Older files leave things out, or name what came before. Raises InputError."""
    said, weights = file.format.design, file.weights
    if said.structure == ONNX or file.HasField("onnx"):
        raise InputError("holds an ONNX model, which plyzero cannot run; use the original network")
    is_stated = file.format.HasField("design")
    structure, inputs = (said.structure, said.inputs) if is_stated else (1, 1)
    has_attention = _known(STRUCTURES, structure, "structure")
    _known(dict.fromkeys(INPUT_FORMATS), inputs, "input format")
    policy, value = (said.policy, said.value) if structure > 2 else (1, 1)
    design = Design(
        inputs % ARMAGEDDON,
        inputs > ARMAGEDDON,
        _known(POLICIES, policy, "policy head"),
        _known({1: False, 2: True}, value, "value head"),
        _known({0: False, 1: True}, said.moves_left, "moves-left head"),
    )
    usual = _known({0: RELU, 1: MISH}, said.activation, "activation")
    others = [
        _known({0: (usual,), **ACTIVATIONS}, number, "activation")
        for number in (said.smolgen_activation, said.feed_forward_activation)
    ]
    if structure == 4 and weights.encoders:  # the first attention bodies had no number
        structure, has_attention = 6, True
        others = [(SWISH,), (SQUARED_RELU,)] if weights.HasField("smolgen") else others
    _known(dict.fromkeys(range(DENSE_EMBEDDING + 1)), said.embedding, "embedding")
    names_heads = weights.HasField("policy_heads") and weights.HasField("value_heads")
    is_dense = said.embedding == DENSE_EMBEDDING or (structure == 6 and names_heads)
    return design, Body(has_attention, is_dense, usual, others[0], others[1])


def _known(choices: dict[int, Choice], number: int, what: str) -> Choice:
    if number not in choices:
        raise InputError(f"has lc0's {what} {number}, which plyzero does not know")
    return choices[number]
