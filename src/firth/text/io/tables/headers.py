"""Find the header of a table among its first lines, and with it the delimiter."""

import csv
from collections import Counter
from typing import NamedTuple

from firth.errors import Argument, InvalidValueError
from firth.messages import excerpt, excerpts, warn
from firth.text.io.options import NameOrPosition, Projection, find, key_of, no_such_column
from firth.text.io.tables.delimited import DELIMITERS, NO_DELIMITER, Dialect, long_cells, reader


class _Row(NamedTuple):
    last_line: int
    cells: list[str]
    delimiter: str
    is_prose: bool
    """Whether a space follows each delimiter, as in a title."""

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


def dialect_of(head: list[str], label: str, suffix: str, columns: Projection) -> Dialect:
    """Work out how to read a table from its first lines."""
    tables = [_parsed(head, d, columns.quoting) for d in columns.delimiter or DELIMITERS]
    wanted = [column for _, column in columns.wanted]
    numbers = [isinstance(column, int | NameOrPosition) for column in wanted]
    if all(numbers) and not _are_names(tables, label, columns):
        row, *rivals = _typical_rows(tables, suffix)
        if rivals:
            raise InvalidValueError(
                f"{label} has no header, and splits as evenly at {row.delimiter!r} as at "
                f"{rivals[0].delimiter!r}; set the ",
                Argument("delimiter"),
                " option",
            )
        row, positions = row._replace(last_line=0), list(map(int, wanted))
        for option, column in columns.wanted:
            if head and int(column) >= len(row.cells):
                raise no_such_column(label, option, int(column), range(len(row.cells)))
    elif any(isinstance(column, int) for column in wanted):
        raise InvalidValueError(
            Argument(columns.wanted[0][0]),
            " takes names for a table with a header, and positions for one without, "
            f"but not both, as in {wanted}",
        )
    else:
        row = _header(tables, head, label, columns)
        place, positions = f"{label}, line {row.last_line}", []
        for option, column in columns.wanted:
            if (position := find(row.cells, str(column), place)) is None:
                raise no_such_column(place, option, column, row.cells)
            positions.append(position)
    delimiter = NO_DELIMITER if len(row.cells) == 1 and not columns.delimiter else row.delimiter
    is_csv = delimiter in ",;" or (delimiter == NO_DELIMITER and suffix != ".tsv")
    quoting = True if columns.quoting is None and is_csv else columns.quoting
    return Dialect(row.last_line, row.cells, delimiter, positions, quoting)


def first_names(head: list[str]) -> list[str]:
    """Return the cells of the first row that is as wide as most."""
    return _typical_rows([_parsed(head, d, None) for d in DELIMITERS], "")[0].cells


def _parsed(head: list[str], delimiter: str, quoting: bool | None) -> list[_Row]:
    rows = reader(
        head, delimiter, quoting=csv.QUOTE_NONE if quoting is False else csv.QUOTE_MINIMAL
    )
    parsed = []
    with long_cells():
        for cells in rows:
            line = head[rows.line_num - 1]
            is_prose = line.count(delimiter + " ") == line.count(delimiter) > 0
            parsed.append(_Row(rows.line_num, cells, delimiter, is_prose))
    return parsed


def _typical_rows(tables: list[list[_Row]], suffix: str) -> list[_Row]:
    """Return the first row of the usual width, under each delimiter that most rows agree on.

    A tab beats the others, and so does a delimiter that leaves fewer quotes inside the cells.
    """
    ranked: dict[tuple[float, bool, int], list[_Row]] = {}
    for rows in filter(None, ([row for row in rows if row.filled] for rows in tables)):
        ((width, times),) = Counter(len(row.cells) for row in rows).most_common(1)
        row = next(row for row in rows if len(row.cells) == width)
        if suffix == ".tsv" and row.delimiter == "\t":
            return [row]
        quotes = sum(cell.count('"') for other in rows for cell in other.cells)
        rank = (times / len(rows), row.delimiter == "\t", -quotes) if width > 1 else (0, False, 0)
        ranked.setdefault(rank, []).append(row)
    best = sorted(ranked[max(ranked)], key=lambda row: -len(row.cells)) if ranked else []
    return [row for row in best if len(row.cells) > 1] or best[:1] or [_Row(0, [], ",", False)]


def _are_names(tables: list[list[_Row]], label: str, columns: Projection) -> bool:
    """Tell whether digits from the command line are names in the first row."""
    wanted = {column for _, column in columns.wanted}
    firsts = (next((row.cells for row in rows if row.filled), []) for rows in tables)
    if named := any(wanted <= set(cells) for cells in firsts):
        warn(
            f"taking the first row of {label} for its header, as it holds "
            f"{columns.wanted[0][1]!r}; if it is a record, pass --no-header"
        )
    return named


def _header(tables: list[list[_Row]], head: list[str], label: str, columns: Projection) -> _Row:
    """Return the first row that holds the column's name, split in the way that gives most cells."""
    option, name = columns.wanted[0][0], str(columns.wanted[0][1])
    found = [row for rows in tables if (row := next((r for r in rows if _holds(r, name)), None))]
    if not found:
        raise _not_in_header(head, label, option, name)
    header = min(found, key=lambda row: (row.last_line, -len(row.cells)))
    if len({str(column) for _, column in columns.wanted if _holds(header, str(column))}) == 1:
        for rows in sorted(
            tables, key=lambda rows: not rows or rows[0].delimiter != header.delimiter
        ):
            if above := _header_above(rows, header):
                if _rows_like(above, rows):  # either may be the header
                    raise _not_in_header(head, label, option, name)
                raise no_such_column(f"{label}, line {above.last_line}", option, name, above.cells)
        rows = next(rows for rows in tables if header in rows)
        if skipped := [head[row.last_line - 1].strip() for row in _rows_like(header, rows)]:
            warn(
                f"taking line {header.last_line} of {label} for its header, as it holds {name!r}, "
                f"and skipping {excerpts(skipped, 3)} above it; unless that is a title, set the ",
                Argument(option),
                " option to a name in the real header",
            )
    return header


def _not_in_header(head: list[str], label: str, option: str, name: str) -> InvalidValueError:
    shown = ", ".join(excerpt(line.strip()) for line in head[:3]) or "nothing"
    return InvalidValueError(
        f"{label} has no column {name!r}; it begins with {shown}. Set the ",
        Argument(option),
        " option to a name in the header, or to a position from 0 if there is none, and the ",
        Argument("delimiter"),
        " option if cells are not separated by commas, semicolons or tabs",
    )


def _rows_like(record: _Row, rows: list[_Row]) -> list[_Row]:
    """Return the rows above one that are as wide and as full, and so could head its table."""
    width = len(record.cells)
    return [
        row
        for row in rows
        if row.last_line < record.last_line
        and len(row.cells) == width
        and row.filled >= max(min(2, width), record.filled - (not row.cells[0].strip()))
    ]


def _holds(row: _Row, name: str) -> bool:
    return any(len(cell) < 1000 and key_of(cell) == key_of(name) for cell in row.cells)


def _header_above(rows: list[_Row], found: _Row) -> _Row | None:
    """Return the row that heads the table, if the one that was found is only a record in it.

    A title has fewer cells than the header, or is prose, or is set off by an empty row.
    """
    at = next((at for at, row in enumerate(rows) if row.last_line == found.last_line), 0)
    if not at:
        return None
    record = rows[at]
    run: list[_Row] = []
    is_double_spaced = all(not row.cells for row in rows[1::2][: at // 2 + 1]) and len(rows) > 2
    for row in reversed(rows[:at]):
        if row.filled:
            run.insert(0, row)
        elif not is_double_spaced:
            break
    if len(record.cells) == 1:  # in a table of one column, only its length tells a title
        return run[0] if len(found.cells) == 1 and len(run) > 2 else None
    return next((row for row in _rows_like(record, run) if row.is_prose <= record.is_prose), None)
