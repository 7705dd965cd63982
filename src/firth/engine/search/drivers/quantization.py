"""How a quantized filter stands for cosines in 16 bits."""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.search.drivers.tiled_join import padded
from firth.engine.search.request import Request
from firth.kernels.search.tiled_join.tiles import SHUT, Quantized

SAFE_RANGE = 1e12  # the product of two such factors, and its inverse, are exact enough in float32


class Scheme(NamedTuple):
    """Rows get the length ``unit``, and a cosine stands at ``zero + cosine * scale``."""

    unit: int
    zero: int
    dtype: type[np.generic]

    @property
    def scale(self) -> float:
        return self.unit**2 / 2**16

    def under(self, cosine: float) -> int:
        """Return a value below that of a cosine."""
        return max(0, math.floor(self.zero + cosine * self.scale) - 1)


SIGNED = Scheme(2**15 - 1, 2**15, np.int16)
UNSIGNED = Scheme(2**16 - 2, 0, np.uint16)  # so that no value reaches `SHUT`


def fits_float32(request: Request) -> bool:
    """Tell whether bounds on the scores can be worked out in float32."""
    if request.metric.is_cosine:
        return True
    lengths = [side.lengths[side.live] for side in (request.queries, request.candidates)]
    inside = all(each.min() > 1 / SAFE_RANGE and each.max() < SAFE_RANGE for each in lengths)
    return inside and request.metric.shrink < SAFE_RANGE


def quantized(
    below: Array, above: Array, cutoffs: Array | None, centring: tuple[Array, Array] | None = None
) -> Quantized:
    """Describe one side's rows. Those without ``cutoffs`` are not queries."""
    offsets, spreads = centring or (np.zeros(len(above)), np.ones(len(above)))
    first = np.full(len(above), SHUT) if cutoffs is None else np.maximum(cutoffs, 0)
    columns = (padded(each, 0, np.float32) for each in (below, above, offsets, spreads))
    return Quantized(padded(first, SHUT, np.uint16), *columns)
