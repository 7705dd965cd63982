"""Sparse times dense, a panel of columns at a time."""

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.instructions.simd import load, multiply_add, splat, store
from firth.kernels.compiler.jit import kernel, signed, unsigned
from firth.kernels.csr import Csr, nonzeros

PANEL_WIDTH = 32
"""How many sums of one row stay in registers."""

_LINE = 16  # float32 values in a cache line
_AHEAD = 32  # nonzeros between asking for a panel's row and reading it


@kernel
def multiply_panel(rows: Csr, first: int, stop: int, panel: Array, out: Array) -> None:
    """Write rows of ``rows @ panel``. Both tables are one panel wide, in the dtype of ``rows``."""
    last = unsigned(len(rows.indices) - 1)
    for row in range(first, stop):
        total = splat(panel.dtype.type(0), PANEL_WIDTH)
        for at in nonzeros(rows, row):
            soon = signed(rows.indices[min(at + unsigned(_AHEAD), last)]) * PANEL_WIDTH
            for lane in range(0, PANEL_WIDTH, _LINE):
                prefetch(panel, soon + lane)
            lanes = load(panel, signed(rows.indices[at]) * PANEL_WIDTH, PANEL_WIDTH)
            total = multiply_add(total, splat(rows.data[at], PANEL_WIDTH), lanes)
        store(out, row * PANEL_WIDTH, total)
