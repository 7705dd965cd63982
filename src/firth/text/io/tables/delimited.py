"""The rows of a CSV or TSV file, with or without quoting."""

import csv
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, TypeAlias

from firth.errors import Argument, InvalidValueError
from firth.messages import counted, warn
from firth.text.io import options

TableRow: TypeAlias = tuple[list[Any], int, int]
"""The wanted cells of a record, the number of its first line, and how many lines it has."""

DELIMITERS = ",;\t"
NO_DELIMITER = "\0"  # for a table of one column; text never holds this character

_USUAL_LIMIT = 1 << 17  # of the csv module, on a cell
_LIMIT_LOCK = threading.Lock()


class Dialect(NamedTuple):
    """How to read the rows of one table."""

    last_line: int
    """The line on which the header ends, or 0."""
    first_row: list[str]
    """The header, or else a typical record."""
    delimiter: str
    positions: list[int]
    """Where the wanted cells are."""
    quoting: bool | None
    """``None`` for a kind of file that is written both ways."""

    @property
    def width(self) -> int:
        return len(self.first_row)


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell for a moment, as it is a setting of the process."""
    with _LIMIT_LOCK:
        before = csv.field_size_limit(2**31 - 1)  # whole records are limited instead
        try:
            yield
        finally:
            csv.field_size_limit(before)


def reader(lines: Iterable[str], delimiter: str, **dialect: Any) -> Any:
    """Return a ``csv.reader`` that skips the spaces before a cell."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", **dialect)


def rows_of(lines: Iterator[str], label: str, dialect: Dialect) -> Iterator[TableRow]:
    """Yield each row that is not empty."""
    width, positions, needed = dialect.width, dialect.positions, max(dialect.positions) + 1
    for cells, number, n_lines in _Rows(lines, label, dialect):
        if not any(map(str.strip, cells)) and (width > 1 or cells != [""]):
            continue  # an empty row; but "" alone is how a table of one column writes an empty text
        if len(cells) != width and (len(cells) < needed or any(map(str.strip, cells[width:]))):
            raise InvalidValueError(
                f"{label}, line {number} has {counted(len(cells), 'cell')} where the "
                f"{'header' if dialect.last_line else 'table'} has {width}; put quotes around a "
                f"cell that holds {dialect.delimiter!r} or a line break, or set the ",
                Argument("delimiter"),
                " or the ",
                Argument("quoting"),
                " option",
            )
        yield [cells[position] for position in positions], number, n_lines


class _Rows:
    """Gives all the cells of each row.

    Many tab-separated files know no quoting, so that ``"Come in.`` is a whole cell. A line with a
    quote is therefore read both ways, and the first that allows only one settles the matter.
    """

    def __init__(self, lines: Iterator[str], label: str, dialect: Dialect) -> None:
        self._lines, self._label, self._dialect = lines, label, dialect
        self._put_back: deque[str] = deque()
        self._quoting, self._has_warned = dialect.quoting, False

    def __iter__(self) -> Iterator[TableRow]:
        number, delimiter, quoting = (
            self._dialect.last_line + 1,
            self._dialect.delimiter,
            self._dialect.quoting,
        )
        slot: list[str] = []  # a record that runs over its line makes this reader fail
        one_line = reader(iter(slot.pop, None), delimiter, strict=True)
        while line := self._put_back.popleft() if self._put_back else next(self._lines, ""):
            cells, n_lines = None, 1
            if quoting is False or '"' not in line:
                cells = self._split(line)
            elif self._quoting:
                slot.append(line)
                try:  # noqa: SIM105
                    cells = next(one_line)
                except (csv.Error, IndexError):
                    pass
            if cells is None:
                cells, n_lines = self._record(line, f"{self._label}, line {number}")
            yield cells, number, n_lines
            number += n_lines

    def _next_line(self) -> str:
        return self._put_back.popleft() if self._put_back else next(self._lines, "")

    def _split(self, line: str) -> list[str]:
        delimiter = self._dialect.delimiter
        if not line[0].isspace() and delimiter + " " not in line:
            return line[:-1].split(delimiter)
        return [] if line.isspace() else [cell.lstrip(" ") for cell in line[:-1].split(delimiter)]

    def _fits(self, line: str) -> bool:
        return line.count(self._dialect.delimiter) + 1 == self._dialect.width

    def _record(self, line: str, place: str) -> tuple[list[str], int]:
        """Return the cells of the record that starts with a line, and how many lines it has."""
        taken = [line]
        try:
            cells = self._quoted(taken)
        except csv.Error as error:
            # Even among quoted cells, "Hello," she said is a cell where no comma could end it.
            speech = self._dialect.delimiter in ("\t", NO_DELIMITER) and line.count('"') > 1
            if not (self._fits(line) and (not self._quoting or (speech and len(taken) == 1))):
                raise InvalidValueError(
                    f"{place} starts a record {error}; write a quote inside a quoted cell as "
                    '"", or take quotes for plain text with ',
                    Argument("quoting", False),
                ) from None
            return self._unquoted(taken)
        fitting = [self._fits(other) for other in taken if not other.isspace()]
        if not (fitting[0] and fitting[-1] and 2 * sum(fitting) > len(fitting)):
            self._quoting = True if self._quoting is None else self._quoting
        elif self._quoting is False or (not self._quoting and len(cells) != self._dialect.width):
            return self._unquoted(taken)
        elif self._dialect.quoting is None and len(taken) > 1 and not self._has_warned:
            doubt = (
                f"{place} opens a quote that closes {counted(len(taken) - 1, 'line')} later, and "
                "each of those lines could be a record too; pass ",
                Argument("quoting", False),
                " if they are, or ",
                Argument("quoting", True),
                " if they are one cell",
            )
            if self._quoting is None:
                raise InvalidValueError(*doubt)
            warn(*doubt, ", as is assumed from an earlier quoted cell")
            self._has_warned = True
        return cells, len(taken)

    def _unquoted(self, taken: list[str]) -> tuple[list[str], int]:
        self._quoting = bool(self._quoting)
        self._put_back.extendleft(reversed(taken[1:]))
        return self._split(taken[0]), 1

    def _quoted(self, taken: list[str]) -> list[str]:
        """Parse a record from its first line, and add the other lines that it takes."""
        size, is_long = 0, False

        def lines(stack: ExitStack) -> Iterator[str]:
            nonlocal size, is_long
            while (size := size + len(taken[-1])) <= options.MAX_RECORD + 1:
                if not is_long and (is_long := size > min(csv.field_size_limit(), _USUAL_LIMIT)):
                    stack.enter_context(long_cells())
                yield taken[-1]
                if not (line := self._next_line()):
                    return
                taken.append(line)

        with ExitStack() as stack:
            try:
                cells: list[str] = next(reader(lines(stack), self._dialect.delimiter, strict=True))
            except (csv.Error, StopIteration) as error:
                limit = f"longer than the limit of {options.MAX_RECORD:,} characters"
                problem = f"with a quote that is not closed properly ({error})"
                raise csv.Error(limit if size > options.MAX_RECORD + 1 else problem) from None
        return cells
