"""A convolution of inputs that are a few ones among zeros: a cell is a sum of the kernel's rows."""

from ....engine.compiler.assembly import INDEX, INT, Assembler, Value
from .matrices import WIDTH_MULTIPLE, floats, lanes
from .routines import opened


def sum_of_rows(caller: Assembler, side: int, inputs: int, outputs: int) -> Value:
    """A function (target, planes, kernel, boards, rows, columns), with a bit for each plane."""
    code, (target, planes, kernel), (boards, rows, columns) = opened(caller, 3)
    ops, pieces = code.ops, range(0, WIDTH_MULTIPLE, lanes())
    listed = ops.bitcast(ops.alloca(INDEX, side * side * inputs), planes.type)
    with code.loop(boards) as board, code.loop(rows) as row, code.loop(columns) as column:
        count, above = code.variable(INDEX(0)), code.product(board, rows)
        with code.loop(side) as down, code.loop(side) as across:
            y, x = (
                ops.sub(ops.add(centre, step), INDEX(side // 2))
                for centre, step in ((row, down), (column, across))
            )
            is_inside = ops.and_(
                ops.icmp_unsigned("<", y, rows), ops.icmp_unsigned("<", x, columns)
            )
            with ops.if_then(is_inside):
                bits = code.load(code.at(planes, (ops.add(above, y), columns), (x, 1)), INT)
                first = code.product(ops.add(code.product(down, side), across), inputs)
                with code.set_bits(ops.zext(bits, INDEX)) as plane:
                    start = code.product(ops.add(first, plane), outputs)
                    code.store(code.at(listed, (ops.load(count), 2)), start)
                    ops.store(ops.add(ops.load(count), INDEX(1)), count)
        cell = code.at(target, (ops.add(ops.mul(ops.add(above, row), columns), column), outputs))
        with code.loop(outputs // WIDTH_MULTIPLE) as part:

            def at(array: Value, piece: int) -> Value:
                return code.at(array, (part, WIDTH_MULTIPLE), (piece, 1))

            sums = {piece: code.variable(floats()(None)) for piece in pieces}
            with code.loop(ops.load(count)) as entry:
                start = code.load(code.at(listed, (entry, 2)), INDEX)
                for piece, total in sums.items():
                    weights = code.load(code.at(at(kernel, piece), (start, 1)), floats())
                    ops.store(ops.fadd(ops.load(total), weights), total)
            for piece, total in sums.items():
                code.store(at(cell, piece), ops.load(total))
    return code.finish()
