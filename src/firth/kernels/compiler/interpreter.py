"""Run kernels as Python: for small jobs, and for all of them under ``NUMBA_DISABLE_JIT=1``.

The kernel's own code runs, so debuggers and coverage see it. What it touches is swapped for twins
that behave as in machine code: numbers, arrays, casts and intrinsics.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.cache_folders import was_compiled
from firth.kernels.compiler.elsewhere import wait_for
from firth.kernels.compiler.instructions.intrinsics import Intrinsic
from firth.kernels.compiler.jit import TURN, Choice, Routine
from firth.kernels.compiler.processor import numba_setting
from firth.kernels.compiler.scalars import (
    TYPES,
    UNSIGNED,
    Float,
    Float64,
    Int64,
    Integer,
    UInt64,
    common_type,
    scalar_of,
)

ALLOWANCE = 100_000
"""Reads and writes for a whole process. They take about as long as loading Numba and its cache."""
COLD_ALLOWANCE = 600_000
"""The same if nothing is cached yet, when machine code is many seconds away."""
STEPS_PER_ITEM = 8  # the least that a job spends on each item of its input, over all its kernels


def _jit_is_off() -> bool:
    return numba_setting("DISABLE_JIT") not in (None, "", "0", "False")


JIT_IS_OFF = _jit_is_off()


class _Spent(Exception):  # noqa: N818
    """The allowance has run out."""


class _Account:
    """How many steps the call in hand may take, and how to take back its writes."""

    def __init__(self) -> None:
        self.steps = math.inf
        self.undo: list[tuple[Any, Any, Any]] = []

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps <= 0:
            raise _Spent

    def write(self, array: Any, index: Any, value: Any) -> None:
        self.spend(1)
        before = array[index]
        array[index] = value
        if self.steps < math.inf:
            self.undo.append((array, index, before))


_account = _Account()
_left: float | None = None  # of the allowance, which the first kernel sets
_began_cold = False


def began_cold() -> bool:
    """Tell whether the cache lacked the first kernel that this process ran."""
    return _began_cold


def stop_interpreting() -> None:
    """Run every kernel as machine code from now on, unless the JIT is off."""
    global _left
    with TURN:
        _left = 0


def attempt(kernel: Routine, arguments: tuple[Any, ...]) -> tuple[bool, Any]:
    """Return whether a call finished within the allowance, and its result.

    If it did not, its arrays are as they were, and no later call is interpreted. So machine code
    never runs beside Python, which could not take back writes to arrays that they share.
    """
    global _left, _began_cold
    if _jit_is_off():
        return True, interpret(kernel, arguments)
    if _left is None:
        _began_cold = not was_compiled(kernel.function)
        _left = COLD_ALLOWANCE if _began_cold else ALLOWANCE
    if STEPS_PER_ITEM * _size(arguments[0]) < _left:
        with suppress(_Spent, ArithmeticError):  # machine code has an answer even for 1 // 0
            result = interpret(kernel, arguments, _left)
            _left = _account.steps
            return True, result
    _left = 0
    wait_for(kernel)
    return False, None


def _size(value: Any) -> int:
    return max(map(_size, value), default=0) if isinstance(value, tuple) else np.size(value)


def interpret(routine: Routine, arguments: tuple[Any, ...], steps: float = math.inf) -> Any:
    """Call a kernel or a helper as Python. If it runs out of steps, its writes are taken back."""
    _account.steps = steps
    with np.errstate(all="ignore"):
        try:
            return _result(_twin(routine)(*map(_argument, arguments)))
        except BaseException:
            for array, index, before in reversed(_account.undo):
                array[index] = before
            raise
        finally:
            _account.undo.clear()


class Tracked:
    """An array as a kernel sees it: it holds `scalars`, and each use goes on the account."""

    __slots__ = ("array", "cast", "shape", "size")

    def __init__(self, array: Array) -> None:
        self.array, self.shape, self.size = array, array.shape, array.size
        self.cast = bool if array.dtype == bool else TYPES[array.dtype.type].cast

    def __getitem__(self, index: Any) -> Any:
        _account.spend(1)
        return _argument(self.array[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        _account.write(self.array, index, self.cast(value))

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return repr(self.array)

    @property
    def dtype(self) -> Any:
        return SimpleNamespace(type=self.cast, itemsize=self.array.itemsize)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.array, name)

    def put(self, places: Any, values: Any) -> None:
        """Do as `numpy.ndarray.put`, which is how the twins of intrinsics write."""
        _account.write(self.array.flat, places, values)


def _argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return Tracked(value)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_argument, value))
    return scalar_of(value)


def _result(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_result, value))
    if isinstance(value, Integer | Float):
        return value.numpy(value).item()
    return value


def _through_numpy(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function of NumPy's numbers and vectors."""
    plain = (each.numpy(each) if isinstance(each, Integer | Float) else each for each in arguments)
    result = function(*plain)
    _account.spend(4 + result.size // 16 if isinstance(result, np.ndarray) else 4)
    return tuple(map(scalar_of, result)) if type(result) is tuple else scalar_of(result)


def _through_math(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        result = function(*arguments)
    except ValueError as error:
        raise FloatingPointError(error) from None
    if type(result) is float and isinstance(arguments[0], Float):
        return arguments[0].cast(result)
    return scalar_of(result)


def _unifying(choose: Callable[..., Any]) -> Callable[..., Any]:
    def twin(*values: Any) -> Any:
        chosen = choose(values)
        return chosen if len({*map(type, values)}) == 1 else common_type(values)(chosen)

    return twin


def _range(*limits: Any) -> Iterator[Any]:
    is_unsigned = all(type(limit) in UNSIGNED for limit in limits)
    return map(UInt64 if is_unsigned else Int64, range(*limits))


_BUILTINS = {
    "range": _range,
    "min": _unifying(min),
    "max": _unifying(max),
    "int": Int64.cast,
    "float": lambda value: value if isinstance(value, Float) else Float64(value),
}


class _Module:
    """`numpy` or `math`, as a kernel sees it."""

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        if callable(value) and value not in TYPES:
            return partial(_through_numpy if self._module is np else _through_math, value)
        return _translate(value)


def _translate(value: Any) -> Any:
    """Return what stands for one of a kernel's global values."""
    if isinstance(value, Routine | Choice):
        return _twin(value)
    if isinstance(value, Intrinsic):
        return partial(_through_numpy, value)
    if value is np or value is math:
        return _Module(value)
    if isinstance(value, type) and value in TYPES:
        return TYPES[value].cast
    return _argument(value) if isinstance(value, np.ndarray | np.generic) else value


@cache
def _twin(routine: Routine | Choice) -> Callable[..., Any]:
    if isinstance(routine, Choice):
        return lambda *arguments: _twin(routine.choices[type(arguments[0])])(*arguments)
    function = routine.bound(_translate)
    for name, builtin in _BUILTINS.items():
        function.__globals__.setdefault(name, builtin)
    return function
