"""What is known of each document, such as its genre or its year."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from firth.arrays import Array
from firth.engine.core.columns import Column, Factor
from firth.errors import InvalidTypeError, UnknownNameError
from firth.formats.archive import Reader, Writer
from firth.messages import excerpt, excerpts
from firth.pickling import State
from firth.text.corpus.values import read_names, write_names

LabelsLike: TypeAlias = Mapping[str, Iterable[Hashable]] | Any
"""A mapping from a label's name to its values, or a data frame."""
ByLabel: TypeAlias = str | int | Iterable[Hashable]
"""The name of a label, or a value for each document."""


class Labels(Mapping[str, Array]):
    """A read-only mapping from the name of a label to an array with a value for each document.

    A label from a table without a header is named by its position: ``1``, or ``"1"``.
    """

    def __init__(self, columns: Mapping[str, Column] | None = None) -> None:
        self.columns = dict(columns or {})

    @classmethod
    def of(cls, labels: LabelsLike | None) -> "Labels":
        """Read a ``labels`` argument. Sizes are not checked."""
        if labels is None or isinstance(labels, Labels):
            return labels or cls()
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
        columns = (Column.of(f"labels[{name!r}]", labels[name], noun="document") for name in names)
        return cls({name: column.factorized for name, column in zip(names, columns, strict=True)})

    @classmethod
    def joined(cls, parts: Sequence[tuple["Labels", int]]) -> Self:
        """Join the labels of so many documents each. Where a part lacks one, it is missing."""

        def whole(name: str) -> Column:
            return Column.joined(
                [
                    labels.columns.get(name, Column([None], np.zeros(size, np.uint8)))
                    for labels, size in parts
                ]
            ).factorized

        return cls({name: whole(name) for name in {n: 0 for labels, _ in parts for n in labels}})

    def __getitem__(self, name: str) -> Array:
        return self.column(name).array

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return {name: list(self[name]) for name in self} == {n: list(other[n]) for n in other}

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[type, tuple[State]]:
        return dict, (dict(self),)  # so that no pickle names this class

    def column(self, name: Hashable) -> Column:
        """Return one label, or raise a ``KeyError`` that lists them all."""
        if str(name) not in self.columns:
            known = f"the labels are {excerpts(list(self))}" if self else "the documents have none"
            raise UnknownNameError(f"unknown label {excerpt(name)}; {known}")
        return self.columns[str(name)]

    def resolve(self, argument: str, given: ByLabel, size: int) -> Factor:
        """Check an argument that is the name of a label, or a value for each document."""
        if isinstance(given, str | int | np.integer):
            return self.column(given).factorized
        return Column.of(argument, given, size, "document").factorized

    def sized(self, size: int) -> Self:
        """Refuse a label that has not one value for each of so many documents."""
        for name, column in self.columns.items():
            column.sized(f"the label {name!r}", size, "document")
        return self

    def take(self, rows: Array) -> "Labels":
        """Return the labels of some documents."""
        return Labels({name: column.take(rows) for name, column in self.columns.items()})

    def shared_within(self, groups: Factor) -> "Labels":
        """Return, with a value for each group, the labels on which each group's members agree."""
        members = np.zeros(len(groups.values), np.int64)
        members[groups.codes] = np.arange(len(groups))
        factors = {name: column.factorized for name, column in self.columns.items()}
        return Labels(
            {
                name: factor.take(members)
                for name, factor in factors.items()
                if np.array_equal(factor.codes[members][groups.codes], factor.codes)
            }
        )

    def write(self, file: Writer) -> None:
        """Add the members that docs/formats.md lists for labels."""
        file.json("metadata", {"labels": list(self)})
        for number, (name, column) in enumerate(self.columns.items()):
            factor = column.factorized  # which has no value of a document that was left out
            write_names(file, f"label_{number}_values", factor.values, f"the label {name!r}")
            file.array(f"label_{number}_codes", factor.codes)

    @classmethod
    def read(cls, file: Reader, size: int) -> Self:
        """Check and return the labels of so many documents."""
        columns = {}
        for number, name in enumerate(file.json("metadata")["labels"] if file.version > 1 else ()):
            codes = file.array(f"label_{number}_codes", "|u1", "<u2", "<u4", "<u8")
            n_values = int(codes.max()) + 1 if len(codes) else 0
            columns[str(name)] = Column(read_names(file, f"label_{number}_values", n_values), codes)
        return cls(columns).sized(size)
