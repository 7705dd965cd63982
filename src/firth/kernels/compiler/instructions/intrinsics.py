"""Single machine instructions that Numba does not offer.

An intrinsic is two functions. The first takes Numba's types, and returns a signature and a code
generator. Its *twin* does the same work in NumPy, for kernels that run as Python. A twin gets
NumPy's scalars, reads arrays by ``take`` and writes them by ``put``.
"""

import math
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import numpy as np

from firth.kernels.compiler.jit import Deferred, inline
from firth.kernels.compiler.processor import HAS_FMA, IS_ARM, IS_X86

ir = Deferred("llvmlite.ir")
types = Deferred("numba.types")
cgutils = Deferred("numba.core.cgutils")
numba_types = Deferred("firth.kernels.compiler.numba_types")

_MOST_PAUSES = 64


class Intrinsic:
    """An instruction for kernels. Called from Python, it runs its twin."""

    def __init__(self, define: Callable[..., Any]) -> None:
        update_wrapper(self, define)
        self.define = define

    def twin(self, function: Callable[..., Any]) -> None:
        """Declare the function that does the same in Python."""
        self.python = function

    def __call__(self, *arguments: Any) -> Any:
        return self.python(*arguments)


def intrinsic(define: Callable[..., Any]) -> Intrinsic:
    """Turn a function that returns a signature and a code generator into an instruction."""
    return Intrinsic(define)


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


def generate_fused(builder: Any, suffix: str, left: Any, right: Any, addend: Any) -> Any:
    """Generate ``left * right + addend``. We choose whether it rounds once, so that twins know."""
    if HAS_FMA:
        return call_llvm(builder, f"llvm.fma.{suffix}", left.type, left, right, addend)
    return builder.fadd(builder.fmul(left, right), addend)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading ``array[index]`` into the cache. The index may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        item = address(context, builder, array, arguments[0], arguments[1], width=0)
        pointer = builder.bitcast(item, cgutils.voidptr_t)
        hints = map(ir.IntType(32), (0, 3, 1))  # to read, into every level, as data
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *hints)

    return types.void(array, types.intp), generate


@prefetch.twin
def _(array: Any, index: Any) -> Any:
    return None


@intrinsic
def try_lock(_: Any, locks: Any, index: Any) -> Any:
    """Set ``locks[index]`` to 1 atomically, and tell whether it was 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lock = address(context, builder, locks, *arguments)
        one = context.get_constant(locks.dtype, 1)
        return builder.icmp_unsigned("!=", builder.atomic_rmw("xchg", lock, one, "acquire"), one)

    return types.boolean(locks, types.intp), generate


@try_lock.twin
def _(locks: Any, index: Any) -> Any:
    was_free = locks.take(index) != 1
    locks.put(index, 1)
    return was_free


@intrinsic
def pause(_: Any) -> Any:
    """Tell the processor that this thread is waiting for another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if IS_X86:
            call_llvm(builder, "llvm.x86.sse2.pause", ir.VoidType())
        elif IS_ARM:
            call_llvm(builder, "llvm.aarch64.hint", ir.VoidType(), ir.IntType(32)(1))

    return types.void(), generate


@pause.twin
def _() -> Any:
    return None


@inline
def lock(locks: Any, index: int) -> None:
    """Take ``locks[index]``, and back off for twice as long each time that it is held."""
    pauses = 1
    while not try_lock(locks, index):
        for _turn in range(pauses):
            pause()
        pauses = min(2 * pauses, _MOST_PAUSES)


@intrinsic
def unlock(_: Any, locks: Any, index: Any) -> Any:
    """Set ``locks[index]`` to 0, after every write that came before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lock = address(context, builder, locks, *arguments)
        zero = context.get_constant(locks.dtype, 0)
        builder.store_atomic(zero, lock, "release", locks.dtype.bitwidth // 8)

    return types.void(locks, types.intp), generate


@unlock.twin
def _(locks: Any, index: Any) -> Any:
    locks.put(index, 0)


def _count_zeros(name: str, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, f"llvm.{name}.i64", ir.IntType(64), *arguments, ir.IntType(1)(0))

    kind = types.int64 if value.signed else types.uint64
    return kind(kind), generate


@intrinsic
def trailing_zeros(_: Any, value: Any) -> Any:
    """Return how many of 64 bits lie below the lowest one. It is signed if ``value`` is."""
    return _count_zeros("cttz", value)


@trailing_zeros.twin
def _(value: Any) -> Any:
    bits = int(value) | 1 << 64
    return _widened(value)((bits & -bits).bit_length() - 1)


@intrinsic
def leading_zeros(_: Any, value: Any) -> Any:
    """Return how many of 64 bits lie above the highest one. It is signed if ``value`` is."""
    return _count_zeros("ctlz", value)


@leading_zeros.twin
def _(value: Any) -> Any:
    return _widened(value)(64 - (int(value) % 2**64).bit_length())


def _widened(value: Any) -> Any:
    return np.uint64 if isinstance(value, np.unsignedinteger) else np.int64


@intrinsic
def eight_bytes(_: Any, text: Any, index: Any) -> Any:
    """Return ``text[index : index + 8]`` as an int64, with the first byte lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = address(context, builder, text, arguments[0], arguments[1], width=8)
        return builder.load(builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)

    return types.int64(text, types.intp), generate


@eight_bytes.twin
def _(text: Any, index: Any) -> Any:
    return text.take(np.arange(index, index + 8, dtype=np.intp)).view("<i8")[0]


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """Return the bits of a float as an integer of its width."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(value.bitwidth))

    return types.Integer.from_bitwidth(value.bitwidth)(value), generate


@float_bits.twin
def _(value: Any) -> Any:
    return value.view(np.int32) if type(value) is np.float32 else np.float64(value).view(np.int64)


@intrinsic
def bits_float(_: Any, bits: Any) -> Any:
    """Return the float that has the bits of an int32 or an int64."""
    kind = types.float32 if bits.bitwidth == 32 else types.float64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(bits), generate


@bits_float.twin
def _(bits: Any) -> Any:
    return bits.view(np.float32) if type(bits) is np.int32 else np.int64(bits).view(np.float64)


@intrinsic
def fused(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return ``left * right + addend`` in the type of ``left``, in one step where that exists."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return generate_fused(builder, f"f{left.bitwidth}", *arguments)

    return left(left, left, left), generate


@fused.twin
def _(left: Any, right: Any, addend: Any) -> Any:
    kind = np.float32 if type(left) is np.float32 else np.float64
    left, right, addend = kind(left), kind(right), kind(addend)
    rough = left * right + addend
    if not (HAS_FMA and left and right and math.isfinite(rough)):
        return rough
    if kind is np.float32:
        terms = [float(left) * float(right), float(addend)]  # the product is exact
        total = sum(terms)
        error = math.fsum([*terms, -total])
        if (
            error and not np.float64(total).view(np.int64) & 1
        ):  # an odd sum survives a second rounding
            total = math.nextafter(total, math.copysign(math.inf, error))
        return kind(total)
    (a, b), (c, d), (e, f) = (value.as_integer_ratio() for value in (left, right, addend))
    return kind((a * c * f + e * b * d) / (b * d * f))


@intrinsic
def out_of_line(_: Any) -> Any:
    """Keep the calling helper from being copied into its callers, which slows compilation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("noinline")

    return types.void(), generate


@out_of_line.twin
def _() -> Any:
    return None


@intrinsic
def refer(_: Any, value: Any) -> Any:
    """Return a reference to a copy of a named tuple. Call it once, at the top of a kernel.

    Numba passes a tuple as all its fields, and an array as seven more, so a nest of them takes
    hundreds of arguments: slow to call, and several times slower to compile. A reference reads like
    the tuple, but cannot be unpacked.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)
        # Empty assembly hides the address, so that no invariant load moves above the copying.
        hide = ir.FunctionType(copy.type, [copy.type])
        return builder.asm(hide, "", "=r,0,~{memory}", [copy], side_effect=True)

    return numba_types.Reference(value)(value), generate


@refer.twin
def _(value: Any) -> Any:
    return value
