"""How a batch of boards is dealt to an H100's warpgroups, within their registers and memory."""

import math
from typing import NamedTuple

TILE = 64  # places that one `wgmma` takes, and input channels in a step
WIDTHS = (64, 128)
MOST_CELLS = 6 * TILE
ROW_GAP = 8  # unused channels, which put any eight successive places on different banks

MULTIPROCESSORS = 132
SHARED_BYTES = 227 * 1024
SMALL_ITEMS = 8 * 1024  # barriers, pooled features and alignment
REGISTERS = {1: 255, 2: 255, 3: 168, 4: 128}  # of a thread, by the warpgroups that share them
WORKING_REGISTERS = 48  # beside the sums, as ptxas reports them
OPERAND_REGISTERS = 16
FEWEST_STAGES, MOST_STAGES = 4, 8


class Plan(NamedTuple):
    """Of one thread block. Cells lie row after row, and spare places fill the last tile."""

    channels: int
    hexagonal: bool
    rows: int
    columns: int
    boards: int
    parts: int  # warpgroups for each board
    shares_trunk: bool  # or else it waits in the result, which the L2 cache holds

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def warpgroups(self) -> int:
        return self.boards * self.parts

    @property
    def tiles(self) -> int:
        """Of each warpgroup."""
        return math.ceil(self.cells / (self.parts * TILE))

    @property
    def places(self) -> int:
        return self.parts * self.tiles * TILE

    @property
    def margin(self) -> int:
        """Places of zeros before and after a board, as far as a window reaches."""
        return self.columns + 1

    @property
    def stages(self) -> int:
        """The steps whose weights fit beside the boards."""
        places = self.places * (1 + self.shares_trunk) + 2 * self.margin
        boards = 2 * self.boards * places * (self.channels + ROW_GAP)
        return min((SHARED_BYTES - SMALL_ITEMS - boards) // (2 * TILE * self.channels), MOST_STAGES)

    @property
    def spare_registers(self) -> int:
        return REGISTERS[self.warpgroups] - self.tiles * self.channels // 2 - WORKING_REGISTERS

    @property
    def fetches_ahead(self) -> bool:
        """A tile's operand, while the tile before is multiplied."""
        return self.spare_registers >= OPERAND_REGISTERS

    @property
    def fits(self) -> bool:
        return self.spare_registers >= 0 and self.stages >= FEWEST_STAGES


def plan_for(channels: int, hexagonal: bool, batch: int, rows: int, columns: int) -> Plan | None:
    """None if the board is too large."""
    if rows * columns > MOST_CELLS:
        return None
    # Boards share the loading of weights, but only once every multiprocessor has one.
    most_boards = math.ceil(batch / MULTIPROCESSORS)
    plans = [
        Plan(channels, hexagonal, rows, columns, boards, parts, shares_trunk)
        for parts in REGISTERS
        for boards in range(1, min(max(REGISTERS) // parts, most_boards) + 1)
        for shares_trunk in (True, False)
    ]
    # While one warpgroup fetches its operands, the others keep the tensor cores busy.
    return max(
        (plan for plan in plans if plan.fits),
        key=lambda p: (p.shares_trunk, p.warpgroups > 1, -p.places, p.warpgroups, p.boards),
        default=None,
    )
