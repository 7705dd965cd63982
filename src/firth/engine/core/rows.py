"""Which rows are meant: by a mask, by row numbers or by names."""

import difflib
import numbers
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable, number_array
from firth.engine.core.columns import Column, as_list, key_of, keys_of
from firth.errors import Argument, InvalidTypeError, InvalidValueError, UnknownNameError
from firth.messages import counted, excerpt
from firth.pickling import public

_MOST_COMPARED = 1000  # names that `difflib` is given; it takes microseconds for each


@public
class Rows:
    """Row numbers, whatever the names are. It is taken wherever a document or a word is.

    Args:
        numbers: One row number, or several, such as a row of `Neighbors.indices`.

    Raises:
        InvalidTypeError: They are not integers.

    >>> from firth import Corpus
    >>> corpus = Corpus.from_texts(["a fool", "a king"], names=[1, 2])
    >>> corpus.select([1]).names, corpus.select(Rows([1])).names
    ([1], [2])
    """

    def __init__(self, numbers: ArrayLike | Iterable[int]) -> None:
        array = number_array("numbers", as_list(numbers) if _is_loose(numbers) else numbers)  # type: ignore[arg-type]
        if array.size and array.dtype.kind not in "iu":
            raise InvalidTypeError(f"Rows takes integers, not {array.dtype}; a mask needs no Rows")
        self.numbers = frozen(array.astype(np.int64).ravel())

    def __repr__(self) -> str:
        return f"Rows({np.array2string(self.numbers, separator=', ', threshold=20)})"


Name: TypeAlias = Hashable
"""A word, or a document's name or row number, or `Rows` of one."""
Selection: TypeAlias = Iterable[Name] | Rows
"""Some rows: a mask, row numbers, names or `Rows`."""


def _is_loose(values: object) -> bool:
    """Tell whether values are a collection that NumPy would take for one object."""
    return isinstance(values, Iterable) and not (
        isinstance(values, Sequence | Mapping) or hasattr(values, "__array__")
    )


def row_numbers(argument: str, selection: Any, size: int, noun: str = "row") -> Array:
    """Return the rows, in the order given, that a mask, row numbers or `Rows` choose."""
    if isinstance(selection, Rows):
        rows = selection.numbers
    else:
        rows = number_array(argument, list(selection) if _is_loose(selection) else selection)
        if rows.dtype == bool:
            if rows.shape != (size,):
                raise InvalidValueError(
                    Argument(argument),
                    f", as a mask, needs an entry for each of {size:,} {noun}s, "
                    f"but has shape {rows.shape}",
                )
            return np.flatnonzero(rows)
        _refuse_zeros_and_ones(argument, rows, size, noun)
        if rows.ndim != 1 or (rows.size and rows.dtype.kind == "f"):
            raise InvalidTypeError(
                Argument(argument), f" must be a mask or a list of row numbers, not {rows}"
            )
    if (bad := rows[(rows < 0) | (rows >= size)]).size:
        unused = ", which marks an unused slot among neighbours; leave those out" * int(
            bad[0] == -1
        )
        raise InvalidValueError(
            Argument(argument), f" must lie in [0, {size}), but holds {bad[0]}{unused}"
        )
    return rows.astype(np.int64, copy=False)


def row_mask(argument: str, selection: Any, size: int, noun: str = "row") -> Array:
    """Like `row_numbers`, as a mask. A mask that was given is not copied."""
    if type(selection) is np.ndarray and selection.dtype == bool and selection.shape == (size,):
        return selection
    mask = np.zeros(size, bool)
    mask[row_numbers(argument, selection, size, noun)] = True
    return mask


def _refuse_zeros_and_ones(argument: str, values: Array, size: int, noun: str) -> None:
    """Refuse a mask of numbers. Only ``[0, 1]`` and ``[1, 0]``, which list each row once, pass."""
    if values.shape == (size,) and np.isin(values, (0, 1)).all() and len(np.unique(values)) < size:
        raise InvalidValueError(
            Argument(argument),
            f" has a 0 or a 1 for each {noun}; as a mask, it must hold True and False, as after "
            ".astype(bool), and as row numbers, it must be wrapped in firth.Rows(...)",
        )


class Names:
    """Finds rows by their names, which may repeat. A ``range`` from 0 stands for having none.

    An integer is a row number, unless some name is a number other than that of its own row.

    Args:
        names: The plain value of each row's name.
        noun: What a row is, for messages.
        respell: Gives the name to try for a string that is not listed as it is.
        numerals: Whether the names are the digits of integers, which then stand for them.
    """

    def __init__(
        self,
        names: Sequence[Name],
        noun: str,
        respell: Callable[[str], str] | None = None,
        *,
        numerals: bool = False,
    ) -> None:
        self.names, self.noun, self._respell = names, noun, respell
        self._numerals, self._has_scanned = numerals, False

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: Name) -> list[int]:
        """Return the rows that one name, row number or `Rows` leads to: none, one or several."""
        if isinstance(name, Rows):
            return row_numbers("Rows", name, len(self), self.noun).tolist()  # type: ignore[no-any-return]
        if isinstance(name, str):
            rows = self._named(name)
            return rows if rows or self._respell is None else self._named(self._respell(name))
        if not isinstance(name, Hashable):
            raise InvalidTypeError(f"expected one {self.noun}, not {excerpt(name)}")
        if not isinstance(name, int | np.integer) or isinstance(name, bool | np.timedelta64):
            return self._named(key_of(Column.of("name", [name]).values[0]))
        if not self._numbers_are_names:
            return [self._unambiguous(int(name))] if 0 <= name < len(self) else []
        if isinstance(name, np.integer):
            raise self._two_readings(f"the NumPy integer {name}", "int(...)")
        return self._named(str(name) if self._numerals else name)

    def row(self, name: Name) -> int:
        """Return the one row that a name leads to."""
        rows = self._known(name)
        if len(rows) == 1:
            return rows[0]
        if isinstance(name, Rows):
            raise InvalidValueError(f"expected one {self.noun}, not {name}")
        shown = ", ".join([*map(str, rows[:5]), *["..."] * (len(rows) > 5)])
        raise UnknownNameError(
            f"{len(rows)} {self.noun}s are named {name!r}; use a number, as in Rows({rows[0]}): "
            f"{shown}"
        )

    def rows(self, argument: str, selection: Selection, *, single: bool = False) -> Array:
        """Return the rows of a selection, in its order.

        A name that several rows have stands for them all, or if ``single`` is refused.
        """
        if isinstance(selection, Rows):
            return row_numbers(argument, selection, len(self), self.noun)
        check_iterable(argument, selection, f"{self.noun}s")
        if isinstance(selection, range) and not self._numbers_are_names:
            return row_numbers(argument, selection, len(self), self.noun)
        if hasattr(selection, "__array__") and (array := np.asarray(selection)).dtype.kind in "biu":
            self._check_array(argument, array)
            return row_numbers(argument, array, len(self), self.noun)
        listed = as_list(selection)
        flags = [isinstance(item, bool | np.bool_) for item in listed]
        if listed and all(flags):
            return row_numbers(argument, listed, len(self), self.noun)
        if any(flags) and bool not in self._types:
            at = flags.index(False)
            raise InvalidValueError(
                Argument(argument),
                f", as a mask, must be true or false throughout, but holds {excerpt(listed[at])} "
                f"at position {at}",
            )
        if len(listed) == len(self) and all(isinstance(item, numbers.Real) for item in listed):
            _refuse_zeros_and_ones(argument, np.array(listed), len(self), self.noun)
        if single:
            return np.array([self.row(name) for name in listed], np.int64)
        rows = np.array([row for name in listed for row in self._known(name)], np.int64)
        return np.sort(rows) if isinstance(selection, set | frozenset) else rows

    def mask(self, argument: str, selection: Selection) -> Array:
        """Like `rows`, as a mask."""
        if not (isinstance(selection, np.ndarray) and selection.dtype == bool):
            selection = Rows(self.rows(argument, selection))
        return row_mask(argument, selection, len(self), self.noun)

    def unknown(self, name: Name) -> str:
        """Say that a name is unknown, and offer close spellings."""
        message = f"unknown {self.noun} {excerpt(name)}"
        if self.names == range(len(self)):
            return f"{message}; the {self.noun}s have numbers below {len(self)}, and no names"
        if isinstance(name, int) and 0 <= name < len(self):
            return f"{message}; the names are numbers, so for that row write Rows({name})"
        close = " or ".join(map(repr, self._close_to(str(name).lower())))
        return f"{message}; did you mean {close}?" if close else message

    def take(self, rows: Array) -> Sequence[Name]:
        """Return the names of some rows. Rows that have none are numbered afresh."""
        if self.names == range(len(self)):
            return range(len(rows))
        unnamed, names = set(self.unnamed), self.names
        if not unnamed:
            return [names[row] for row in rows.tolist()]
        return [new if old in unnamed else names[old] for new, old in enumerate(rows.tolist())]

    @property
    def unnamed(self) -> Sequence[int]:
        """The rows that go by their numbers: all, none, or those that were joined to named ones."""
        if self.names == range(len(self)):
            return range(len(self))
        if int not in self._types or self._types <= {int, type(None)} or self._numbers_are_names:
            return ()
        return [row for row, name in enumerate(self.names) if type(name) is int]

    def _known(self, name: Name) -> list[int]:
        if not (rows := self.find(name)):
            raise UnknownNameError(self.unknown(name))
        return rows

    def _named(self, key: Hashable) -> list[int]:
        if not self._has_scanned:  # that takes a tenth of the time that a table of all names does
            self._has_scanned = True
            if key not in self._keys:
                return []
        firsts, repeated = self._table
        return repeated.get(key) or ([firsts[key]] if key in firsts else [])

    def _unambiguous(self, number: int) -> int:
        """Refuse a row number that also spells another name, unless nothing else leads there."""
        there = self.names[number]
        spells_another = isinstance(there, str) and self._named(str(number)) not in ([], [number])
        if spells_another and len(self._named(there)) == 1:
            raise UnknownNameError(
                f"{number} is ambiguous: pass '{number}' for the {self.noun} of that name, "
                f"or {there!r} for the one at position {number}"
            )
        return number

    def _check_array(self, argument: str, array: Array) -> None:
        """Refuse an array of integers that could as well hold names."""
        if array.dtype == bool or not array.size:
            return
        _refuse_zeros_and_ones(argument, array, len(self), self.noun)
        if self._numbers_are_names:
            raise self._two_readings(Argument(argument), ".tolist()")
        if self._are_numerals and all(self._named(str(number)) for number in array.flat):
            raise self._two_readings(Argument(argument), ".astype(str)")

    def _two_readings(self, what: str | Argument, as_names: str) -> InvalidValueError:
        return InvalidValueError(
            what,
            f" could mean rows or names, since the {self.noun}s are named by numbers; write "
            f"firth.Rows(...) for row numbers, or {as_names} for names",
        )

    def _close_to(self, typed: str) -> list[Name]:
        names = self.names
        if len(names) > _MOST_COMPARED:  # one slip leaves one half of a name as it should be
            texts: Any = names if self._types == {str} else map(str, names)
            text, rows = "\0".join(texts).lower(), set[int]()
            for half in (typed[: len(typed) // 2], typed[len(typed) // 2 :]):
                row = at = 0
                for found in islice(re.finditer(re.escape(half), text), _MOST_COMPARED):
                    row, at = row + text.count("\0", at, found.start()), found.start()
                    rows.add(min(row, len(names) - 1))
            names = [names[row] for row in sorted(rows)]
        spellings = {str(name).lower(): name for name in reversed(names)}
        return [spellings[each] for each in difflib.get_close_matches(typed, spellings, cutoff=0.7)]

    @cached_property
    def _types(self) -> set[type]:
        return {int} if isinstance(self.names, range) else set(map(type, self.names))

    @cached_property
    def _keys(self) -> Sequence[Hashable]:
        return self.names if self._types == {str} else keys_of(self.names)

    @cached_property
    def _table(self) -> tuple[dict[Hashable, int], dict[Hashable, list[int]]]:
        """A row for each name, and all the rows of the names that repeat."""
        last, repeated = dict(zip(self._keys, range(len(self)), strict=True)), dict[Any, Any]()
        for row, key in enumerate(self._keys) if len(last) < len(self) else ():
            if last[key] != row or key in repeated:
                repeated.setdefault(key, []).append(row)
        return last, repeated

    @cached_property
    def _numbers_are_names(self) -> bool:
        kinds = {kind for kind in self._types - {bool} if issubclass(kind, numbers.Number)}
        if self.names == range(len(self)) or not kinds:
            return self._numerals
        return any(type(name) in kinds and name != row for row, name in enumerate(self.names))

    @cached_property
    def _are_numerals(self) -> bool:
        """Whether the names are ids that were read as text, and are not the row numbers."""
        names: Any = self.names
        if self._types != {str} or not all(map(str.isdigit, names)):
            return False
        return any(name != str(row) for row, name in enumerate(names))


def checked_names(
    names: Iterable[Name] | None, size: int, argument: str = "names", noun: str = "document"
) -> Sequence[Name]:
    """Return a ``names`` argument as a new list of plain values, or as the row numbers."""
    if names is None or (isinstance(names, range) and names == range(size)):
        return range(size)
    listed = Column.of(argument, names, noun=noun).listed
    if len(listed) != size:
        raise InvalidValueError(
            Argument(argument), f" has {counted(len(listed), 'name')} for {counted(size, noun)}"
        )
    return list(listed) if isinstance(listed, range) else listed


def joined_names(parts: Sequence[Sequence[Name]]) -> Sequence[Name]:
    """Join the names of several sets of rows. A row that has none goes by its new number."""
    if all(part == range(len(part)) for part in parts):
        return range(sum(map(len, parts)))
    names: list[Name] = []
    numbered: list[int] = []
    for part in parts:
        numbered += [len(names) + row for row in Names(part, "document").unnamed]
        names += part
    for row in numbered:
        names[row] = row
    if numbered:
        given = Column.of("names", names).take(np.delete(np.arange(len(names)), numbered)).listed
        if taken := {*numbered, *map(str, numbered)}.intersection(given):
            raise InvalidValueError(
                "the documents without names would go by their row numbers, but the name "
                f"{min(taken, key=str)!r} is already taken; give them names"
            )
    return names
