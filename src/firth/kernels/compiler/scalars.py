"""Python numbers that do arithmetic as Numba does.

Python's integers never wrap around, and NumPy's keep a narrow type where Numba widens it. These
widen to 64 bits and wrap there. A float32 stays one beside another float32, and not beside ``2.0``.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

_BITS = 2**64 - 1


class Integer(int):
    """An integer of one NumPy type. Each type is a subclass, in `TYPES`."""

    __slots__ = ()
    numpy: Any
    lowest: int
    mask: int

    @classmethod
    def cast(cls, value: Any) -> "Integer":
        if value != value:
            raise FloatingPointError("NaN is no integer")
        return cls((int(value) - cls.lowest & cls.mask) + cls.lowest)


class Float(float):
    """A float of one NumPy type."""

    __slots__ = ()
    numpy: Any

    @classmethod
    def cast(cls, value: Any) -> "Float":
        return cls(cls.numpy(value))


def _subclass(kind: Any) -> Any:
    facts = {"__slots__": (), "numpy": kind}
    if issubclass(kind, np.floating):
        return type(kind.__name__, (Float,), facts)
    limits = np.iinfo(kind)
    return type(
        kind.__name__, (Integer,), facts | {"lowest": limits.min, "mask": 2**limits.bits - 1}
    )


TYPES = {np.dtype(code).type: _subclass(np.dtype(code).type) for code in "bhilqBHILQfd"}
"""The class that stands for each of NumPy's."""

Int64, UInt64, Float32, Float64 = (
    TYPES[kind] for kind in (np.int64, np.uint64, np.float32, np.float64)
)
UNSIGNED = {ours for kind, ours in TYPES.items() if issubclass(kind, np.unsignedinteger)}
_FIT_FLOAT32 = {bool, *(ours for kind, ours in TYPES.items() if np.can_cast(kind, np.float32))}


def scalar_of(value: Any) -> Any:
    """Return a number of Python's or NumPy's as one of these, and anything else as it is."""
    kind = type(value)
    if kind in TYPES:
        return TYPES[kind](value)
    if kind is int:
        return Int64(value) if value < 2**63 else UInt64(value)
    return Float64(value) if kind is float else bool(value) if kind is np.bool_ else value


def common_type(values: Any) -> Callable[[Any], Any]:
    """Return the cast to the type that Numba gives the least or the greatest of some numbers."""
    kinds = {type(scalar_of(value)) for value in values} - {bool}
    return TYPES[np.result_type(*(kind.numpy for kind in kinds)).type].cast if kinds else bool


def _float_type(left: Any, right: Any) -> Any:
    kinds = {type(left), type(right)}
    return Float32 if Float32 in kinds and kinds <= _FIT_FLOAT32 else Float64


def _binary(name: str) -> Callable[[Any, Any], Any]:
    on_integers, on_floats = getattr(int, f"__{name}__"), getattr(operator, f"__{name}__")
    divides, shifts = name == "truediv", name.endswith("shift")

    def operate(left: Any, right: Any) -> Any:
        if divides or isinstance(left, float) or isinstance(right, float):
            kind = _float_type(left, right)  # NumPy's floats divide by zero, as kernels do
            return kind(on_floats(kind.numpy(left), kind.numpy(right)))
        if shifts and right < 0:
            raise OverflowError("a shift by less than nothing")
        exact = on_integers(left, right)
        if type(left) in UNSIGNED and (shifts or type(right) in UNSIGNED):
            return UInt64(exact & _BITS)
        return Int64(exact) if -(2**63) <= exact < 2**63 else Int64.cast(exact)

    return operate


def _define_operators() -> None:
    arithmetic = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
    for name in [*arithmetic, "and", "or", "xor", "lshift", "rshift"]:
        operate = _binary(name)
        for kind in (Integer, Float) if name in arithmetic else (Integer,):
            setattr(kind, f"__{name}__", operate)
            setattr(kind, f"__r{name}__", lambda right, left, operate=operate: operate(left, right))
    for kind, plain, names in ((Integer, int, "neg abs invert"), (Float, float, "neg abs")):
        for name in names.split():
            unary = getattr(plain, f"__{name}__")
            setattr(kind, f"__{name}__", lambda value, unary=unary: value.cast(unary(value)))


_define_operators()
