"""The options of reading, and how a name finds its column."""

import numbers
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

from firth.engine.core.checks import choice
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpts
from firth.text.io.decoding import check_encoding

ColumnKey: TypeAlias = str | int
"""A column's name, or its position from 0."""
Unit: TypeAlias = Literal["line", "paragraph", "sentence", "file"]

MAX_RECORD = 1 << 26
"""The most characters in one record."""
BETWEEN_COLUMNS = "\n\n"  # the texts of several columns are paragraphs of one document


class NameOrPosition(str):
    """Digits from the command line: a column's name if the table has that, or else its position."""


class Projection(NamedTuple):
    """Which cells of a table to read, and how."""

    wanted: list[tuple[str, ColumnKey]]
    """Each column, after the argument that names it."""
    delimiter: str | None = None
    quoting: bool | None = None
    typed: bool = False
    """Whether the values of JSON and Parquet keep their types, or become text."""

    @property
    def n_texts(self) -> int:
        """How many of the columns, which come first, make up the text."""
        return sum(option == "column" for option, _ in self.wanted)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How files become documents. The fields are the arguments of `Corpus.from_files`."""

    unit: Unit | None = None
    column: ColumnKey | Sequence[ColumnKey] | None = None
    name_column: ColumnKey | None = None
    label_columns: Sequence[ColumnKey] = ()
    delimiter: str | None = None
    quoting: bool | None = None
    encoding: str = "utf-8-sig"
    errors: str = "strict"
    language: str | None = None

    def __post_init__(self) -> None:
        choice("unit", self.unit, (None, *get_args(Unit)))
        check_encoding(self.encoding, self.errors)
        if self.projection is None:
            given = {"label_columns": self.labels or None}
            for option in ("name_column", "label_columns", "delimiter", "quoting"):
                if given.get(option, getattr(self, option)) is not None:
                    raise InvalidValueError(
                        Argument(option),
                        " needs the ",
                        Argument("column"),
                        " option, which says where the text is",
                    )
        elif self.unit not in (None, "sentence"):
            raise InvalidValueError(
                Argument("unit", self.unit),
                " cannot go with the ",
                Argument("column"),
                " option, which gives a document a record",
            )

    @cached_property
    def labels(self) -> list[ColumnKey]:
        """The distinct label columns."""
        given = () if self.label_columns is None else self.label_columns
        return list(dict.fromkeys(checked_keys("label_columns", given)))

    @cached_property
    def projection(self) -> Projection | None:
        """The cells of the text, of the name and of the labels, if the files are tables."""
        if self.column is None:
            return None
        if not (wanted := [("column", key) for key in checked_keys("column", self.column)]):
            raise InvalidValueError(Argument("column"), " must name at least one column")
        if self.name_column is not None:
            wanted.append(("name_column", checked_key("name_column", self.name_column)))
        wanted += [("label_columns", key) for key in self.labels]
        check_dialect(self.delimiter, self.quoting)
        return Projection(wanted, self.delimiter, self.quoting)


def check_dialect(delimiter: object, quoting: object) -> None:
    """Check the arguments that say how cells are separated."""
    is_character = isinstance(delimiter, str) and len(delimiter) == 1 and delimiter not in '"\r\n'
    if not (delimiter is None or is_character):
        raise InvalidValueError(
            Argument("delimiter"), f" must be one character, such as '|', not {delimiter!r}"
        )
    if not (quoting is None or isinstance(quoting, bool)):
        raise InvalidTypeError(Argument("quoting"), f" must be True or False, not {quoting!r}")


def checked_keys(option: str, columns: object) -> list[ColumnKey]:
    """Check an argument that names a column, or a list of them."""
    listed = columns if isinstance(columns, list | tuple) else [columns]
    return [checked_key(option, column) for column in listed]


def checked_key(option: str, column: object) -> ColumnKey:
    """Check an argument that names one column."""
    if isinstance(column, str) and (column.strip() or option == "name_column"):
        return column
    if isinstance(column, numbers.Integral) and not isinstance(column, bool) and int(column) >= 0:
        return int(column)
    raise InvalidTypeError(
        Argument(option), f" must be a name from the header or a position from 0, not {column!r}"
    )


def key_of(name: str) -> str:
    """Return what is left of a name without its letter case and its spacing."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def find(names: Sequence[str], wanted: str, place: str) -> int | None:
    """Return which name is the wanted one: exactly, or else in another letter case."""
    matches = [at for at, name in enumerate(names) if name == wanted]
    matches = matches or [at for at, name in enumerate(names) if key_of(name) == key_of(wanted)]
    if len(matches) > 1:
        raise InvalidValueError(
            f"{place} has {len(matches)} columns named {wanted!r}; rename all but one"
        )
    return matches[0] if matches else None


def position_of(names: Sequence[str], option: str, column: ColumnKey, place: str) -> int:
    """Return where a column is, in a table that knows the names of all its columns."""
    position = find(names, column, place) if isinstance(column, str) else None
    if position is None and isinstance(column, int | NameOrPosition) and int(column) < len(names):
        position = int(column)
    if position is None:
        raise no_such_column(place, option, column, names)
    return position


def no_such_column(
    place: str, option: str, wanted: ColumnKey, names: Sequence[ColumnKey]
) -> InvalidValueError:
    """Return the error for a column that a file lacks."""
    return InvalidValueError(
        f"{place} has no column {wanted!r}; the ",
        Argument(option),
        f" option can name: {excerpts(names, 20) or 'none'}",
    )
