"""What is known of each document, such as its genre or its year."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable
from firth.errors import Argument, InvalidTypeError, InvalidValueError, UnknownNameError
from firth.messages import counted, excerpt, excerpts

LabelsLike: TypeAlias = Mapping[str, Iterable[Hashable]] | Any
"""A mapping from a label's name to its values, or a data frame."""


@dataclass(frozen=True, eq=False)
class Categorical:
    """A value for each document, as the distinct values and an unsigned code for each document."""

    values: list[Hashable]
    codes: Array

    @classmethod
    def of(cls, argument: str, values: Iterable[Any]) -> Self:
        """Check an argument that lists values. Any kind of missing value becomes ``None``."""
        check_iterable(argument, values, "values, one for each document")
        if isinstance(values, set | frozenset):
            raise InvalidTypeError(f"{argument} must be a list, not a set, which has no order")
        listing = (getattr(values, name, None) for name in ("to_pylist", "tolist"))
        listed = next(filter(None, listing), lambda: list(values))()
        try:
            seen = dict.fromkeys(listed)
        except TypeError as error:
            raise InvalidTypeError(f"{argument} must hold single values, but: {error}") from None
        distinct: dict[Hashable, int] = {}
        codes = {value: distinct.setdefault(_plain(value), len(distinct)) for value in seen}
        narrow = np.min_scalar_type(len(distinct))
        return cls(list(distinct), np.fromiter(map(codes.__getitem__, listed), narrow, len(listed)))

    @cached_property
    def array(self) -> Array:
        """The value of each document: as numbers if all are of one such type, else as objects."""
        table = np.fromiter(self.values, object, len(self.values))
        if set(map(type, self.values)) in ({int}, {float}, {bool}):
            table = np.array(self.values)
        return frozen(table[self.codes])

    def __getstate__(self) -> dict[str, object]:
        return {"values": self.values, "codes": self.codes}

    def take(self, rows: Array) -> "Categorical":
        """Return the values of some documents."""
        return Categorical(self.values, self.codes[rows])

    def in_order(self) -> "Categorical":
        """Return the same with only the values that occur, in the order in which they first do."""
        used, firsts, codes = np.unique(self.codes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        values = [self.values[code] for code in used[order].tolist()]
        return Categorical(values, np.argsort(order).astype(self.codes.dtype)[codes])


def _plain(value: Any) -> Hashable:
    try:
        if value != value:  # NaN and NaT
            return None
    except TypeError:  # pandas's NA, which is neither equal nor unequal
        return None
    return value.item() if isinstance(value, np.generic) else value  # type: ignore[no-any-return]


class DocumentLabels(Mapping[str, Array]):
    """A read-only mapping from the name of a label to an array with a value for each document."""

    def __init__(self, columns: Mapping[str, Categorical] | None = None) -> None:
        self.categoricals = dict(columns or {})

    def __getitem__(self, name: str) -> Array:
        return self.categorical(name).array

    def __iter__(self) -> Iterator[str]:
        return iter(self.categoricals)

    def __len__(self) -> int:
        return len(self.categoricals)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return {name: list(self[name]) for name in self} == {n: list(other[n]) for n in other}

    def __repr__(self) -> str:
        return repr(dict(self))

    def categorical(self, name: str) -> Categorical:
        """Return one label, or raise a ``KeyError`` that lists them all."""
        if name not in self.categoricals:
            known = f"the labels are {excerpts(list(self))}" if self else "the documents have none"
            raise UnknownNameError(f"unknown label {excerpt(name)}; {known}")
        return self.categoricals[name]

    def resolve(self, argument: str, given: str | Iterable[Any], size: int) -> Categorical:
        """Check an argument that is the name of a label, or a value for each document."""
        if isinstance(given, str):
            return self.categorical(given).in_order()
        return _sized(Argument(argument), Categorical.of(argument, given), size)

    def check_size(self, size: int) -> Self:
        """Refuse a label that has not one value for each of so many documents."""
        for name, column in self.categoricals.items():
            _sized(f"the label {name!r}", column, size)
        return self

    def take(self, rows: Array) -> "DocumentLabels":
        """Return the labels of some documents."""
        return DocumentLabels({name: each.take(rows) for name, each in self.categoricals.items()})

    def shared_within(self, groups: Categorical) -> "DocumentLabels":
        """Return, with a value for each group, the labels on which each group's members agree."""
        members = np.zeros(len(groups.values), np.int64)
        members[groups.codes] = np.arange(len(groups.codes))
        return DocumentLabels(
            {
                name: column.take(members)
                for name, column in self.categoricals.items()
                if np.array_equal(column.codes[members][groups.codes], column.codes)
            }
        )


NO_LABELS = DocumentLabels()


def _sized(what: str | Argument, column: Categorical, size: int) -> Categorical:
    if len(column.codes) != size:
        raise InvalidValueError(
            what, f" has {counted(len(column.codes), 'value')} for {counted(size, 'document')}"
        )
    return column


def checked_labels(labels: LabelsLike | None) -> DocumentLabels:
    """Read a ``labels`` argument: ``None``, a mapping or a data frame. Sizes are not checked."""
    if labels is None or isinstance(labels, DocumentLabels):
        return labels or NO_LABELS
    names: Any = labels if isinstance(labels, Mapping) else None
    for listing in ("columns", "column_names"):  # Arrow's table has its names in the second
        names = getattr(labels, listing, names)
    if names is None:
        raise InvalidTypeError(
            "labels must be a data frame or a mapping, such as {'genre': [...]}, "
            f"not {excerpt(labels)}"
        )
    for name in names:
        if not isinstance(name, str):
            raise InvalidTypeError(f"the name of a label must be a string, not {excerpt(name)}")
    return DocumentLabels({n: Categorical.of(f"labels[{n!r}]", labels[n]) for n in names})


def joined_labels(parts: Sequence[tuple[DocumentLabels, int]]) -> DocumentLabels:
    """Join the labels of so many documents each. Where a part lacks one, its value is ``None``."""
    joined = {}
    for name in dict.fromkeys(name for labels, _ in parts for name in labels):
        columns = [
            labels.categoricals.get(name) or Categorical([None], np.zeros(size, np.uint8))
            for labels, size in parts
        ]
        whole = Categorical.of(name, [value for column in columns for value in column.values])
        tables = np.split(whole.codes, np.cumsum([len(column.values) for column in columns]))
        codes = [table[column.codes] for table, column in zip(tables, columns, strict=False)]
        joined[name] = Categorical(whole.values, np.concatenate(codes))
    return DocumentLabels(joined)
