"""Dense rows as packed for vector registers, and the choices that go into that."""

import math
from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.byte_products import LIMIT, SHORT_SUMS
from firth.kernels.search.packing import LONGEST_SHORT_SUM, Words

MOST_BYTES = 1 << 16  # of a row; their products must fit an int32
LONGEST_RUN = 32 if SHORT_SUMS else MOST_BYTES  # words

# Costs in nanoseconds on one core.
PACK_COST = 1.5  # for each value
ROUND_COST = 3  # for each byte
TURN_COST = 0.045  # for each product with an axis


class Packing(NamedTuple):
    """How rows are packed. Both sides of a search need the same."""

    centre: Array
    """It is taken from each unit row, which is then scaled back to length 1. Often it is zeros."""
    head: int = 0
    """How many columns are kept as bytes; or 0 for all, in 16 bits."""
    axes: Array | None = None
    """The directions of those columns, unless they are simply the first."""
    refined: float = 0.0
    """The share of pairs that the bound let through in a trial."""
    whole: bool = False
    """Whether whole rows in 16 bits stand beside the bytes, to refine from."""

    @property
    def reach(self) -> float:
        """The length of the centre."""
        return math.sqrt(self.centre.dot(self.centre))

    @property
    def n_runs(self) -> int:
        return -(-self.head // (4 * LONGEST_RUN))

    @property
    def n_words(self) -> int:
        if not self.head:
            return -(-len(self.centre) // 2)
        return self.n_runs * -(-self.head // (4 * self.n_runs))

    @property
    def precision(self) -> float:
        """The usual length of a head's rounding errors, beside its own."""
        summed = 1.15 * math.sqrt(2 * self.n_words / self.n_runs) / LONGEST_SHORT_SUM
        return max(3 / LIMIT, SHORT_SUMS * summed) / math.sqrt(12)

    @property
    def error(self) -> int:
        """The most by which a value that reaches a candidate list can be off.

        Rounding to 16 bits moves each value by half a step, and a unit row's sum to at most root d.
        """
        width = 0 if self.head and not self.whole else len(self.centre)
        return math.ceil(math.sqrt(width) / 2 + width / 2**18) + 2

    @property
    def cost(self) -> float:
        """The time to pack a row."""
        turning = 0 if self.axes is None else TURN_COST * self.axes.size
        return PACK_COST * len(self.centre) * (1 + self.whole) + ROUND_COST * self.head + turning


class Packed(NamedTuple):
    """The packed rows of one side, padded to whole blocks."""

    packing: Packing
    ids: Array
    """The row at each position."""
    centring: Array
    """Two rows: the offsets and the spreads that restore a cosine, as `Quantized` describes."""
    lanes: Words | None
    stream: Words | None
    whole: Array
    """The words of one row after another, if the packing has whole rows."""
