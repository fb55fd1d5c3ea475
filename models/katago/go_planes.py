"""The planes of KataGo's inputs that take reading: ladders and pass-alive area, in native code."""

from functools import cache
from itertools import accumulate

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.compiler.from_python import PythonModule
from ...engine.games.go import chains, ladders, pass_alive
from ...engine.games.go.chains import KO, POINTS, WORK_SIZES, Numbers, Work, point_of, set_up
from ...engine.games.go.ladders import LADDERED, STACK_SIZES, STARTS_LADDER, Stack, mark_ladders
from ...engine.games.go.pass_alive import PARTS_SIZES, Parts, drop_seki_eyes, mark_area
from ..backends.native.jobs import Item, Job

BOARDS = 3  # now, one move ago and two
FIRST_LADDER_PLANE, LADDER_START_PLANE, OWN_AREA_PLANE = 14, 17, 18
# After each board's ko point, as cell + 1 or 0, a position's notes say:
SUICIDE, HAS_AREA, HAS_TAX = range(BOARDS, BOARDS + 3)
SCRATCH_SIZES = (POINTS, *WORK_SIZES, *STACK_SIZES, *PARTS_SIZES)


def read_planes(boards: Array, notes: Array, wanted: Array) -> Array:
    """[batch, cells], a bit for each plane, from [batch, BOARDS, rows, columns] for the mover."""
    count, _, rows, columns = boards.shape
    planes = jax.ShapeDtypeStruct((count, rows * columns), jnp.int32)
    job = Job(_handler(), [planes], sum(SCRATCH_SIZES), (rows, columns))
    return job.run(jnp.zeros(1), wanted, [boards.astype(jnp.int32), notes.astype(jnp.int32)])[0]


@cache
def _handler() -> str:
    module = PythonModule(_fill, (chains, ladders, pass_alive))
    code = Item(inputs=2, outputs=1, module=module)
    room = (code.at(code.room, (start, 1)) for start in accumulate(SCRATCH_SIZES[:-1], initial=0))
    arrays = (code.input(0), code.input(1), code.output(0))
    module.call(code, *arrays, code.number(0), code.number(1), *room)
    return code.handler().register()


def _fill(
    boards: Numbers,
    notes: Numbers,
    planes: Numbers,
    rows: int,
    columns: int,
    marks: Numbers,
    work: Work,
    stack: Stack,
    parts: Parts,
) -> None:
    cells = rows * columns
    for cell in range(cells):
        planes[cell] = 0
    for age in range(BOARDS - 1, -1, -1):
        set_up(work, boards, age * cells, rows, columns)
        work.board[KO] = point_of(notes[age] - 1, columns) if notes[age] else 0
        mark_ladders(work, stack, marks, 1, rows)
        for cell in range(cells):
            mark = marks[point_of(cell, columns)]
            planes[cell] |= (mark & LADDERED != 0) << FIRST_LADDER_PLANE + age
            planes[cell] |= (mark & STARTS_LADDER != 0 and age == 0) << LADDER_START_PLANE
    if notes[HAS_AREA]:
        mark_area(work, parts, marks, notes[SUICIDE] != 0)
        for cell in range(cells):
            marks[point_of(cell, columns)] = marks[point_of(cell, columns)] or boards[cell]
        if notes[HAS_TAX]:
            drop_seki_eyes(work, marks)
        for cell in range(cells):
            owner = marks[point_of(cell, columns)]
            planes[cell] |= (owner != 0) << OWN_AREA_PLANE + (owner < 0)
