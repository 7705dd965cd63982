"""Find documents, words and columns by name."""

import difflib
import numbers
from collections.abc import Hashable, Iterable, Sequence, Sized
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.errors import Argument, InvalidTypeError, InvalidValueError, UnknownNameError
from firth.messages import excerpt
from firth.results.ranking import Name

Selection: TypeAlias = Iterable[Name]
"""Some documents or words: a mask, row numbers or names."""


class Position(NamedTuple):
    """A row number that cannot be taken for a name."""

    number: int


class Labels:
    """Names by position. They may repeat, and if all are strings, a position stands in for one."""

    def __init__(self, names: Sequence[Name], noun: str) -> None:
        self.names, self.noun = names, noun

    def find(self, name: Name) -> int | None:
        """Return the position of a name, or ``None`` if it is unknown."""
        if not isinstance(name, Hashable):
            raise InvalidTypeError(f"expected one {self.noun}, not {excerpt(name)}")
        if isinstance(name, Position):
            return name.number
        number = (
            int(name) if isinstance(name, numbers.Integral) and type(name) is not bool else None
        )
        if isinstance(self.names, range):
            return self.names.index(number) if number is not None and number in self.names else None
        if number is not None and self._all_strings:
            return self._unambiguous(number) if 0 <= number < len(self.names) else None
        self.check_single(name, "use a number")
        return self._positions.get(name)

    def _unambiguous(self, number: int) -> int:
        """Refuse a position that also spells another name, unless nothing else leads there."""
        spelled, there = str(number), self.names[number]
        if spelled in self._positions and there != spelled and there not in self._repeated:
            raise UnknownNameError(
                f"{number} is ambiguous: pass {spelled!r} for the {self.noun} of that name, "
                f"or {there!r} for the one at position {number}"
            )
        return number

    def check_single(self, name: Name, remedy: str) -> None:
        """Raise a `KeyError`, which lists the positions, if several have this name."""
        if name in self._repeated:
            rows = [str(row) for row, other in enumerate(self.names) if other == name]
            shown = ", ".join(rows[:5] + ["..."] * (len(rows) > 5))
            raise UnknownNameError(
                f"{len(rows)} {self.noun}s are named {name!r}; {remedy}: {shown}"
            )

    def index(self, name: Name) -> int:
        """Return the position of a name, or raise a `KeyError`."""
        position = self.find(name)
        if position is None:
            raise UnknownNameError(self.unknown(name))
        return position

    def unknown(self, name: Name) -> str:
        """Say that a name is unknown, and offer close spellings."""
        return f"unknown {self.noun} {excerpt(name)}{self._hint(name)}"

    def spelling(self, name: Name) -> Name:
        """Return the listed name that a name, or a position, leads to."""
        return self.names[self.index(name)]

    def indices(self, argument: str, names: Iterable[Name]) -> list[int]:
        """Return the position of each name in an argument."""
        check_iterable(argument, names, f"{self.noun}s")
        return [self.index(name) for name in names]

    def mask(self, argument: str, selection: Selection) -> Array:
        """Return a mask of some rows. A name that several rows have stands for them all.

        Numbers are names wherever `find` takes them so. In an array or a range, they are never
        suspected of spelling a name.
        """
        check_iterable(argument, selection, f"{self.noun}s")
        if isinstance(selection, range) or hasattr(selection, "__array__"):
            array = np.asarray(selection)
            if array.dtype == bool or (array.dtype.kind in "iu" and not self._numbers_name):
                return self._checked_mask(argument, array)
            selection = array.tolist()
        listed = list(selection)
        flags = [isinstance(item, bool | np.bool_) for item in listed]
        if listed and all(flags):
            return self._checked_mask(argument, np.array(listed))
        if any(flags) and not any(isinstance(name, bool) for name in self.names):
            at = flags.index(False)
            raise InvalidValueError(
                Argument(argument),
                f", as a mask, must be true or false throughout, but holds {excerpt(listed[at])} "
                f"at position {at}",
            )
        mask, shared = np.zeros(len(self.names), bool), set()
        for name in listed:
            if isinstance(name, Hashable) and name in self._repeated:
                shared.add(name)
            else:
                mask[self.index(name)] = True
        if shared:
            mask |= [name in shared for name in self.names]
        return mask

    def rows(self, argument: str, selection: Selection) -> Array:
        """Return the rows of a `mask`, at least one, in the order of the selection."""
        check_iterable(argument, selection, f"{self.noun}s")
        listed = selection if isinstance(selection, Sized) else list(selection)
        rows = np.flatnonzero(self.mask(argument, listed))
        if not len(rows):
            raise InvalidValueError(Argument(argument), f" selects no {self.noun}")
        items = listed.tolist() if hasattr(listed, "tolist") else list(listed)
        if isinstance(listed, set | frozenset) or isinstance(items[0], bool | np.bool_):
            return rows
        if type(items[0]) is int and set(items) == set(rows.tolist()) and not self._numbers_name:
            return np.array(items, np.int64)
        places: dict[Name, list[int]] = {}
        for row in rows.tolist():
            places.setdefault(self.names[row], []).append(row)
        return np.array([row for item in items for row in places.get(item) or [self.index(item)]])

    @property
    def _numbers_name(self) -> bool:
        return not (self.names == range(len(self.names)) or self._all_strings)

    def _checked_mask(self, argument: str, rows: Array) -> Array:
        if rows.dtype == bool and rows.shape != (len(self.names),):
            raise InvalidValueError(
                Argument(argument),
                f", as a mask, needs an entry for each of {len(self.names):,} {self.noun}s, "
                f"but has shape {rows.shape}",
            )
        if rows.dtype == bool:
            return rows
        if (bad := rows[(rows < 0) | (rows >= len(self.names))]).size:
            raise InvalidValueError(
                Argument(argument), f" must lie in [0, {len(self.names)}), but holds {bad[0]}"
            )
        return np.bincount(rows.ravel().astype(np.int64), minlength=len(self.names)) > 0

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def _all_strings(self) -> bool:
        return all(isinstance(name, str) for name in self.names)

    @cached_property
    def _repeated(self) -> set[Name]:
        if isinstance(self.names, range) or len(self._positions) == len(self.names):
            return set()
        return {name for row, name in enumerate(self.names) if self._positions[name] != row}

    def _hint(self, name: Name) -> str:
        if isinstance(self.names, range):
            return f"; the {self.noun}s have numbers below {len(self.names)}, and no names"
        spellings = {str(known).lower(): known for known in reversed(self.names)}
        close = difflib.get_close_matches(str(name).lower(), spellings, cutoff=0.7)
        offers = " or ".join(repr(spellings[spelling]) for spelling in close)
        return f"; did you mean {offers}?" if close else ""
