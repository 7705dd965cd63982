"""Check the times of tokens, and windows that are spans of time."""

import datetime
import math
import numbers
import sys
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import real_number
from firth.engine.core.columns import as_list
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpts

TimeSpan: TypeAlias = float | datetime.timedelta | np.timedelta64

_PIECE = 1 << 14  # times checked at once, so that little is allocated
_SECONDS = {"W": 604_800, "D": 86_400, "h": 3_600, "m": 60, "s": 1} | {
    unit: Fraction(1, 1000**power)
    for power, unit in enumerate(("ms", "us", "ns", "ps", "fs", "as"), 1)
}
_MONTHS = {"Y": 12, "M": 1}


def as_times(name: str, values: Any) -> Array:
    """Return numbers, dates or durations as a NumPy vector. Dates with a zone come in UTC."""
    is_zoned = hasattr(getattr(values, "dtype", None), "tz")  # pandas would make objects of those
    times = np.asarray(values, values.dtype.base if is_zoned else None)
    if times.ndim != 1:
        raise InvalidValueError(
            Argument(name), f" must have one dimension, not shape {times.shape}"
        )
    if times.dtype == object:
        plain = [_plain_time(name, place, value) for place, value in enumerate(as_list(times))]
        if len({type(value) if isinstance(value, np.generic) else float for value in plain}) > 1:
            raise InvalidTypeError(Argument(name), " mixes numbers, dates or durations")
        times = np.array(plain)
    if times.dtype.kind not in "iufmM":
        raise InvalidTypeError(
            Argument(name), f" must hold numbers or dates, not {excerpts(as_list(times[:1]))}"
        )
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise _missing(name, values.mask.argmax(), "masked")
    for first in range(0, len(times) if times.dtype.kind in "fmM" else 0, _PIECE):
        if not (known := np.isfinite(times[first : first + _PIECE])).all():
            raise _missing(name, place := first + known.argmin(), times[place])
    return times


def _missing(name: str, place: Any, value: object) -> InvalidValueError:
    return InvalidValueError(Argument(name), f" has no time at position {place}, which is {value}")


def _plain_time(name: str, place: int, value: Any) -> Any:
    value = value.to_numpy() if hasattr(value, "to_numpy") else value  # pandas's, in UTC
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date | np.datetime64):
        return np.datetime64(value)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return np.timedelta64(value)
    if isinstance(value, str | numbers.Real):
        return value.item() if isinstance(value, np.generic) else value
    raise _missing(name, place, value)


def check_order(times: Array, offsets: Array) -> None:
    """Refuse times that fall within a document."""
    is_dated = times.dtype.kind in "mM"  # integers compare several times as fast
    plain = times.view(f"{times.dtype.byteorder}i8") if is_dated else times
    for first in range(1, len(times), _PIECE):
        piece = plain[first - 1 : first + _PIECE]
        falls = first + np.flatnonzero(piece[1:] < piece[:-1])
        if (inside := falls[offsets[offsets.searchsorted(falls)] != falls]).size:
            place = inside[0]
            raise InvalidValueError(
                Argument("times"),
                f" must ascend within a document, but falls from {times[place - 1]} to "
                f"{times[place]} at position {place}, in document "
                f"{offsets.searchsorted(place) - 1}; sort each document by time",
            )


def stored_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the type of eight bytes that holds times of this type, in units of one length."""
    if dtype.kind == "M" and np.datetime_data(dtype)[0] in _MONTHS:
        return np.dtype("M8[D]")
    return dtype.newbyteorder("=") if dtype.kind in "mM" else np.dtype(f"{dtype.kind}8")


def as_ticks(times: Array) -> Array:
    """View times of a `stored_dtype` as kernels take them: float64, or else uint64."""
    return times if times.dtype.kind == "f" else times.view(np.uint64)


def check_span(window: object, decay: object, dtype: np.dtype[Any]) -> Array:
    """Check a window over times of this type. Return how far it reaches each way, `as_ticks`."""
    if window is None:
        raise InvalidValueError(
            Argument("window", None),
            " takes whole documents, and has no use for ",
            Argument("times"),
        )
    if not (isinstance(decay, str) and decay == "flat"):
        raise InvalidValueError(
            Argument("decay", decay),
            " weighs by distance in positions; a span of time needs ",
            Argument("decay", "flat"),
        )
    sides = window if isinstance(window, tuple | list) else (window, window)
    if len(sides) != 2:
        raise InvalidValueError(
            Argument("window"), f" must be a span of time or (left, right), not {window!r}"
        )
    dtype = stored_dtype(dtype)
    spans = [(_in_units if dtype.kind in "mM" else _as_number)(side, dtype) for side in sides]
    if min(spans) < 0:
        raise InvalidValueError(Argument("window"), f" must not be negative, but is {window!r}")
    if dtype.kind == "f":
        return np.array([min(span, sys.float_info.max) for span in spans], np.float64)
    return np.array([min(math.floor(span), 2**64 - 1) for span in spans], np.uint64)


def is_duration(value: object) -> bool:
    """Tell whether one side of a window is a span of time with a unit."""
    return isinstance(value, datetime.timedelta | np.timedelta64)


def _as_number(side: Any, dtype: np.dtype[Any]) -> float | Fraction:
    if is_duration(side):
        raise InvalidTypeError(
            Argument("window", side),
            " needs dates, but the times are numbers; give it in their unit",
        )
    is_whole = isinstance(side, numbers.Integral) and not isinstance(side, bool)
    return int(side) if is_whole else real_number("window", side)


def _in_units(side: Any, dtype: np.dtype[Any]) -> float | Fraction:
    """Return a duration as an exact number of the times' own units."""
    if not is_duration(side) and isinstance(side, numbers.Real) and side == 0:
        return 0
    if not is_duration(side):
        raise InvalidTypeError(
            Argument("window"),
            f" must be a span such as timedelta(days=30), as the times are dates, not {side!r}",
        )
    if type(side) is datetime.timedelta:  # the longest overflow NumPy's
        side = min(side, datetime.timedelta(days=10**8))
    span = side.to_numpy() if hasattr(side, "to_numpy") else np.timedelta64(side)
    (unit, size), (own_unit, own_size) = np.datetime_data(span.dtype), np.datetime_data(dtype)
    lengths = _MONTHS if own_unit in _MONTHS else _SECONDS
    if np.isnat(span) or not {unit, own_unit} <= lengths.keys():
        raise InvalidValueError(
            Argument("window", side), f" has no fixed length in {dtype}; give it in days or less"
        )
    return Fraction(int(span.astype(np.int64)) * size * lengths[unit], own_size * lengths[own_unit])
