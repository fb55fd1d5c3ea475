"""KataGo itself, from conda-forge, and small random networks in its format."""

import gzip
import os
from contextlib import closing
from pathlib import Path

import numpy as np

from plyzero.protocol.clients.gtp import GtpProcess

PREFIX = Path(os.environ.get("KATAGO_PREFIX") or Path(__file__).parents[2] / ".katago")
PROGRAM = PREFIX / "bin" / "katago"
SMALLEST = next(PREFIX.glob("etc/conda/test-files/katago/*/cpp/tests/models/g170-b6*.bin.gz"), None)
CONFIG = """
logToStderr = false
logAllGTPCommunication = false
logSearchInfo = false
koRule = POSITIONAL
scoringRule = AREA
taxRule = NONE
multiStoneSuicideLegal = false
hasButton = false
whiteHandicapBonus = 0
friendlyPassOk = false
numSearchThreads = 1
numEigenThreadsPerModel = 1
nnCacheSizePowerOfTwo = 10
rootPolicyOptimism = 0
"""


def running_katago(network, folder, program=PROGRAM, flags=()):
    (config := folder / "katago.cfg").write_text(CONFIG)
    command = [str(program), "gtp", "-config", config, "-model", network, *flags]
    return closing(GtpProcess(command, 300))


def raw_outputs(text):
    """The reply to `kata-raw-nn`, as an array for each key."""
    outputs, numbers = {}, []
    for word in text.split():
        if word[0].islower():
            numbers = outputs[word] = []
        else:
            numbers.append(float(word))
    return {key: np.array(numbers) for key, numbers in outputs.items()}


def differences(ours, theirs):
    """The largest for each key. A move that only one side allows makes it infinite."""
    assert list(ours) == list(theirs)
    return {
        key: np.abs(np.nan_to_num(ours[key], nan=1e9) - np.nan_to_num(theirs[key], nan=1e9)).max()
        for key in ours
    }


def random_network(version, binary=True, activation="MISH", imitates=False):
    """The gzipped bytes of one with every kind of block, and widths that fill no register."""
    random, parts = np.random.default_rng(version), []

    def words(*items):
        parts.append("".join(f"{item}\n" for item in items).encode())

    def array(numbers):
        numbers = numbers.astype("<f4").ravel()
        text = " ".join(map(str, numbers)).encode()
        parts.append((b"@BIN@" + numbers.tobytes() if binary else text) + b"\n")

    def kernel(side, inputs, outputs):
        words("conv", side, side, inputs, outputs, 1, 1)
        array(random.normal(0, inputs**-0.5 / side, side * side * inputs * outputs))

    def linear(inputs, outputs, biased=False):
        words("matmul", inputs, outputs)
        array(random.normal(0, inputs**-0.5, inputs * outputs))
        if biased:
            words("bias", outputs)
            array(random.normal(0, 0.3, outputs))

    def activate():
        words("activation", *[f"ACTIVATION_{activation}"] * (version >= 11))

    def norm(channels):
        words("norm", channels, 0.001, 1, 1)
        for mean in (0, 1, 1, 0):
            array(random.uniform(mean - 0.3, mean + 0.3, channels))
        activate()

    def rms_norm(channels):
        words("norm", channels, 0.001)
        array(random.uniform(0.7, 1.3, channels))

    def attention(channels):
        words("transformer_attention_block", "block", 4, 2, 8, 4, 1, 0)
        rms_norm(channels)
        for shape in ((channels, 32), (channels, 16), (channels, 8), (16, channels)):
            linear(*shape)
        words("theta", 100)
        words("transformer_ffn_block", "block", channels, 20, 1)
        rms_norm(channels)
        for shape in ((channels, 20), (channels, 20), (20, channels)):
            linear(*shape)

    def block(kind, channels):
        words(f"{kind}_block", "block", *[2] * (kind == "nested_bottleneck"))
        norm(channels)
        side = 1 if kind == "nested_bottleneck" else 3
        kernel(side, channels, 12)
        if kind == "gpool":
            kernel(3, channels, 5)
            norm(5)
            linear(15, 12)
        for inner in ("gpool", "ordinary") * (side == 1):
            block(inner, 12)
        norm(12)
        kernel(side, 12, channels)

    kinds = ("ordinary", "gpool", "nested_bottleneck")
    words("random", version, 22, 19, *[20, 10, 15, 5, 40, 0.25, 150] * (version >= 13))
    words(*[int(imitates), *[0] * 7] * (version >= 15))
    words("trunk", len(kinds) + 2 * (version >= 17), 40, 12, 12, 5, 5)
    words(*[0] * 6 * (version >= 15))
    kernel(3, 22, 40)
    linear(19, 40)
    if imitates:
        words("encoder", 192)
        for shape in ((192, 21), (21, 13)):
            linear(*shape, biased=True)
            activate()
        linear(13, 40)
    for kind in kinds:
        block(kind, 40)
    if version >= 17:
        attention(40)
    norm(40)

    policies = 4 if version == 16 else 1 + (version >= 12)
    words("policy_head", *[policies, 0, 0, 0] * (version >= 17))
    kernel(1, 40, 6)
    kernel(1, 40, 7)
    norm(7)
    linear(21, 6)
    norm(6)
    kernel(1, 6, policies)
    if version >= 15:
        linear(21, 6, biased=True)
        activate()
    linear(6 if version >= 15 else 21, policies)

    words("value_head", *[0] * 3 * (version >= 17))
    kernel(1, 40, 9)
    norm(9)
    linear(27, 10, biased=True)
    activate()
    linear(10, 3, biased=True)
    linear(10, 6 if version >= 9 else 4, biased=True)
    kernel(1, 9, 1)
    return gzip.compress(b"".join(parts), 1, mtime=0)
