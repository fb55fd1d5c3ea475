"""lc0 files of seeded random weights, one of each kind, and positions that try their inputs."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.records.chess.fen import position_from_fen
from plyzero.engine.search.batching import evaluate
from plyzero.engine.support import batches
from plyzero.models.lc0 import messages
from plyzero.models.lc0.messages import BFLOAT16, FLOAT16, FLOAT32, LINEAR16

GAME = make_game("chess")
# What lc0 at commit 909a408 said of POSITIONS with each of KINDS: a line of a name and `Figures`
# for each. `python -m benchmarks lc0-agreement --record` writes it.
RECORDED = Path(__file__).with_name("lc0_figures.jsonl")
CHANNELS, HEADS, SMOLGEN = 32, 2, 12
DENSE, CONVOLUTIONAL, ATTENTION = 1, 2, 3


class Kind(NamedTuple):
    """The first fields are the file's own numbers."""

    structure: int
    inputs: int = 1
    policy: int = DENSE
    value: int = 2
    moves_left: int = 1
    activation: int = 0
    smolgen_activation: int = 0
    feed_forward_activation: int = 0
    embedding: int = 0
    blocks: int = 0
    encoders: int = 0
    policy_encoders: int = 0
    has_smolgen: bool = False
    names_heads: bool = False
    encoding: int = LINEAR16


_FIRST = Kind(1, value=1, moves_left=0, blocks=2)
_BODY = Kind(6, policy=ATTENTION, activation=1, encoders=2)
_LATEST = _BODY._replace(structure=7, embedding=2, has_smolgen=True, names_heads=True)
KINDS = {
    "unnumbered": _FIRST._replace(structure=0),
    "plain-1": _FIRST,
    "se-2-format-2": _FIRST._replace(structure=2, inputs=2),
    "plain-3-format-3": Kind(3, 3, CONVOLUTIONAL, blocks=2, encoding=FLOAT16),
    "se-4-format-4": Kind(4, 4, DENSE, blocks=2, encoding=BFLOAT16),
    "se-4-format-132": Kind(4, 132, CONVOLUTIONAL, blocks=1, encoding=FLOAT32),
    "se-4-format-5": Kind(4, 5, CONVOLUTIONAL, activation=1, blocks=2),
    "se-4-format-133": Kind(4, 133, ATTENTION, activation=1, blocks=1, policy_encoders=1),
    "attention-4": _BODY._replace(structure=4, has_smolgen=True),
    "attention-6": _BODY._replace(inputs=4, activation=0, policy_encoders=1),
    "attention-6-named": _LATEST._replace(structure=6, embedding=0),
    "attention-7": _LATEST._replace(smolgen_activation=7, feed_forward_activation=8),
    "attention-134": _LATEST._replace(structure=134, embedding=1, feed_forward_activation=6),
}

_SHUFFLE = "g1f3 g8f6 f3g1 f6g8"
# As UCI's `position` takes them.
POSITIONS = [
    "startpos",
    "startpos moves e2e4 g8f6 e4e5 d7d5",
    "startpos moves e2e4 g8f6 e4e5 d7d5 e5d6 b8c6 d6e7 c8e6 g1f3 d8d6 f1e2",
    f"startpos moves {_SHUFFLE} g1f3 e7e5 b1c3",
    f"startpos moves {_SHUFFLE} g1f3 g8f6 b1c3 b8c6 c3e4 c6e5 e4g3 e5g6 g3f5 g6f4 f3d4",
    "fen rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1",
    "fen r3k2r/1P6/8/8/8/8/6p1/R3K2R w KQkq - 7 30",
    "fen r3k2r/1P6/8/8/8/8/6p1/R3K2R w KQkq - 0 30 moves e1c1",
    "fen 8/2p5/8/KP5r/8/8/1p6/7k b - - 0 1 moves c7c5",
    "fen 8/1P6/8/8/3p4/8/2P3k1/K7 w - - 0 1 moves c2c4",
    "fen 8/1K6/8/8/8/5k2/8/R6n w - - 12 70 moves a1a2 h1g3",
    "fen 8/8/8/8/2k5/8/5QK1/8 w - - 0 70 moves f2f1 c4c5 f1f2 c5c4 f2f1 c4b4",
    "fen 8/8/8/1k6/8/8/1K6/3R4 w - - 0 70",
    "fen 8/1k6/8/8/8/5K2/7R/6N1 w - - 0 70",
    "fen 8/1k6/8/8/8/5K2/7N/6R1 w - - 0 70",
]


def position_of(command):
    start, _, moves = command.partition(" moves ")
    is_usual = start == "startpos"
    position = Position.start(GAME) if is_usual else position_from_fen(GAME, start[len("fen ") :])
    for move in moves.split():
        position = position.play_text(move)
    return position


class Figures(NamedTuple):
    value: float
    win: float  # its chance, which with the value gives a draw's
    moves_left: float
    priors: list[float]  # of the legal moves, in the order of their names


TOLERANCES = (1e-3, 1e-3, 0.06, 1e-3)  # lc0 prints moves left to one decimal


def figures_of(evaluator, positions):
    found = evaluate(GAME, evaluator, batches.stack([position.state for position in positions]))

    def figures(position, row):
        priors = np.exp(row.logits[sorted(position.legal_actions, key=position.format)])
        win = (1 + row.value - (row.draw or 0)) / 2
        return Figures(row.value, win, row.moves_left or 0, priors / priors.sum())

    return [figures(each, batches.take(found, index)) for index, each in enumerate(positions)]


def largest_errors(found, expected):
    """Of each of the figures."""
    pairs = zip(zip(*found, strict=True), zip(*expected, strict=True), strict=True)
    return [np.abs(np.hstack(ours) - np.hstack(theirs)).max() for ours, theirs in pairs]


def write(path, message):
    path.write_bytes(gzip.compress(message.SerializeToString(), compresslevel=1))
    return path


def random_message(kind):
    file = messages.file_message()(magic=messages.MAGIC)
    file.format.encoding = LINEAR16
    for name in Kind._fields[: Kind._fields.index("blocks")] if kind.structure else ():
        if number := getattr(kind, name):
            setattr(file.format.design, name, number)
    _Filler(kind).network(file.weights)
    return file


class _Filler:
    def __init__(self, kind):
        self.kind, self.random = kind, np.random.default_rng(0)

    def array(self, array, count, spread, middle=0.0):
        shares = self.random.random(count)
        low, high = middle - spread, middle + spread
        if (encoding := self.kind.encoding) == LINEAR16:
            array.low, array.high = low, high
            array.data = (shares * 2**16).astype("<u2").tobytes()
            return
        numbers = (low + (high - low) * shares).astype("<f2" if encoding == FLOAT16 else "<f4")
        numbers = numbers.view("<u2")[1::2] if encoding == BFLOAT16 else numbers
        array.encoding, array.data = encoding, numbers.tobytes()

    def linear(self, message, name, inputs, outputs, gain=2.0, middle=0.0):
        self.array(getattr(message, f"{name}_kernel"), inputs * outputs, gain / inputs**0.5)
        self.array(getattr(message, f"{name}_bias"), outputs, 0.3, middle)

    def norm(self, message, name, count):
        self.array(getattr(message, f"{name}_scale"), count, 0.4, 1)
        self.array(getattr(message, f"{name}_bias"), count, 0.3)

    def convolution(self, message, inputs, outputs, side=3, is_normalised=True, gain=2.0):
        self.array(message.kernel, inputs * outputs * side**2, gain / side / inputs**0.5)
        if not is_normalised or self.kind.structure < 3:
            self.array(message.bias, outputs, 0.3)
        if is_normalised:
            self.array(message.means, outputs, 0.3)
            self.array(message.variances, outputs, 0.5, 1)
        if is_normalised and self.kind.structure > 1:
            self.array(message.scales, outputs, 0.4, 1)
            self.array(message.offsets, outputs, 0.3)

    def pair(self, message, inner, results=1):
        self.linear(message, "first", CHANNELS, inner)
        self.linear(message, "second", inner, results * CHANNELS)

    def network(self, weights):
        kind = self.kind
        if kind.blocks:
            self.convolution(weights.first, 112, CHANNELS, gain=3)
        for block in (weights.blocks.add() for _ in range(kind.blocks)):
            self.convolution(block.first, CHANNELS, CHANNELS)
            self.convolution(block.second, CHANNELS, CHANNELS)
            if kind.structure in (2, 4):
                self.pair(block.gate, 6, results=2)
        if kind.encoders:
            self.attention_body(weights)
        if kind.names_heads:
            self.linear(weights.policy_heads, "policy", CHANNELS, CHANNELS)
            for head in (weights.policy_heads.soft, weights.policy_heads.vanilla):
                self.attention_policy(head)
            for head in (weights.value_heads.q, weights.value_heads.winner):
                self.summary(head, "value", 32, 3)
        else:
            self.policy(weights)
            self.summary(weights, "value", 32, 2 * kind.value - 1)
        if kind.moves_left:
            self.summary(weights, "moves_left", 4, 1, gain=40, middle=60)

    def attention_body(self, weights):
        kind = self.kind
        is_dense = kind.embedding == 2 or (kind.names_heads and kind.structure == 6)
        self.linear(weights, "embedding", 112 + (8 if is_dense else 64), CHANNELS, gain=4)
        if is_dense:
            self.linear(weights, "places", 64 * 12, 64 * 8, gain=8)
            self.norm(weights, "embedding_norm", CHANNELS)
            self.pair(weights.feed_forward, 48)
            self.norm(weights, "feed_forward_norm", CHANNELS)
        if kind.has_smolgen:
            self.norm(weights, "gate", 64 * CHANNELS)
            self.array(weights.smolgen, SMOLGEN * 64**2, 3 / SMOLGEN**0.5)
        weights.attention_heads = HEADS
        for _ in range(kind.encoders):
            self.encoder(weights.encoders.add(), kind.has_smolgen)

    def encoder(self, encoder, has_smolgen):
        for name in ("queries", "keys", "values", "output"):
            self.linear(encoder.attention, name, CHANNELS, CHANNELS)
        if has_smolgen:
            self.array((smolgen := encoder.attention.smolgen).compression, 4 * CHANNELS, 0.3)
            for name, inputs, outputs in (("first", 64 * 4, 20), ("second", 20, HEADS * SMOLGEN)):
                self.linear(smolgen, name, inputs, outputs)
                self.norm(smolgen, f"{name}_norm", outputs)
        self.pair(encoder.feed_forward, 48)
        for name in ("first_norm", "second_norm"):
            self.norm(encoder, name, CHANNELS)

    def policy(self, weights):
        if self.kind.policy == ATTENTION:
            self.linear(weights, "policy", CHANNELS, CHANNELS)
            self.attention_policy(weights)
        elif self.kind.policy == CONVOLUTIONAL:
            self.convolution(weights.policy_hidden, CHANNELS, CHANNELS)
            self.convolution(weights.policy_convolution, CHANNELS, 80, is_normalised=False, gain=3)
        else:
            self.convolution(weights.policy_convolution, CHANNELS, 3, side=1)
            self.linear(weights, "policy", 64 * 3, 1858, gain=3)

    def attention_policy(self, head):
        head.policy_attention_heads = HEADS
        for _ in range(self.kind.policy_encoders):
            self.encoder(head.policy_encoders.add(), has_smolgen=False)
        for name in ("queries", "keys"):
            self.linear(head, name, CHANNELS, 24)
        self.array(head.promotions, 4 * 24, 0.3)

    def summary(self, head, name, planes, outputs, gain=2.0, middle=0.0):
        if self.kind.encoders:
            self.linear(head, f"{name}_embedding", CHANNELS, planes)
        else:
            self.convolution(getattr(head, f"{name}_convolution"), CHANNELS, planes, side=1)
        self.linear(head, f"{name}_hidden", 64 * planes, 40)
        self.linear(head, name, 40, outputs, gain, middle)
