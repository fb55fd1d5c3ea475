"""Compiles the kernels for one board size, and loads them."""

import ctypes
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ...engine.errors import InputError
from ...engine.games.hex.rules import FIRST_EDGE, FIRST_FREE_LABEL, SECOND_EDGE
from ...engine.search.gumbel import PROOF_BONUS, VISIT_OFFSET
from ...models.resnet.architecture import HEAD_LEVEL, SMALLEST_SPREAD
from ..play.lanes import RESIGNATION_AGREEMENT
from ..play.openings import EVEN_DRAWS

SOURCE = Path(__file__).with_name("launch.cu")
LONGEST_PART = 192  # places; twice as many sums fill a thread's registers
FOR_HOPPER = ("nvcc", "-gencode=arch=compute_90a,code=sm_90a", "-Xcompiler=-fPIC")
FOR_CPU = ("c++", "-fPIC", "-xc++")
SHARED_CONSTANTS = f"""\
constexpr int FIRST_EDGE = {FIRST_EDGE}, SECOND_EDGE = {SECOND_EDGE};
constexpr int FIRST_FREE_LABEL = {FIRST_FREE_LABEL};
constexpr int EVEN_DRAWS = {EVEN_DRAWS}, RESIGNATION_AGREEMENT = {RESIGNATION_AGREEMENT};
constexpr float VISIT_OFFSET = {VISIT_OFFSET}, PROOF_BONUS = {PROOF_BONUS};
constexpr float HEAD_LEVEL = {HEAD_LEVEL}, SMALLEST_SPREAD = {SMALLEST_SPREAD};
"""


@dataclass(frozen=True)
class Shape:
    side: int
    blocks: int
    nodes: int  # in each game's tree

    @property
    def places(self) -> int:
        """A board's rows, with a gap between each two."""
        return self.side * (self.side + 1) - 1

    @property
    def parts(self) -> int:
        return -(-self.places // LONGEST_PART)

    @property
    def part_length(self) -> int:
        return -(-self.places // (8 * self.parts)) * 8

    @property
    def strip(self) -> int:
        return self.parts * self.part_length

    def header(self) -> str:
        """The matrix instruction must name each of its registers, which no template can do."""
        count = self.part_length // 2
        registers = ", ".join(f"%{index}" for index in range(count))
        sums = ", ".join(f'"+f"(sums[{index}])' for index in range(count))
        return SHARED_CONSTANTS + (
            f"constexpr int SIDE = {self.side}, BLOCKS = {self.blocks}, NODES = {self.nodes};\n"
            f"constexpr int PARTS = {self.parts}, PART_LENGTH = {self.part_length};\n"
            '#define WGMMA(sums, weights, planes) asm volatile("wgmma.mma_async.sync.aligned'
            f".m64n{self.part_length}k16.f32.f16.f16 {{{registers}}}, %{count}, %{count + 1},"
            f' 1, 1, 1, 0, 0;" : {sums} : "l"(weights), "l"(planes))\n'
        )


def built(shape: Shape, compiler: tuple[str, ...]) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shape.h").write_text(shape.header())
        library = Path(folder, "kernels.so")
        command = [*compiler, "-std=c++17", "-O3", "-shared", f"-I{folder}", SOURCE, "-o", library]
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise InputError(f"{compiler[0]} could not compile the kernels: {error}") from error
        return ctypes.CDLL(str(library))
