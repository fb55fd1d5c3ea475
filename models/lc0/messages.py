"""The protobuf messages of an lc0 file, as far as playing needs them. The names are our own."""

from functools import cache
from typing import Any

import numpy as np
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message_factory import GetMessages

MAGIC = 0x1C0
LINEAR16, FLOAT16, BFLOAT16, FLOAT32 = range(1, 5)


def _arrays(**numbers: int) -> dict[str, tuple[int, str]]:
    return {name: (number, "Array") for name, number in numbers.items()}


def _linear(name: str, number: int) -> dict[str, tuple[int, str]]:
    return _arrays(**{f"{name}_kernel": number, f"{name}_bias": number + 1})


def _norm(name: str, number: int) -> dict[str, tuple[int, str]]:
    return _arrays(**{f"{name}_scale": number, f"{name}_bias": number + 1})


# Each field's number and type; a star marks a list. Files without named heads have the heads'
# fields among the weights.
MESSAGES: dict[str, dict[str, tuple[int, str]]] = {
    "File": {
        "magic": (1, "fixed32"),
        "format": (4, "Format"),
        "weights": (10, "Weights"),
        "onnx": (11, "bytes"),
    },
    "Format": {"encoding": (1, "int32"), "design": (2, "Design")},
    "Design": {
        "inputs": (1, "int32"),
        "outputs": (2, "int32"),
        "structure": (3, "int32"),
        "policy": (4, "int32"),
        "value": (5, "int32"),
        "moves_left": (6, "int32"),
        "activation": (7, "int32"),
        "smolgen_activation": (8, "int32"),
        "feed_forward_activation": (9, "int32"),
        "embedding": (10, "int32"),
    },
    "Array": {
        "low": (1, "float"),
        "high": (2, "float"),
        "data": (3, "bytes"),
        "encoding": (4, "int32"),
    },
    "Convolution": _arrays(kernel=1, bias=2, means=3, variances=4, scales=5, offsets=6),
    "Pair": {**_linear("first", 1), **_linear("second", 3)},
    "Block": {"first": (1, "Convolution"), "second": (2, "Convolution"), "gate": (3, "Pair")},
    "Smolgen": {
        **_arrays(compression=1),
        **_linear("first", 2),
        **_norm("first_norm", 4),
        **_linear("second", 6),
        **_norm("second_norm", 8),
    },
    "Attention": {
        **_linear("queries", 1),
        **_linear("keys", 3),
        **_linear("values", 5),
        **_linear("output", 7),
        "smolgen": (9, "Smolgen"),
        **_arrays(relative_queries=10, relative_keys=11, relative_values=12),
    },
    "Encoder": {
        "attention": (1, "Attention"),
        **_norm("first_norm", 2),
        "feed_forward": (4, "Pair"),
        **_norm("second_norm", 5),
    },
    "PolicyHead": {
        **_linear("policy", 1),
        **_linear("queries", 3),
        **_linear("keys", 5),
        **_arrays(promotions=7),
        "policy_encoders": (8, "*Encoder"),
        "policy_attention_heads": (9, "uint32"),
        "policy_hidden": (10, "Convolution"),
        "policy_convolution": (11, "Convolution"),
    },
    "ValueHead": {
        **_linear("value_embedding", 1),
        **_linear("value_hidden", 3),
        **_linear("value", 5),
        "value_convolution": (11, "Convolution"),
    },
    "PolicyHeads": {
        **_linear("policy", 1),
        "vanilla": (3, "PolicyHead"),
        "soft": (5, "PolicyHead"),
    },
    "ValueHeads": {"winner": (1, "ValueHead"), "q": (2, "ValueHead")},
    "Weights": {
        "first": (1, "Convolution"),
        "blocks": (2, "*Block"),
        **_linear("places", 37),
        **_linear("embedding", 25),
        **_norm("embedding_norm", 39),
        **_norm("gate", 33),
        "feed_forward": (41, "Pair"),
        **_norm("feed_forward_norm", 42),
        "encoders": (27, "*Encoder"),
        "attention_heads": (28, "uint32"),
        **_arrays(smolgen=35),
        "policy_heads": (45, "PolicyHeads"),
        **_linear("policy", 4),
        **_linear("queries", 17),
        **_linear("keys", 19),
        **_arrays(promotions=22),
        "policy_encoders": (21, "*Encoder"),
        "policy_attention_heads": (24, "uint32"),
        "policy_hidden": (11, "Convolution"),
        "policy_convolution": (3, "Convolution"),
        "value_heads": (44, "ValueHeads"),
        **_linear("value_embedding", 29),
        **_linear("value_hidden", 7),
        **_linear("value", 9),
        "value_convolution": (6, "Convolution"),
        **_linear("moves_left_embedding", 31),
        **_linear("moves_left_hidden", 13),
        **_linear("moves_left", 15),
        "moves_left_convolution": (12, "Convolution"),
    },
}


@cache
def file_message() -> Any:
    """The class of a whole file."""
    file, kinds = FileDescriptorProto(name="lc0", package="lc0"), FieldDescriptorProto
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for title, (number, kind) in fields.items():
            label = kinds.LABEL_REPEATED if kind.startswith("*") else kinds.LABEL_OPTIONAL
            field, kind = message.field.add(name=title, number=number, label=label), kind.strip("*")
            if kind in MESSAGES:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".lc0.{kind}"
            else:
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
    return GetMessages([file])["lc0.File"]


def numbers_of(array: Any) -> np.ndarray:
    """Flat, as float32. Raises ValueError."""
    encoding = array.encoding or LINEAR16
    if encoding == LINEAR16:
        shares = np.frombuffer(array.data, "<u2") / np.float32(2**16 - 1)
        return array.low * (1 - shares) + array.high * shares
    if encoding == BFLOAT16:
        return (np.frombuffer(array.data, "<u2").astype(np.uint32) << 16).view(np.float32)
    if encoding not in (FLOAT16, FLOAT32):
        raise ValueError(f"its weights have an unknown encoding, {encoding}")
    return np.frombuffer(array.data, "<f2" if encoding == FLOAT16 else "<f4").astype(np.float32)
