"""A natural logarithm without calls or branches, so that loops around it vectorise."""

import math

import numpy as np

from firth.kernels.jit import inline
from firth.kernels.machine import bits_float, float_bits, fused

LN_2 = math.log(2)
ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
MANTISSA_BITS = 52
SMALLEST_NORMAL = 2.0**-1022


@inline
def log(x: float, precise: bool = True) -> float:
    """Return ln x for a finite x above 0: within an ulp or two, or 1e-9 unless ``precise``.

    With ``x = m * 2**e`` and m within a factor of root 2 from 1, ``ln m = 2 atanh(s)`` for
    ``s = (m - 1) / (m + 1)``. Each term of that series adds five bits.
    """
    subnormal = precise and x < SMALLEST_NORMAL
    bits = float_bits(x * 2.0**MANTISSA_BITS if subnormal else x)
    exponent = (bits - ROOT_HALF_BITS) >> MANTISSA_BITS
    mantissa = bits_float(bits - (exponent << MANTISSA_BITS))
    exponent -= MANTISSA_BITS if subnormal else 0
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = 2 / 9
    if precise:
        series = fused(fused(fused(2 / 19, square, 2 / 17), square, 2 / 15), square, 2 / 13)
        series = fused(fused(series, square, 2 / 11), square, 2 / 9)
    series = fused(
        fused(fused(fused(series, square, 2 / 7), square, 2 / 5), square, 2 / 3), square, 2
    )
    total: float = fused(np.int32(exponent), LN_2, ratio * series)
    return total
