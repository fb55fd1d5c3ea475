"""A network's weights as network.h reads them."""

import jax.numpy as jnp
from jax import Array

from ...engine.compiler.compiling import compiled
from ...models.resnet.architecture import BLOCK_POOLING_SCALE, POOLED_SCALE, Params

CHANNELS = 64


@compiled()
def packed(params: Params) -> tuple[Array, Array]:
    """`Kernels` in float16 and `Biases` in float32."""
    blocks = [params[f"block{index}"] for index in range(sum("block" in name for name in params))]
    ends = [params[name] for name in ("stem", "move_hidden", "move_output")]
    trunk = [block[layer] for block in blocks for layer in ("first", "second")]
    kernels = [
        *(_tiles(layer["kernel"]) for layer in ends + trunk),
        *(BLOCK_POOLING_SCALE * _by_output(block["pooling"]["kernel"]) for block in blocks[1::2]),
        *(_by_output(params[name]["kernel"]) for name in ("move_pooling", "board_pooling")),
    ]
    biases = [params["stem"]["bias"]]
    for block in blocks:
        pooling = BLOCK_POOLING_SCALE * block["pooling"]["bias"] if "pooling" in block else 0
        biases += [block["first"]["bias"], block["second"]["bias"] + pooling]
    biases += [
        params["move_hidden"]["bias"] + params["move_pooling"]["bias"],
        jnp.pad(params["move_output"]["bias"], (0, CHANNELS - 2)),
        params["board_pooling"]["bias"],
        params["board_output"]["kernel"].ravel(),
        params["board_output"]["bias"],
    ]
    return jnp.concatenate(kernels).astype(jnp.float16), jnp.concatenate(biases)


def _tiles(kernel: Array) -> Array:
    """[cells, inputs, outputs] as [cells, 8 inputs, outputs, input], filled up with zeros."""
    cells, inputs, outputs = kernel.shape
    padded = jnp.pad(kernel, ((0, 0), (0, -inputs % 16), (0, CHANNELS - outputs)))
    return padded.reshape(cells, -1, 8, CHANNELS).swapaxes(2, 3).ravel()


def _by_output(kernel: Array) -> Array:
    return POOLED_SCALE * kernel.reshape(2 * CHANNELS, -1).T.ravel()
