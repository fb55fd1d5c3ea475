"""Takes boards through a run of residual blocks without their leaving the chip.

A layer's inputs lie in shared memory as [place, channel], so each cell of a window is the same
matrix product from another place. `wgmma` reads shared memory only from every eighth row, so those
inputs go through registers, where the neighbours that wrap around an edge are also made zero.

A step multiplies 64 input channels by one matrix. The matrices stream through a ring of stages
that all warpgroups share. A block's pooled features are a few more steps of its second layer.

Two things that the interpreter cannot check shape this code. Every product is awaited before its
stage is released. And nothing is reduced across warps, for which Pallas would give all warpgroups
the same scratch memory.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu

from ...layers import Params
from .plan import ROW_GAP, TILE, Plan
from .runs import STATISTICS

plgpu: Any = mosaic_gpu  # its names differ among the releases that the types are checked with
NARROW = jnp.bfloat16
SQUARE = (TILE, TILE)

Ref = Any


def through_blocks(plan: Plan, weights: Params, boards: Array) -> Array:
    """Of [batch, rows, columns, channels], with the weights as `runs` packs them."""
    count, width = len(boards), plan.channels
    strips = boards.astype(NARROW).reshape(count, plan.cells, width)
    strips = jnp.pad(strips, ((0, -count % plan.boards), (0, plan.places - plan.cells), (0, 0)))
    for_wgmma = plgpu.TilingTransform((8, TILE)), plgpu.SwizzleTransform(128)
    statistics = (plan.warpgroups, len(STATISTICS) * width)
    scratch = {
        "stages": plgpu.SMEM((plan.stages, TILE, width), NARROW, transforms=for_wgmma),
        "planes": plgpu.SMEM((plan.boards, plan.places + 2 * plan.margin, width + ROW_GAP), NARROW),
        "statistics": plgpu.SMEM(statistics, jnp.float32),
        "loaded": plgpu.Barrier(num_barriers=plan.stages),
        "released": plgpu.Barrier(num_arrivals=plan.warpgroups, num_barriers=plan.stages),
    }
    if plan.parts > 1:
        scratch["meetings"] = plgpu.Barrier(num_arrivals=plan.parts, num_barriers=plan.boards)
    if plan.shares_trunk:
        scratch["trunks"] = plgpu.SMEM((plan.boards, plan.places, width + ROW_GAP), NARROW)

    def residual_blocks(*refs: Ref, **shared: Ref) -> None:
        _Warpgroup(plan, lax.axis_index("warpgroup"), *refs, **shared).run()

    results = plgpu.kernel(
        residual_blocks,
        # Pallas wants stores of whole sectors, which `wgmma`'s layout gives only in float32.
        out_type=jax.ShapeDtypeStruct(strips.shape, NARROW if plan.shares_trunk else jnp.float32),
        scratch_types=scratch,
        grid=(len(strips) // plan.boards,),
        grid_names=("boards",),
        num_threads=plan.warpgroups,
        thread_name="warpgroup",
        compiler_params=plgpu.CompilerParams(
            lowering_semantics=plgpu.LoweringSemantics.Lane,  # which infers no layouts of its own
            reduction_scratch_bytes=0,  # so that a reduction across warps is an error
        ),
    )(strips, *(weights[name] for name in ("matrices", "biases", "pools", "epsilons")))
    return results[:count, : plan.cells].reshape(boards.shape).astype(NARROW)


@dataclass
class _Warpgroup:
    """It has one part of one board."""

    plan: Plan
    index: Array
    # In global memory
    inputs: Ref
    matrices: Ref
    biases: Ref
    pools: Ref
    epsilons: Ref
    results: Ref
    # In shared memory
    stages: Ref
    planes: Ref
    statistics: Ref
    loaded: Ref
    released: Ref
    meetings: Ref = None
    trunks: Ref = None

    def __post_init__(self) -> None:
        plan = self.plan
        alone = 0, self.index  # a constant saves registers
        self.board, self.part = alone if plan.boards == 1 else _divmod(self.index, plan.parts)
        self.in_batch = lax.axis_index("boards") * plan.boards + self.board
        self.starts = [(self.part * plan.tiles + tile) * TILE for tile in range(plan.tiles)]
        self.chunks = range(0, plan.channels, TILE)
        self.layer_steps = (7 if plan.hexagonal else 9) * len(self.chunks)
        self.pooling_steps = len(STATISTICS) * len(self.chunks)

    def run(self) -> None:
        @pl.when(self.index == 0)
        def _() -> None:
            for step in range(self.plan.stages):
                self.load_stage(step, step)

        @pl.when(self.part == 0)
        def _() -> None:
            for start in (-self.plan.margin, self.plan.places + self.plan.margin - TILE):
                for chunk in self.chunks:
                    self.plane(start, chunk)[...] = _in_registers(jnp.zeros(SQUARE, NARROW))

        def first_value(tile: int, chunk: int) -> Array:
            value = _load(_square(self.inputs, self.in_batch, self.starts[tile], chunk))
            trunk = self.trunk(tile, chunk)
            trunk[...] = value.astype(trunk.dtype)
            return value

        self.publish(first_value)
        lax.fori_loop(0, self.pools.shape[0], self.block, jnp.int32(0))
        for tile, chunk in self.squares() if self.plan.shares_trunk else ():
            result = _square(self.results, self.in_batch, self.starts[tile], chunk)
            in_fours = plgpu.Layout.WGMMA_UPCAST_2X
            result[...] = plgpu.load(self.trunk(tile, chunk), layout=in_fours, optimized=False)

    def block(self, number: Array, step: Array) -> Array:
        """From its first step, to the next block's."""
        pl.when(self.pools[number] != 0)(lambda: self.pool(self.epsilons[number]))
        self.publish(self.layer(number, step, is_second=False))
        change = self.layer(number, step + self.layer_steps, is_second=True)

        def next_value(tile: int, chunk: int) -> Array:
            trunk = self.trunk(tile, chunk)
            value = change(tile, chunk) + _load(trunk).astype(jnp.float32)
            trunk[...] = value.astype(trunk.dtype)
            return value

        self.publish(next_value)
        return step + 2 * self.layer_steps + self.pools[number] * self.pooling_steps

    def layer(
        self, block: Array, first_step: Array, is_second: bool
    ) -> Callable[[int, int], Array]:
        """Gives its biased sums, by tile and chunk."""
        plan = self.plan

        def accumulate(*sums: Ref) -> list[Array]:
            @pl.loop(0, self.layer_steps)
            def _(step: Array) -> None:
                cell, chunk = _divmod(step, len(self.chunks))
                down, across = (each - 1 for each in _divmod(cell + int(plan.hexagonal), 3))

                def neighbours(start: Array) -> Array:
                    column = lax.rem(_places(start), plan.columns) + across
                    found = self.plane(start + down * plan.columns + across, chunk * TILE)
                    return _only((column >= 0) & (column < plan.columns), _load(found))

                self.multiply(first_step + step, sums, neighbours)

            if is_second:

                @pl.loop(0, self.pools[block] * self.pooling_steps)
                def _(step: Array) -> None:
                    features = _in_each_row(self.statistics.at[self.index, _tile(step * TILE)])
                    features = features.astype(NARROW)
                    self.multiply(first_step + self.layer_steps + step, sums, lambda _: features)

            return [each[...] for each in sums]

        sums = pl.run_scoped(accumulate, *[plgpu.ACC((TILE, plan.channels))] * plan.tiles)
        row = 2 * block + int(is_second)
        return lambda tile, chunk: (
            sums[tile][:, chunk : chunk + TILE] + _in_each_row(self.biases.at[row, _tile(chunk)])
        )

    def multiply(self, step: Array, sums: tuple[Ref, ...], rows: Callable[[Array], Array]) -> None:
        """One step. `rows` gives the left operand for the tile that starts at a place."""
        stages, steps = self.plan.stages, self.matrices.shape[0]
        stage = lax.rem(step, stages)
        plgpu.barrier_wait(self.loaded.at[stage])
        for total, start in zip(sums, self.starts, strict=True):
            if not self.plan.fetches_ahead:
                plgpu.wgmma_wait(0)
            operand = rows(start)
            plgpu.wgmma_wait(0)
            plgpu.wgmma(total, operand, self.stages.at[stage])
        plgpu.wgmma_wait(0)
        pl.when(step + stages < steps)(lambda: plgpu.barrier_arrive(self.released.at[stage]))
        # An earlier stage is refilled, so that the warpgroups need not keep in step.
        earlier = step - (stages - 1) // 2

        @pl.when((self.index == 0) & (earlier >= 0) & (earlier + stages < steps))
        def _() -> None:
            plgpu.barrier_wait(self.released.at[lax.rem(earlier, stages)])
            self.load_stage(earlier + stages, lax.rem(earlier, stages))

    def load_stage(self, step: Array | int, stage: Array | int) -> None:
        plgpu.copy_gmem_to_smem(
            self.matrices.at[step], self.stages.at[stage], self.loaded.at[stage]
        )

    def publish(self, value: Callable[[int, int], Array]) -> None:
        """After a ReLU, as the next layer's inputs."""
        plan = self.plan
        self.meet()
        for tile, chunk in self.squares():
            start, active = self.starts[tile], jnp.maximum(value(tile, chunk).astype(NARROW), 0)
            if plan.places - (plan.tiles - 1 - tile) * TILE > plan.cells:  # in the last part
                active = _only(_places(start) < plan.cells, active)
            self.plane(start, chunk)[...] = active
        self.meet()

    def meet(self) -> None:
        """With the board's other parts. Within a warpgroup, Pallas orders loads and stores."""
        if self.plan.parts > 1:
            plgpu.barrier_arrive(self.meetings.at[self.board])
            plgpu.barrier_wait(self.meetings.at[self.board])

    def pool(self, epsilon: Array) -> None:
        """Leaves the standardised means and maxima of the whole board's planes in `statistics`."""
        plan = self.plan

        def statistic(which: int, chunk: int) -> Ref:
            return self.statistics.at[self.index, _tile(which * plan.channels + chunk)]

        for chunk in self.chunks:

            def with_tile(tile: Array, found: Any, chunk: int = chunk) -> tuple[Array, Array]:
                by_channel = self.plane(tile * TILE, chunk).transpose((1, 0))
                values = _load(by_channel).astype(jnp.float32)
                return found[0] + values.sum(1), jnp.maximum(found[1], values.max(1))

            zeros = _in_registers(jnp.zeros(TILE, jnp.float32), without=1)
            total, top = lax.fori_loop(0, pl.cdiv(plan.cells, TILE), with_tile, (zeros, zeros))
            statistic(0, chunk)[...] = total * (1 / plan.cells)
            statistic(1, chunk)[...] = top

        def mean(runs: list[Array]) -> Array:
            return sum(runs[1:], runs[0]).sum() * (1 / plan.channels)

        for which in range(len(STATISTICS)):
            runs = [_load(statistic(which, chunk), without=0) for chunk in self.chunks]
            centre = mean(runs)
            runs = [run - centre for run in runs]
            scale = lax.rsqrt(mean([run * run for run in runs]) + epsilon)
            for chunk, run in zip(self.chunks, runs, strict=True):
                statistic(which, chunk)[...] = run * scale

    def squares(self) -> Iterator[tuple[int, int]]:
        return ((tile, chunk) for chunk in self.chunks for tile in range(self.plan.tiles))

    def plane(self, start: Array | int, chunk: Array | int) -> Ref:
        return _square(self.planes, self.board, self.plan.margin + start, chunk)

    def trunk(self, tile: int, chunk: int) -> Ref:
        if self.plan.shares_trunk:
            return _square(self.trunks, self.board, self.starts[tile], chunk)
        return _square(self.results, self.in_batch, self.starts[tile], chunk)


def _divmod(number: Array, by: int) -> tuple[Array, Array]:
    """Of a number that is not negative, which saves the corrections of `//` and `%`."""
    return lax.div(number, by), lax.rem(number, by)


def _tile(start: Array | int) -> Any:
    return pl.ds(start, TILE)


def _square(boards: Ref, board: Array | int, start: Array | int, chunk: Array | int) -> Ref:
    return boards.at[board, _tile(start), _tile(chunk)]


def _layout(without: int | None) -> Any:
    """That of `wgmma`'s operands and sums, or of a vector along their other axis."""
    return plgpu.Layout.WGMMA if without is None else plgpu.Layout.WGMMA.reduce(without)


def _in_registers(value: Array, without: int | None = None) -> Array:
    return plgpu.layout_cast(value, _layout(without))


def _load(ref: Ref, without: int | None = None) -> Array:
    return plgpu.load(ref, layout=_layout(without), optimized=False)


def _in_each_row(vector: Ref) -> Array:
    return _in_registers(lax.broadcast_in_dim(_load(vector, without=0), SQUARE, (1,)))


def _places(start: Array) -> Array:
    return start + _in_registers(lax.iota(jnp.int32, TILE), without=1)


def _only(rows: Array, square: Array) -> Array:
    """The other rows become zero. A product takes two numbers at a time, and a choice one."""
    factors = rows.astype(jnp.float32).astype(NARROW)
    return square * _in_registers(lax.broadcast_in_dim(factors, SQUARE, (0,)))
