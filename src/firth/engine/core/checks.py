"""Checks on plain arguments. Each error names the argument and its value."""

import math
import numbers
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array
from firth.engine.core.container import memory_limit
from firth.errors import Argument, InvalidTypeError, InvalidValueError, TooLargeError
from firth.messages import excerpt

T = TypeVar("T")

MAX_ID = 2**31 - 2
"""The largest id of a word or a neighbour, so that one more than it still fits int32."""
_HUGE = 1e300  # a larger integer would overflow where it meets a float


def whole_number(name: str, value: object, *, minimum: int = 0, maximum: float = _HUGE) -> int:
    """Return an integer argument, which must lie between the limits, both included."""
    if isinstance(value, bool) or not isinstance(value, (int, numbers.Integral)):  # int is quick
        raise InvalidTypeError(Argument(name), f" must be an integer, not {value!r}")
    _check_range(name, int(value), minimum, maximum)
    return int(value)


def real_number(
    name: str, value: object, *, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """Return a finite argument, which must lie between the limits, both included."""
    if isinstance(value, bool) or not isinstance(value, (float, numbers.Real)):
        raise InvalidTypeError(Argument(name), f" must be a number, not {value!r}")
    if not math.isfinite(value):
        raise InvalidValueError(Argument(name), f" must be finite, not {value}")
    _check_range(name, float(value), minimum, maximum)
    return float(value)


def positive_number(name: str, value: object) -> float:
    """Return a finite argument, which must be above zero."""
    number = real_number(name, value)
    if number <= 0:
        raise InvalidValueError(Argument(name), f" must be above 0, not {value}")
    return number


def log_of_base(base: object) -> float:
    """Return the natural logarithm of a ``base`` argument."""
    number = real_number("base", base)
    if number <= 1:
        raise InvalidValueError(f"base must be above 1, not {base}")
    return math.log(number)


def _check_range(name: str, value: float, minimum: float, maximum: float) -> None:
    if value < minimum:
        raise InvalidValueError(Argument(name), f" must be at least {minimum}, not {value}")
    if value > maximum:
        raise InvalidValueError(Argument(name), f" must be at most {maximum}, not {value}")


def choice(name: str, value: T, options: Collection[T]) -> T:
    """Return an argument that must be one of a few strings, or ``None`` if that is listed."""
    if not (isinstance(value, str | None) and value in options):
        raise InvalidValueError(
            Argument(name), f" must be one of {', '.join(map(repr, options))}, not {value!r}"
        )
    return value


def check_kind(argument: str, value: object, kind: Any, wanted: str, advice: str = "") -> None:
    """Refuse an argument that is no instance of a class."""
    if not isinstance(value, kind):
        found = type(value).__name__
        raise InvalidTypeError(Argument(argument), f" must be {wanted}, not {found}{advice}")


def flag(name: str, value: object) -> bool:
    """Return an argument that must be ``True`` or ``False``."""
    if isinstance(value, np.ndarray) or value not in (True, False):
        raise InvalidTypeError(Argument(name), f" must be True or False, not {value!r}")
    return bool(value)


def check_iterable(name: str, value: object, items: str) -> None:
    """Refuse what is not iterable, and what would be iterated in a way that nobody means."""
    if isinstance(value, str):
        raise InvalidTypeError(
            Argument(name), f" must be a list of {items}, not one string; write [{excerpt(value)}]"
        )
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        raise InvalidTypeError(
            Argument(name),
            f" must be a list of {items}, not a {type(value).__name__}; pass the keys, the"
            " values or the column that you mean",
        )
    has_items = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    if isinstance(value, bytes) or not has_items or getattr(value, "ndim", None) == 0:
        raise InvalidTypeError(Argument(name), f" must be a list of {items}, not {excerpt(value)}")


def number_array(name: str, values: ArrayLike) -> Array:
    """Return an argument as an array of real numbers, of any shape and in its own dtype."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InvalidValueError(
            f"{name} has masked cells; give them a value with {name}.filled(...)"
        )
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InvalidValueError(
            Argument(name), f" must be a rectangular array of numbers: {error}"
        ) from None
    if array.dtype.kind not in "biuf":
        found = array.dtype.name if array.ndim else type(values).__name__
        raise InvalidTypeError(Argument(name), f" must hold real numbers, not {found}")
    return array


def count_array(name: str, values: ArrayLike) -> Array:
    """Return an argument as a float64 array, of any shape, that is finite and not negative."""
    array = number_array(name, values).astype(np.float64)
    bad = array[~(np.isfinite(array) & (array >= 0))]
    if bad.size:
        raise InvalidValueError(
            Argument(name), f" must be finite and not negative, but holds {bad[0]}"
        )
    return array


def require_memory(n_bytes: float, *what: str | Argument) -> None:
    """Refuse work that needs more memory than the machine has, before the system kills it."""
    if n_bytes > (installed := installed_memory()):
        raise TooLargeError(
            *what,
            f" needs at least {n_bytes / 1e9:,.1f} GB, "
            f"and this machine has {installed / 1e9:,.1f} GB",
        )


def installed_memory() -> float:
    """Return the bytes of physical memory, or a container's limit if that is less.

    It is infinity on Windows, which never overcommits.
    """
    if not hasattr(os, "sysconf"):
        return math.inf
    return min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), memory_limit())
