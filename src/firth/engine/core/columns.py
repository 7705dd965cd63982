"""A value for each row, such as a name, a label or a group, from whatever held it."""

import datetime
import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import counted, excerpt

_OWN_KEYS = {str, int, bool, type(None)}  # types that are plain as they are, and compare by value
_TEXTS = (str, bytes)
_TIMES = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64


@dataclass(frozen=True, eq=False)
class Column:
    """Values that keep their type, compare by value, and are ``None`` where they are missing.

    Row ``i`` has ``values[codes[i]]``, or without codes ``values[i]``.

    >>> days = Column.of("days", [np.datetime64("2020-05-01"), "", datetime.datetime(2020, 5, 1)])
    >>> days.factorized.codes.tolist(), days.missing.tolist()
    ([0, 1, 0], [False, True, False])
    """

    values: Sequence[Hashable]
    codes: Array | None = None

    @classmethod
    def of(cls, argument: str, given: Any, size: int | None = None, noun: str = "row") -> "Column":
        """Check an argument: any iterable, or a column of NumPy, pandas, Polars or Arrow."""
        if isinstance(given, set | frozenset):
            raise InvalidTypeError(
                Argument(argument), " must be a list, not a set, which has no order"
            )
        if isinstance(given, Column):
            column = given
        elif isinstance(given, range):
            column = cls(given)
        elif _holds_integers(given):
            distinct, codes = np.unique(np.asarray(given), return_inverse=True)
            column = cls(distinct.tolist(), codes)
        else:
            check_iterable(argument, given, f"values, one for each {noun}")
            column = cls(_plain_values(argument, as_list(given)))
        return column if size is None else column.sized(Argument(argument), size, noun)

    @classmethod
    def joined(cls, columns: Sequence["Column"]) -> Self:
        """Return the rows of several columns, one after the other."""
        values: list[Hashable] = []
        codes = [np.zeros(0, np.int64)]
        for column in columns:
            own = np.arange(len(column)) if column.codes is None else column.codes
            codes.append(own.astype(np.int64) + len(values))
            values += column.values
        return cls(values, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def sized(self, what: str | Argument, size: int, noun: str) -> Self:
        """Refuse a column that has not one value for each of so many rows."""
        if len(self) != size:
            raise InvalidValueError(
                what, f" has {counted(len(self), 'value')} for {counted(size, noun)}"
            )
        return self

    def take(self, rows: Array) -> "Column":
        """Return the values of some rows."""
        return Column(self.values, rows if self.codes is None else self.codes[rows])

    @cached_property
    def listed(self) -> Sequence[Hashable]:
        """The value of each row, as a list or a range."""
        if self.codes is None:
            return self.values
        return list(map(self.values.__getitem__, self.codes.tolist()))

    @cached_property
    def factorized(self) -> "Factor":
        """The distinct values in the order in which they first occur. A blank one is ``None``."""
        values, codes = self.values, self.codes
        if codes is not None:
            firsts = np.full(len(values), len(codes))
            firsts[codes[::-1]] = np.arange(len(codes))[::-1]
            used = np.argsort(firsts)[: np.count_nonzero(firsts < len(codes))]
            firsts[used] = np.arange(len(used))
            values, codes = list(map(values.__getitem__, used.tolist())), firsts[codes]
        keys = keys_of(values)
        kept = dict(zip(reversed(keys), reversed(values), strict=True))  # the first spelling
        ids: dict[Hashable, int] = {}
        id_of = {
            key: ids.setdefault(
                None if isinstance(key, _TEXTS) and not key.strip() else key, len(ids)
            )
            for key in dict.fromkeys(keys)
        }
        table = np.fromiter(map(id_of.__getitem__, keys), np.min_scalar_type(len(ids)), len(keys))
        return Factor(list(map(kept.get, ids)), table if codes is None else table[codes])

    @property
    def missing(self) -> Array:
        """Whether each row's value is missing or blank."""
        factor = self.factorized
        return np.array([value is None for value in factor.values], bool)[factor.codes]

    @cached_property
    def array(self) -> Array:
        """The value of each row, read-only: in one of NumPy's types if all fit, else as objects."""
        factor = self.factorized
        return frozen(_typed(factor.values)[factor.codes])


@dataclass(frozen=True, eq=False)
class Factor(Column):
    """A column whose values are distinct, all occur, and stand in the order of their first rows."""

    codes: Array

    @property
    def factorized(self) -> Self:
        return self


def group_ids(argument: str, sides: Sequence[Column]) -> list[Array]:
    """Number the values of one column or of two alike, from 0. No value may be missing."""
    for side in sides:
        if (missing := side.missing).any():
            raise InvalidValueError(
                Argument(argument),
                f" has a missing or blank value at position {missing.argmax()}; "
                "give every row a label",
            )
    check_comparable(Argument(argument), *sides)
    factors = [side.factorized for side in sides]
    whole = factors[0] if len(sides) == 1 else Column.joined(factors).factorized
    return np.split(whole.codes.astype(np.int64), np.cumsum(list(map(len, sides)))[:-1])


def check_comparable(what: str | Argument, *sides: Column) -> None:
    """Refuse columns whose values cannot be equal, such as text and numbers."""
    samples = [[value for value in side.values[:100] if value is not None] for side in sides]
    if all(samples) and not set.intersection(*(set(map(_kind, sample)) for sample in samples)):
        first, second = samples[0][0], samples[-1][0]
        raise InvalidValueError(
            what,
            f" holds {excerpt(first)} on one side and {excerpt(second)} on the other, and "
            f"{_kind(first)} never equals {_kind(second)}; give both sides values of one type",
        )


def as_list(values: Iterable[Any]) -> list[Any]:
    """Return the items of a list, an array or another library's column as Python's own objects."""
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "time_unit", None) == "ns" and not getattr(dtype, "time_zone", None):
        values = np.asarray(values)  # Polars would round them
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        return list(values)  # `tolist` would make integers of nanoseconds
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def keys_of(values: Sequence[Hashable]) -> Sequence[Hashable]:
    """Return the `key_of` each plain value."""
    if isinstance(values, range) or set(map(type, values)) <= _OWN_KEYS | {float}:
        return values
    return list(map(key_of, values))


def key_of(value: Any) -> Hashable:
    """Return what a value is compared by. Equal times have one key, whatever their type or unit."""
    if isinstance(value, tuple):
        return tuple(map(key_of, value))
    if not isinstance(value, _TIMES) or getattr(value, "tzinfo", None) is not None:
        return value  # type: ignore[no-any-return]
    time = _numpy_time(value)
    coarse = time.astype(f"{time.dtype.kind}8[us]")  # nanoseconds span only six centuries
    return time.dtype.kind, int(coarse.astype(np.int64)), (time - coarse) / np.timedelta64(1, "ns")


def _holds_integers(values: Any) -> bool:
    """Tell whether values are a vector of NumPy's, which can be numbered without a list."""
    dtype = getattr(values, "dtype", None)
    is_vector = isinstance(dtype, np.dtype) and values.ndim == 1 and not np.ma.isMaskedArray(values)
    return is_vector and values.dtype.kind in "biu"


def _numpy_time(value: Any) -> Any:
    if hasattr(value, "to_numpy"):  # pandas's
        return value.to_numpy()
    is_span = isinstance(value, datetime.timedelta | np.timedelta64)
    return np.timedelta64(value) if is_span else np.datetime64(value)


def _plain_values(argument: str, values: list[Any]) -> list[Hashable]:
    if set(map(type, values)) <= _OWN_KEYS:
        return values
    for position, value in enumerate(values):
        if not isinstance(value, Hashable):
            raise InvalidTypeError(
                Argument(argument),
                f" must hold single values, but position {position} holds {excerpt(value)}",
            )
    return list(map(_plain, values))


def _plain(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_plain, value))
    if hasattr(value, "as_py"):  # Arrow's scalar
        value = value.as_py()
    try:
        if value != value:  # NaN and NaT
            return None
    except TypeError:  # pandas's NA, which is neither equal nor unequal
        return None
    return (
        value.item() if isinstance(value, np.generic) and not isinstance(value, _TIMES) else value
    )


def _typed(values: Sequence[Any]) -> Array:
    types = set(map(type, values))
    if types in ({float}, {bool}):
        return np.array(values)
    for dtype in (np.int64, np.uint64) if types == {int} else ():
        if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
            return np.array(values, dtype)
    present = [value for value in values if value is not None]
    if len(set(map(_kind, present))) == 1 and all(map(_is_numpy_time, present)):
        missing = type(_numpy_time(present[0]))("NaT")
        return np.array([missing if value is None else _numpy_time(value) for value in values])
    return np.fromiter(values, object, len(values))


def _is_numpy_time(value: object) -> bool:
    ours = isinstance(value, np.generic) or hasattr(value, "to_numpy")
    return ours and isinstance(value, _TIMES) and getattr(value, "tzinfo", None) is None


def _kind(value: object) -> str:
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return "a span of time"
    if isinstance(value, _TIMES):
        return "a time with a zone" if getattr(value, "tzinfo", None) else "a date"
    if isinstance(value, numbers.Number):
        return "a number"
    return "text" if isinstance(value, str) else "another object"
