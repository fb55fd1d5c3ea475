"""A neighbour convolution of one board that skips its zero inputs, and its gradients.

After a ReLU three inputs in four are zero. Each of the others adds a multiple of its weights to the
cells around it, in a frame whose border takes what falls off the board. Only the kernel's own cells
are computed, which are seven of nine on hexagons.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ....engine.compiler.assembly import (
    BYTE,
    FLOAT,
    INDEX,
    POINTER,
    Assembler,
    Value,
    has_wide_registers,
    vector,
)
from .boards import CHANNEL_MULTIPLE, Board, clear, lanes_for, padded
from .matrices import LINE_WORDS

CellTest = Callable[[Value, Value], Value]  # of a row and a column

MASK_BITS = 64
# Sums held at once, in AVX-512's 32 registers and in AVX2's 16. More than 21 would fit, but
# are far slower. A gradient holds the weights too, if it has 32.
WIDE_SUMS, NARROW_SUMS = 21, 14
WIDE_GRADIENT_SUMS, NARROW_GRADIENT_SUMS = 14, 12
EDGES = ((0, -1), (0, 1), (1, -1), (1, 1))  # an axis, and the step along it that leaves the board
LISTS_WORDS = padded(2 * (MASK_BITS + 1 + len(EDGES)))
FETCHING_CELLS = 160  # in the time of so many, the next kernel is fetched
# The 64-bit words of a cell's note. Its masks have a bit for each input that counts.
NEXT, INPUTS, OUTPUTS, MASKS = range(4)


class Register(NamedTuple):
    """Some outputs of one of the kernel's cells, as offsets in words."""

    in_kernel: int  # from the weights of an input channel
    steps: tuple[int, int]  # in cells, down and across from the input's
    channel: int

    def in_frame(self, code: Assembler, frame: Board, cell: Value) -> Value:
        down, across = (step * frame.channels for step in self.steps)
        return code.at(cell, (frame.pitch, down), (across + self.channel, 1))


@dataclass(frozen=True)
class Layer:
    """Its kernel is [cells, inputs, outputs], and both counts are padded."""

    inputs: int
    outputs: int
    cells: range  # of a 3x3 window
    rectifies: bool = True  # negative inputs count as zero

    @property
    def kernel_words(self) -> int:
        return len(self.cells) * self.inputs * self.outputs

    @property
    def pitches(self) -> tuple[int, int]:
        """In the kernel, from one cell to the next and from one input to the next."""
        return self.inputs * self.outputs, self.outputs

    @property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """Those whose cells have loops of their own, which leave out what falls off the board."""
        return ()

    @property
    def sorts(self) -> bool:
        """Its cells, by their active inputs. With many, the board's own order is faster."""
        return self.inputs < MASK_BITS

    @property
    def span(self) -> int:
        """The inputs that one mask covers."""
        return max(size for size in range(2, MASK_BITS + 1, 2) if self.inputs % size == 0)

    def counts(self, code: Assembler, inputs: Value) -> Value:
        """Whether each input has any effect. A NaN has, so that a diverged run shows."""
        return code.ops.fcmp_unordered(">" if self.rectifies else "!=", inputs, inputs.type(None))

    def mask(self, code: Assembler, inputs: Value, part: Value) -> Value:
        """Of one `span` of a cell's inputs."""
        floats = code.load(code.at(inputs, (part, self.span)), vector(FLOAT, self.span))
        return code.as_bits(self.counts(code, floats))

    def entry(self, code: Assembler, inputs: Value, part: Value, bit: Value) -> Value:
        """One input, in every lane."""
        number = code.load(code.at(inputs, (part, self.span), (bit, 1)), FLOAT)
        return code.spread(number, lanes_for(self.outputs))

    def add_product(self, code: Assembler, total: Value, entry: Value, weights: Value) -> None:
        code.add_product(total, entry, weights)

    def opened(self, before: Value) -> Value:
        """What a cell's sum begins from, given the target's numbers."""
        return before

    def closed(self, code: Assembler, before: Value, total: Value) -> Value:
        return total

    def groups(self, most: int) -> list[list[Register]]:
        """All that one input touches, in equal parts of at most so many registers."""
        registers = [
            Register(index * self.pitches[0] + channel, (1 - cell // 3, 1 - cell % 3), channel)
            for index, cell in enumerate(self.cells)
            for channel in range(0, self.outputs, lanes_for(self.outputs))
        ]
        total = len(registers)
        count = -(-total // most)
        return [registers[k * total // count : (k + 1) * total // count] for k in range(count)]


def note_words(cells: int, inputs: int) -> int:
    """Enough for any layer with no more inputs."""
    return LISTS_WORDS + 2 * cells * (MASKS + inputs // CHANNEL_MULTIPLE)


def add_convolution(
    code: Assembler,
    layer: Layer,
    source: Board,
    kernel: Value,
    target: Board,
    notes: Value,
    only: CellTest | None = None,
    upcoming: Value = None,
) -> None:
    """Adds to the framed `target` what all cells give, or `only` some. `notes` has room for
    `note_words`. An `upcoming` kernel of the same size is fetched meanwhile."""
    ops, span = code.ops, layer.span
    lists = _cells_by_count(code, layer, source, target, notes, only)
    groups = layer.groups(WIDE_SUMS if has_wide_registers() else NARROW_SUMS)
    ahead = code.variable(upcoming or kernel)
    lines = -(-layer.kernel_words // (LINE_WORDS * len(groups) * FETCHING_CELLS))
    for group, first, count in _loops(layer, groups):
        with code.loop(count) as index, code.linked(code.at(lists, (first, 2), (index, 2))) as note:
            for _ in range(lines if upcoming else 0):
                code.prefetch(line := ops.load(ahead), cache=2)
                ops.store(code.at(line, (LINE_WORDS, 1)), ahead)
            inputs, outputs = (code.load(code.at(note, (k, 2)), POINTER) for k in (INPUTS, OUTPUTS))
            places = [register.in_frame(code, target, outputs) for register in group]
            sums = [code.variable(layer.opened(target.load(code, place, 0))) for place in places]
            with (
                code.loop(layer.inputs // span) as part,
                code.set_bits(code.load(code.at(note, (MASKS, 2), (part, 2)), INDEX)) as bit,
            ):
                entry = layer.entry(code, inputs, part, bit)
                weights = code.at(kernel, (part, span * layer.pitches[1]), (bit, layer.pitches[1]))
                weights = code.pinned(weights)
                for (offset, *_), total in zip(group, sums, strict=True):
                    layer.add_product(code, total, entry, target.load(code, weights, offset))
            for place, total in zip(places, sums, strict=True):
                code.store(place, layer.closed(code, target.load(code, place, 0), ops.load(total)))


def _loops(layer: Layer, groups: list[list[Register]]) -> Iterator[tuple[list[Register], int, int]]:
    """Some registers, the first list of the cells that need them, and how many lists there are."""
    for index, group in enumerate(groups):
        yield group, 0, layer.span + 1 if layer.sorts else 1
        for number, (axis, step) in enumerate(layer.edges, layer.span + 1):
            kept = [[each for each in some if each.steps[axis] != step] for some in groups]
            joined = [register for some in kept for register in some]
            if registers := kept[index] if len(joined) > NARROW_SUMS else joined * (index == 0):
                yield registers, number, 1


def gradient_note_words(cells: int) -> int:
    return 3 * (cells + -cells % MASK_BITS)


def add_gradients(
    code: Assembler,
    layer: Layer,
    source: Board,
    kernel: Value,
    gradient: Board,
    results: tuple[Value, Value],
    notes: Value,
) -> None:
    """Adds to the gradients of the plain `source`, where it counts, and of the kernel.

    `gradient` is the result's, framed with zeros. `notes` has room for `gradient_note_words`.
    """
    ops, lanes = code.ops, lanes_for(layer.outputs)
    source_gradient, kernel_gradient = results
    groups = layer.groups(WIDE_GRADIENT_SUMS if has_wide_registers() else NARROW_GRADIENT_SUMS)
    with _channels(code, layer, source, gradient, notes) as (channel, cells):
        weights, changes = (code.at(k, (channel, layer.outputs)) for k in (kernel, kernel_gradient))
        for group in groups:
            sums = [code.variable(gradient.load(code, changes, offset)) for offset, *_ in group]
            weight = partial(gradient.load, code, weights)
            held = [weight(offset) for offset, *_ in group] if has_wide_registers() else None
            with cells() as (cell, around):
                here = ops.add(code.product(cell, layer.inputs), channel)
                entry = code.spread(code.load(code.at(source.start, (here, 1)), FLOAT), lanes)
                # Two sums, so that each addition need not wait for the one before.
                dots = [code.variable(entry.type(None)) for _ in range(2)]
                for index, register in enumerate(group):
                    arriving = gradient.load(code, register.in_frame(code, gradient, around), 0)
                    code.add_product(sums[index], entry, arriving)
                    factor = held[index] if held else weight(register.in_kernel)
                    code.add_product(dots[index % 2], factor, arriving)
                dot = code.sum_of_lanes(ops.fadd(*map(ops.load, dots)))
                address = code.at(source_gradient, (here, 1))
                code.store(address, ops.fadd(code.load(address, FLOAT), dot))
            for (offset, *_), total in zip(group, sums, strict=True):
                code.store(code.at(changes, (offset, 1)), ops.load(total))


def _cells_by_count(
    code: Assembler, layer: Layer, source: Board, target: Board, notes: Value, only: CellTest | None
) -> Value:
    """Writes each cell's note, and links those with equally many inputs into a list.

    Taken list by list, the loops over their inputs end where the processor predicts. Each of the
    layer's edges has a list after those.
    """
    ops, span, size = code.ops, layer.span, 2 * (MASKS + layer.inputs // layer.span)
    clear(code, lists := notes, LISTS_WORDS)
    with (
        source.cells(code) as (row, column),
        ops.if_then(only(row, column)) if only else nullcontext(),
    ):
        above = code.product(row, source.columns)
        note = code.at(notes, (LISTS_WORDS, 1), (above, size), (column, size))
        inputs, outputs = (board.place(code, row, column) for board in (source, target))
        with code.loop(layer.inputs // span) as part:
            code.store(code.at(note, (MASKS, 2), (part, 2)), layer.mask(code, inputs, part))
        mask = code.load(code.at(note, (MASKS, 2)), INDEX)
        number = ops.ctpop(mask) if layer.sorts else INDEX(0)
        for index, (axis, step) in reversed(list(enumerate(layer.edges, span + 1))):
            beyond, length = (
                ops.add((row, column)[axis], INDEX(step)),
                (source.rows, source.columns)[axis],
            )
            number = ops.select(ops.icmp_unsigned(">=", beyond, length), INDEX(index), number)
        first = code.at(lists, (number, 2))
        for word, value in {
            NEXT: code.load(first, POINTER),
            INPUTS: inputs,
            OUTPUTS: outputs,
        }.items():
            code.store(code.at(note, (word, 2)), value)
        code.store(first, note)
    return lists


@contextmanager
def _channels(
    code: Assembler, layer: Layer, source: Board, frame: Board, notes: Value
) -> Iterator[tuple[Value, Callable[[], AbstractContextManager[tuple[Value, Value]]]]]:
    """A loop over the inputs. With each comes a loop over the cells where it counts, which gives
    their numbers and their places in the frame."""
    ops, count = code.ops, code.product(source.rows, source.columns)
    batches = ops.udiv(ops.add(count, INDEX(MASK_BITS - 1)), INDEX(MASK_BITS))
    # A byte a cell says which of eight inputs count, so one test of a register covers many cells.
    flags, places = notes, code.at(notes, (batches, MASK_BITS // 4))
    clear(code, flags, MASK_BITS // 4, batches)
    with source.cells(code) as (row, column):
        place = code.at(places, (code.product(row, source.columns), 2), (column, 2))
        code.store(place, frame.place(code, row, column))
    with code.loop(layer.inputs // BYTE.width) as part:
        with code.loop(count) as cell:
            inputs = code.at(source.start, (cell, layer.inputs), (part, BYTE.width))
            counts = layer.counts(code, code.load(inputs, vector(FLOAT, BYTE.width)))
            ops.store(ops.bitcast(counts, BYTE), ops.gep(flags, [cell], source_etype=BYTE))
        with code.loop(BYTE.width) as bit:
            wanted = code.spread(ops.shl(BYTE(1), ops.trunc(bit, BYTE)), MASK_BITS)

            @contextmanager
            def cells() -> Iterator[tuple[Value, Value]]:
                with code.loop(batches) as batch:
                    some = code.load(code.at(flags, (batch, MASK_BITS // 4)), wanted.type)
                    found = ops.icmp_unsigned("!=", ops.and_(some, wanted), wanted.type(None))
                    with code.set_bits(code.as_bits(found)) as offset:
                        cell = ops.add(code.product(batch, MASK_BITS), offset)
                        yield cell, code.load(code.at(places, (cell, 2)), POINTER)

            yield ops.add(code.product(part, BYTE.width), bit), cells
