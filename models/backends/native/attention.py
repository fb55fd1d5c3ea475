"""Attention among all cells of a board, in native code.

A panel of queries meets every key at once. The logits then have a query in each lane, so the
softmax needs no sum across lanes, and its result is the very panel that the values multiply.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....engine.compiler.assembly import FLOAT, INDEX, INT, Assembler, Value, vector
from .activations import power_of_two
from .boards import clear
from .matrices import Floats, Rows, multiply
from .routines import Layout, opened_in_parts


class _Scratch(NamedTuple):
    """Each has so many words for each padded cell, and for a panel's width more."""

    turns: Value  # each cell's cosines and sines
    staged: Value
    keys: Value
    values: Value  # a row for each of their channels
    queries: Value  # a panel
    logits: Value  # a panel


@dataclass(frozen=True)
class Heads:
    numbers: Floats
    heads: int
    key_heads: int
    queries: Layout
    keys: Layout
    values: Layout
    bias: Layout | None
    target: Layout
    rotates: bool

    @property
    def key_width(self) -> int:
        return self.keys.channels // self.key_heads

    @property
    def value_width(self) -> int:
        return self.values.channels // self.key_heads

    @property
    def words(self) -> int:
        return self.key_heads * 4 * self.key_width

    def pack(self, frequencies: np.ndarray) -> np.ndarray:
        """From [key heads, pairs of channels, 2], the angles of a step across and of one down."""
        angles = np.repeat(frequencies.astype(float).swapaxes(1, 2), 2, -1)
        signs = np.resize([-1, 1], self.key_width)
        return np.stack([np.cos(angles), signs * np.sin(angles)], 2).astype(np.float32)

    def scratch_words(self, cells: int) -> int:
        return sum(self.scratch) * (self.padded(cells) + self.numbers.width)

    def padded(self, count: int) -> int:
        return count + -count % self.numbers.width

    @cached_property
    def scratch(self) -> _Scratch:
        keys, values = self.padded(self.key_width), self.value_width
        rows = self.numbers.row_words(keys)
        return _Scratch(2 * keys, max(keys, values), rows, values, keys + 1, self.numbers.width)


def attend(caller: Assembler, form: Heads) -> Value:
    """A function (target, queries, keys, values, bias, rotation's weights, scratch)."""
    code, (*arrays, weights, scratch), shape, share = opened_in_parts(caller, 7)
    ops, cells = code.ops, code.product(shape.rows, shape.columns)
    work, sharing = _Work(code, form, scratch, cells), form.heads // form.key_heads
    if padding := form.target.stride - form.target.channels:
        with code.loop_over_part(code.product(*shape), *share) as cell:
            end = code.at(arrays[0], (cell, form.target.stride), (form.target.channels, 1))
            code.store(end, vector(FLOAT, padding)(None))
    with code.loop_over_part(code.product(shape.boards, form.key_heads), *share) as number:
        board, key_head = code.divided(number, form.key_heads)
        layouts = (form.target, form.queries, form.keys, form.values, form.bias or form.target)
        target, queries, keys, values, bias = (
            Rows(layout.place(code, array, shape, (board, 0, 0)), layout.stride)
            for layout, array in zip(layouts, arrays, strict=True)
        )

        def part(cells: Rows, head: Value, width: Value) -> Rows:
            return cells._replace(start=code.at(cells.start, (head, width)))

        if form.rotates:
            work.note_turns(code.at(weights, (key_head, 4 * form.key_width)), *shape[1:])
        work.take_keys(part(keys, key_head, form.key_width))
        work.take_values(part(values, key_head, form.value_width))
        with code.loop(sharing) as index, code.spans(cells, form.numbers.width) as (first, count):
            head = ops.add(code.product(key_head, sharing), index)
            offsets = part(bias, head, code.product(cells, cells))._replace(pitch=cells)
            work.take_queries(part(queries, head, form.key_width), offsets, first, count)
            mixed = part(target, head, form.value_width)
            work.mix(Rows(mixed.at(code, first), mixed.pitch, count))
    return code.finish()


class _Work:
    """Its methods take the cells of one head."""

    def __init__(self, code: Assembler, form: Heads, scratch: Value, cells: Value) -> None:
        self.code, self.form, self.numbers, self.cells = code, form, form.numbers, cells
        ops, numbers, width = code.ops, form.numbers, form.numbers.width
        self.head = vector(FLOAT, form.key_width)
        self.padded = code.product(code.parts_in(cells, width), width)
        self.key_inputs, room = form.padded(form.key_width), ops.add(self.padded, INDEX(width))
        starts = np.cumsum([0, *form.scratch[:-1]]).tolist()
        self.room = _Scratch(*(code.at(scratch, (room, start)) for start in starts))
        self.steps = ops.udiv(self.padded, INDEX(numbers.per_word))
        self.keys = Rows(self.room.keys, numbers.row_words(self.key_inputs), cells)
        self.values = Rows(
            self.room.values, ops.add(self.steps, INDEX(numbers.header)), form.value_width
        )
        self.logits = Rows(numbers.steps(code, self.room.logits), width)

    def note_turns(self, steps: Value, rows: Value, columns: Value) -> None:
        code, ops, width = self.code, self.code.ops, self.form.key_width
        across, down = (
            [code.load(code.at(steps, (2 * axis + k, width)), self.head) for k in range(2)]
            for axis in range(2)
        )

        def turn(angle: list[Value], step: list[Value]) -> None:
            cosine, sine = map(ops.load, angle)
            ops.store(ops.fsub(ops.fmul(cosine, step[0]), ops.fmul(sine, step[1])), angle[0])
            ops.store(ops.fadd(ops.fmul(sine, step[0]), ops.fmul(cosine, step[1])), angle[1])

        left = [code.variable(self.head(start)) for start in (1.0, 0.0)]
        with code.loop(rows) as row:
            angle = [code.variable(ops.load(part)) for part in left]
            with code.loop(columns) as column:
                cell = ops.add(code.product(row, columns), column)
                for index, part in enumerate(angle):
                    code.store(
                        code.at(self.room.turns, (cell, 2 * width), (index, width)), ops.load(part)
                    )
                turn(angle, across)
            turn(left, down)

    def take_keys(self, keys: Rows) -> None:
        code, staged = self.code, Rows(self.room.staged, self.key_inputs, self.cells)
        order = [min(lane, self.form.key_width) for lane in range(self.key_inputs)]
        with code.loop(self.cells) as cell:
            key = self._turned(keys, cell)
            code.store(staged.at(code, cell), code.pick(key, order, self.head(None)))
        self.numbers.store_rows(code, staged, self.keys, self.key_inputs)

    def take_values(self, values: Rows) -> None:
        code, width = self.code, self.form.value_width
        staged = Rows(self.room.staged, self.padded, width)
        clear(
            code,
            staged.start,
            self.numbers.width,
            code.parts_in(code.product(self.padded, width), self.numbers.width),
        )
        with code.loop(self.cells) as cell:
            start = values.at(code, cell)
            _copy(code, Rows(start, 1, width), Rows(code.at(staged.start, (cell, 1)), staged.pitch))
        self.numbers.store_rows(code, staged, self.values, self.padded)

    def take_queries(self, queries: Rows, bias: Rows, first: Value, count: Value) -> None:
        """The last is repeated to fill the panel. Logits are in doublings."""
        code, ops, form, width = self.code, self.code.ops, self.form, self.numbers.width
        steps, scale = (
            self.numbers.steps(code, self.room.queries),
            form.key_width**-0.5 / math.log(2),
        )
        clear(
            code, code.at(steps, (form.key_width, width)), width, self.key_inputs - form.key_width
        )
        with code.loop(width) as lane:
            cell = ops.add(first, code.intrinsic("smin", lane, ops.sub(count, INDEX(1))))
            query = self._turned(queries, cell)
            code.store(self.room.staged, ops.fmul(query, self.head(scale)))
            _copy(
                code,
                Rows(self.room.staged, 1, form.key_width),
                Rows(code.at(steps, (lane, 1)), width),
            )
            if form.bias:
                given = Rows(bias.at(code, cell), 1, self.cells)
                _copy(code, given, Rows(code.at(self.logits.start, (lane, 1)), width))
        self.numbers.convert_panel(code, self.room.queries, self.key_inputs)

    def mix(self, target: Rows) -> None:
        code, ops, numbers = self.code, self.code.ops, self.numbers
        shares, mixed = self._softmax(), Rows(self.room.staged, numbers.width)
        numbers.convert_panel(code, self.room.logits, self.padded)

        def keep(channel: Value, column: int, found: Value) -> None:
            code.store(
                code.at(mixed.at(code, channel), (column, 1)), ops.fmul(found, shares[column])
            )

        multiply(
            code,
            numbers,
            self.values,
            Rows(self.room.logits, numbers.width, self.steps),
            keep,
            False,
        )
        with code.loop(target.count) as lane:
            column = Rows(code.at(mixed.start, (lane, 1)), mixed.pitch, self.form.value_width)
            _copy(code, column, Rows(target.at(code, lane), 1))

    def _softmax(self) -> dict[int, Value]:
        """But for a factor for each query, which it gives by the register's first column."""
        code, ops, numbers, kind = self.code, self.code.ops, self.numbers, self.numbers.kind
        halves = (0, numbers.lanes)
        tops, totals = ({k: code.variable(kind(x)) for k in halves} for x in (-math.inf, 0.0))

        def place(key: Value, column: int) -> Value:
            return code.at(self.logits.at(code, key), (column, 1))

        def keep(key: Value, column: int, found: Value) -> None:
            if self.form.bias:
                bias = code.load(place(key, column), kind)
                found = code.intrinsic("fmuladd", bias, kind(1 / math.log(2)), found)
            code.store(place(key, column), found)
            ops.store(code.larger(ops.load(tops[column]), found), tops[column])

        queries = Rows(self.room.queries, numbers.width, self.key_inputs // numbers.per_word)
        multiply(code, numbers, self.keys, queries, keep, False)
        with code.loop(self.cells) as key:
            for column, total in totals.items():
                logits = ops.fsub(code.load(place(key, column), kind), ops.load(tops[column]))
                code.store(place(key, column), weights := power_of_two(code, logits))
                ops.store(ops.fadd(ops.load(total), weights), total)
        clear(code, place(self.cells, 0), numbers.width, ops.sub(self.padded, self.cells))
        return {column: ops.fdiv(kind(1.0), ops.load(total)) for column, total in totals.items()}

    def _turned(self, cells: Rows, cell: Value) -> Value:
        code, width = self.code, self.form.key_width
        given = code.load(cells.at(code, cell), self.head)
        if not self.form.rotates:
            return given
        turn = code.at(self.room.turns, (cell, 2 * width))
        cosine, sine = (code.load(code.at(turn, (k, width)), self.head) for k in range(2))
        partners = code.pick(given, [lane ^ 1 for lane in range(width)])
        return code.intrinsic("fmuladd", partners, sine, code.ops.fmul(given, cosine))


def _copy(code: Assembler, source: Rows, target: Rows) -> None:
    """Rows of one word each."""

    def copy(index: Value) -> None:
        code.store(target.at(code, index), code.load(source.at(code, index), INT))

    if isinstance(source.count, int):
        for index in range(source.count):
            copy(index)
    else:
        with code.loop(source.count) as index:
            copy(index)
