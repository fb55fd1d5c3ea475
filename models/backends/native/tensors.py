"""The values of a native pass while it is being listed.

Work on single numbers, such as a bias or an activation, stays pending until a layer needs the
result. All of it is then one pass over the board, or none if the layer can do it on the way.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...layers import Linear, Params, weights_of
from . import routines
from .boards import framed_cells, padded
from .program import SHAPE, Place, Program, Routine, Shape
from .routines import Change, Layout, Reading

RECTIFY = Change("relu")


@dataclass(frozen=True)
class Tensor:
    program: Program
    place: Place
    layout: Layout
    changes: tuple[Change, ...] = ()  # that are pending
    operands: tuple[Place, ...] = ()  # of those
    is_shared: bool = False  # a later layer reads its memory, too
    is_whole: bool = True  # not a slice or an input: zeros fill the stride
    is_rectified: bool = False  # once the changes are made

    @classmethod
    def new(cls, program: Program, layout: Layout) -> Self:
        """It holds anything, but a frame holds zeros."""

        def words(shape: Shape) -> int:
            boards, rows, columns = shape
            if not layout.has_cells:
                return boards * layout.stride
            cells = framed_cells(rows, columns) if layout.kind == "framed" else rows * columns
            return boards * cells * layout.stride

        place = program.scratch("board" if layout.has_cells else "vector", words)
        if layout.kind == "framed":
            program.call(Routine(routines.clear_frames, (layout,)), place, *SHAPE)
        return cls(program, place, layout)

    @property
    def channels(self) -> int:
        return self.layout.channels

    @property
    def usual_stride(self) -> int:
        return self.layout.stride if self.is_whole else padded(self.channels)

    def changed(self, operation: str, factor: float | None = None) -> Self:
        changes = (*self.changes, Change(operation, factor))
        return replace(self, changes=changes, is_rectified=operation == RECTIFY.operation)

    def combined(self, operation: str, other: "Tensor") -> "Tensor":
        """A vector counts for every cell of a board."""
        if other.layout.has_cells and not self.layout.has_cells:
            return other.combined(operation, self)
        other = other.settled(keeping=self) if other.changes else other
        changes = (*self.changes, Change(operation, other.layout))
        operands = (*self.operands, other.place)
        return replace(self, changes=changes, operands=operands, is_rectified=False)

    def with_weights(self, operation: str, name: str, part: str, cells: int = 1) -> "Tensor":
        """With one for each channel, or for each channel of so many cells."""
        shape, kind = (cells * self.channels,), "constant" if cells == 1 else "pattern"
        place = self.program.weights(
            shape, lambda params: filled(weights_of(params, name)[part].ravel(), shape)
        )
        layout = Layout(kind, self.channels, self.channels)
        return self.combined(operation, Tensor(self.program, place, layout))

    def with_bias(self, layer: Linear) -> "Tensor":
        return self.with_weights("add", layer.name, "bias") if layer.biased else self

    def sliced(self, start: int, stop: int) -> "Tensor":
        whole = self.settled() if self.changes else self
        place = whole.place._replace(offset=whole.place.offset + start)
        layout = whole.layout._replace(channels=stop - start)
        return replace(whole, place=place, layout=layout, is_whole=False)

    def before_relu(self) -> Self:
        """For a layer that skips negative inputs by itself."""
        return replace(self, changes=self.changes[:-1]) if self.changes[-1:] == (RECTIFY,) else self

    def settled(
        self, kind: Any = None, stride: int = 0, keeping: "Tensor | None" = None
    ) -> "Tensor":
        """With nothing pending, and laid out so. It may overwrite itself, but not `keeping`."""
        layout = Layout(kind or self.layout.kind, self.channels, stride or self.usual_stride)
        if self.is_whole and layout == self.layout and not self.changes:
            return self
        return self.writable(layout, keeping)

    def writable(self, layout: Layout, keeping: "Tensor | None" = None) -> "Tensor":
        """Settled in memory that nothing else needs: its own, if possible."""
        needed = [*self.operands, *((keeping.place, *keeping.operands) if keeping else ())]
        is_free = not self.is_shared and all(self.place.memory != each.memory for each in needed)
        if is_free and self.is_whole and layout == self.layout:
            target = Tensor(self.program, self.place, layout)
        else:
            target = Tensor.new(self.program, layout)
        if self.changes or target.place != self.place:
            self.through(routines.copy, target)
        return replace(target, is_rectified=self.is_rectified)

    def through(self, write: Any, target: "Tensor", *options: Any) -> "Tensor":
        """Calls one of the `routines` that read with changes, and gives its target."""
        routine = Routine(write, (Reading(self.layout, self.changes), target.layout, *options))
        self.program.call(routine, target.place, self.place, *self.operands, *SHAPE)
        return target

    def new_vector(self, channels: int) -> "Tensor":
        return Tensor.new(self.program, Layout("vector", channels, padded(channels)))


def filled(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """As float32, with zeros after it up to this shape."""
    result = np.zeros(shape, np.float32)
    result[tuple(map(slice, array.shape))] = array
    return result


def kernel_of(params: Params, layer: Linear, inputs: int, outputs: int) -> np.ndarray:
    """[cells, inputs, outputs], padded to these."""
    kernel = weights_of(params, layer.name)["kernel"].reshape(-1, layer.inputs, layer.outputs)
    return filled(kernel, (len(kernel), inputs, outputs))


def bias_of(params: Params, layer: Linear, outputs: int) -> np.ndarray:
    return filled(
        weights_of(params, layer.name)["bias"] if layer.biased else np.zeros(0), (outputs,)
    )
