"""Read numbers whose type is known only at run time, so that one kernel serves every type."""

from typing import Any

import numpy as np

from firth.kernels.compiler.instructions.intrinsics import (
    address,
    intrinsic,
    ir,
    numba_types,
    types,
)
from firth.kernels.compiler.instructions.simd import places, resized
from firth.kernels.compiler.processor import FEATURES, IS_ARM

STORED_TYPES = tuple(map(np.dtype, ("float32", "float64", "float16", "int8", "uint8")))
"""A type's place here is its *code*."""

HAS_FLOAT16 = IS_ARM or "+f16c" in FEATURES


@intrinsic
def load_stored(_: Any, raw: Any, code: Any, index: Any, width: Any) -> Any:
    """Take bytes as finite numbers of a type, and return ``width`` from ``index`` as float64."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = numba_types.Vector(types.float64, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (array, chosen, first, _), doubles = arguments, context.get_value_type(kind)
        cases = [builder.append_basic_block(dtype.name) for dtype in STORED_TYPES]
        end, switch = builder.append_basic_block(), builder.switch(chosen, cases[0])
        for number, case in enumerate(cases[1:], 1):
            switch.add_case(number, case)
        builder.position_at_end(end)
        result = builder.phi(doubles)
        for dtype, case in zip(STORED_TYPES, cases, strict=True):
            builder.position_at_end(case)
            start = builder.mul(first, first.type(dtype.itemsize))
            item = address(context, builder, raw, array, start, kind.width * dtype.itemsize)
            integers = ir.VectorType(ir.IntType(8 * dtype.itemsize), kind.width)
            bits = builder.load(builder.bitcast(item, integers.as_pointer()), align=1)
            result.add_incoming(_as_doubles(builder, bits, dtype, doubles), builder.block)
            builder.branch(end)
        builder.position_at_end(end)
        return result

    return kind(raw, types.intp, types.intp, width), generate


@load_stored.twin
def _(raw: Any, code: Any, index: Any, width: Any) -> Any:
    dtype = STORED_TYPES[code]
    numbers = raw.take(places(int(index) * dtype.itemsize, int(width) * dtype.itemsize))
    return numbers.view(dtype).astype(np.float64)


def _as_doubles(builder: Any, bits: Any, dtype: np.dtype[Any], doubles: Any) -> Any:
    count, words = doubles.count, resized(bits, 32)
    if dtype.kind != "f":
        widen = builder.sext if dtype.kind == "i" else builder.zext
        return builder.sitofp(widen(bits, words), doubles)
    if dtype.itemsize > 2 or HAS_FLOAT16:
        real = {2: ir.HalfType, 4: ir.FloatType, 8: ir.DoubleType}[dtype.itemsize]()
        return builder.fpext(builder.bitcast(bits, ir.VectorType(real, count)), doubles)
    # LLVM would call a library that may be missing. Move the fields, and then correct the exponent.
    moved = builder.shl(builder.sext(bits, words), words([13] * count))
    moved = builder.and_(moved, words([0x8FFFE000] * count))
    small = builder.fpext(builder.bitcast(moved, ir.VectorType(ir.FloatType(), count)), doubles)
    return builder.fmul(small, doubles([2.0**112] * count))
