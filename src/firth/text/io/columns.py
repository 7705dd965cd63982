"""The arguments that choose cells of a table, and how a name finds its column."""

import numbers
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpts

Column: TypeAlias = str | int

MAX_RECORD = 1 << 26
"""The most characters in one record."""
BETWEEN_COLUMNS = "\n\n"  # the texts of several columns are paragraphs of one document


class NameOrPosition(str):
    """Digits from the command line: a column's name if the table has that, or else its position."""


class Columns(NamedTuple):
    """Which cells to read, and how."""

    texts: tuple[Column, ...]
    name: Column | None = None
    extras: tuple[Column, ...] = ()
    delimiter: str | None = None
    quoting: bool | None = None

    @property
    def wanted(self) -> list[tuple[str, Column]]:
        """Each column, after the argument that names it: the texts, the name and the extra ones."""
        return [
            *(("column", column) for column in self.texts),
            *([] if self.name is None else [("name_column", self.name)]),
            *(("label_columns", column) for column in self.extras),
        ]


def checked_columns(
    column: object, name_column: object, extras: object, delimiter: object, quoting: object
) -> Columns | None:
    """Check the arguments that describe a table, and return ``None`` if there are none."""
    others = {"name_column": name_column, "label_columns": None if extras == () else extras}
    for option, value in (others | {"delimiter": delimiter, "quoting": quoting}).items():
        if column is None and value is not None:
            raise InvalidValueError(
                Argument(option),
                " needs the ",
                Argument("column"),
                " option, which says where the text is",
            )
    if column is None:
        return None
    if not (texts := _listed("column", column)):
        raise InvalidValueError(Argument("column"), " must name at least one column")
    name = None if name_column is None else _checked("name_column", name_column)
    if not (delimiter is None or isinstance(delimiter, str)) or not _is_delimiter(delimiter):
        raise InvalidValueError(
            Argument("delimiter"), f" must be one character, such as '|', not {delimiter!r}"
        )
    if not (quoting is None or isinstance(quoting, bool)):
        raise InvalidTypeError(Argument("quoting"), f" must be True or False, not {quoting!r}")
    extras = tuple(dict.fromkeys(_listed("label_columns", extras)))
    return Columns(texts, name, extras, delimiter, quoting)


def _is_delimiter(delimiter: str | None) -> bool:
    return delimiter is None or (len(delimiter) == 1 and delimiter not in '"\r\n')


def _listed(option: str, columns: object) -> tuple[Column, ...]:
    listed = columns if isinstance(columns, list | tuple) else [columns]
    return tuple(_checked(option, column) for column in listed)


def _checked(option: str, column: object) -> Column:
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


def no_such_column(
    place: str, option: str, wanted: Column, names: Sequence[Column]
) -> InvalidValueError:
    """Return the error for a column that a file lacks."""
    return InvalidValueError(
        f"{place} has no column {wanted!r}; the ",
        Argument(option),
        f" option can name: {excerpts(names, 20) or 'none'}",
    )
