"""Single machine instructions that Numba does not offer, and facts about the processor."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numba.cpython.unsafe import numbers

I32 = ir.IntType(32)

trailing_zeros = cast("Callable[[int], int]", numbers.trailing_zeros)
leading_zeros = cast("Callable[[int], int]", numbers.leading_zeros)


def _vector_bytes() -> int:
    features = config.CPU_FEATURES
    if features is None:
        features = codegen.get_host_cpu_features()
    return 64 if "+avx512bw" in features else 32 if "+avx2" in features else 16


VECTOR_BYTES = _vector_bytes()
"""The width of the integer vector registers that kernels are compiled for."""


def intrinsic(define: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function that returns a signature and a code generator into an instruction."""
    return cast("Callable[..., Any]", extending.intrinsic(prefer_literal=True)(define))


def call_llvm(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Generate a call to one of LLVM's own intrinsics."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int = 1) -> Any:
    """Generate a pointer to ``width`` items of a flattened array, under Numba's bounds checks."""
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck and width:
        for end in (index, builder.add(index, index.type(width - 1))):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading ``array[index]`` into the cache. The index may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        item = address(context, builder, array, arguments[0], arguments[1], width=0)
        pointer = builder.bitcast(item, cgutils.voidptr_t)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(3), I32(1))

    return types.void(array, types.intp), generate


@intrinsic
def try_lock(_: Any, locks: Any, index: Any) -> Any:
    """Set ``locks[index]`` to 1 atomically, and tell whether it was 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lock = address(context, builder, locks, *arguments)
        one = context.get_constant(locks.dtype, 1)
        return builder.icmp_unsigned("!=", builder.atomic_rmw("xchg", lock, one, "acquire"), one)

    return types.boolean(locks, types.intp), generate


@intrinsic
def unlock(_: Any, locks: Any, index: Any) -> Any:
    """Set ``locks[index]`` to 0, after every write that came before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lock = address(context, builder, locks, *arguments)
        zero = context.get_constant(locks.dtype, 0)
        builder.store_atomic(zero, lock, "release", locks.dtype.bitwidth // 8)

    return types.void(locks, types.intp), generate


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """Return the bits of a float as an integer of its width."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(value.bitwidth))

    return types.Integer.from_bitwidth(value.bitwidth)(value), generate


@intrinsic
def bits_float(_: Any, bits: Any) -> Any:
    """Return the float that has the bits of an int32 or an int64."""
    kind = types.float32 if bits.bitwidth == 32 else types.float64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(bits), generate


@intrinsic
def fused(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return ``left * right + addend`` in the type of ``left``, in one step where that exists."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, f"llvm.fmuladd.f{left.bitwidth}", arguments[0].type, *arguments)

    return left(left, left, left), generate


@intrinsic
def out_of_line(_: Any) -> Any:
    """Keep the calling helper from being copied into its callers, which slows compilation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("noinline")

    return types.void(), generate
