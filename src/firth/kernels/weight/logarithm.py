"""Natural logarithms without calls or branches, so that loops around them vectorise.

With ``x = m * 2**e`` and m within a factor of root 2 from 1, ``ln m = 2 atanh(s)`` for
``s = (m - 1) / (m + 1)``. Each term of that series adds five bits.
"""

import math
from typing import Any

import numpy as np

from firth.kernels.compiler.instructions.intrinsics import bits_float, float_bits, fused
from firth.kernels.compiler.jit import inline

LN_2 = math.log(2)
ROOT_HALF_BITS, MANTISSA_BITS = 0x3FE6A09E667F3BCD, 52
SINGLE_ROOT_HALF_BITS, SINGLE_MANTISSA_BITS = 0x3F3504F3, 23
SMALLEST_NORMAL = 2.0**-1022


@inline
def log(x: float) -> float:
    """Return ln x for a finite x above 0, within an ulp or two."""
    subnormal = x < SMALLEST_NORMAL
    bits = float_bits(x * 2.0**MANTISSA_BITS if subnormal else x)
    exponent = (bits - ROOT_HALF_BITS) >> MANTISSA_BITS
    mantissa = bits_float(bits - (exponent << MANTISSA_BITS))
    exponent -= MANTISSA_BITS if subnormal else 0
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = fused(fused(fused(square, 2 / 19, 2 / 17), square, 2 / 15), square, 2 / 13)
    series = fused(fused(fused(series, square, 2 / 11), square, 2 / 9), square, 2 / 7)
    series = fused(fused(fused(series, square, 2 / 5), square, 2 / 3), square, 2)
    total: float = fused(np.float64(np.int32(exponent)), LN_2, ratio * series)
    return total


@inline
def single_log(x: Any) -> Any:
    """Return ln x for a normal float32, in float32: twice the lanes, and half the terms."""
    bits, one = float_bits(x), np.float32(1)
    exponent = np.int32(np.int32(bits - SINGLE_ROOT_HALF_BITS) >> SINGLE_MANTISSA_BITS)
    mantissa = bits_float(np.int32(bits - (exponent << SINGLE_MANTISSA_BITS)))
    ratio = (mantissa - one) / (mantissa + one)
    square = ratio * ratio
    series = fused(fused(fused(square, 2 / 7, 2 / 5), square, 2 / 3), square, 2)
    return fused(np.float32(exponent), LN_2, ratio * series)
