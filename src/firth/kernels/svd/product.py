"""Sparse times dense, a panel of columns at a time."""

from firth.arrays import Array
from firth.kernels.compiler.intrinsics import prefetch
from firth.kernels.compiler.jit import kernel, signed, unsigned
from firth.kernels.compiler.simd import load, multiply_add, splat, store
from firth.kernels.csr import Csr, nonzeros

PANEL_WIDTH = 64
"""How many sums of one row stay in registers."""

_LINE = 16  # float32 values in a cache line
_AHEAD = 32  # nonzeros between asking for a panel's row and reading it


@kernel
def multiply_panel(rows: Csr, first: int, stop: int, dense: Array, column: int, out: Array) -> None:
    """Write the panel of ``rows @ dense`` that starts at ``column``.

    ``dense`` and ``out`` have the same width and the dtype of ``rows``, and the panel fits in them.
    """
    width = dense.shape[1]
    last = unsigned(len(rows.indices) - 1)
    for row in range(first, stop):
        total = splat(dense.dtype.type(0), PANEL_WIDTH)
        for at in nonzeros(rows, row):
            soon = signed(rows.indices[min(at + unsigned(_AHEAD), last)]) * width + column
            for lane in range(0, PANEL_WIDTH, _LINE):
                prefetch(dense, soon + lane)
            lanes = load(dense, signed(rows.indices[at]) * width + column, PANEL_WIDTH)
            total = multiply_add(total, splat(rows.data[at], PANEL_WIDTH), lanes)
        store(out, row * width + column, total)
