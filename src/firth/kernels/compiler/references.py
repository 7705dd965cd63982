"""Pass named tuples between helpers by address.

Numba passes a tuple as all its fields, and an array as seven more, so a nest of them takes hundreds
of arguments: slow to call, and several times slower to compile. A kernel with such arguments calls
`refer` on them first. A reference reads like the tuple, but cannot be unpacked.
"""

from typing import Any

from firth.kernels.compiler.intrinsics import cgutils, intrinsic, ir, numba_types


@intrinsic
def refer(_: Any, value: Any) -> Any:
    """Return a reference to a copy of a named tuple. Call it once, at the top of a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)
        # Empty assembly hides the address, so that no invariant load moves above the copying.
        hide = ir.FunctionType(copy.type, [copy.type])
        return builder.asm(hide, "", "=r,0,~{memory}", [copy], side_effect=True)

    return numba_types.Reference(value)(value), generate


@refer.twin
def _(value: Any) -> Any:
    return value
