"""Read the files of rated pairs and of analogies that word vectors are scored on."""

import csv
from collections.abc import Callable, Iterator
from os import PathLike
from typing import NamedTuple, TypeVar

from firth.errors import InvalidValueError
from firth.messages import excerpt
from firth.spaces.evaluation.pair_columns import as_number, find_layout
from firth.text.io.decoding import read_lines

Record = TypeVar("Record")

_DELIMITERS = ("\t", ";", ",", None)  # None stands for any white space
_A_PAIR = "two words and a rating"


class RatedPair(NamedTuple):
    """Two words, and how alike people found them."""

    first: str
    second: str
    rating: float


def read_pairs(
    path: str | PathLike[str], encoding: str, column: str | int | None = None
) -> list[RatedPair]:
    """Return the two words and the rating on each line of a file."""
    header, rows = _read(path, encoding, _rated, 3, _A_PAIR)
    layout = find_layout(str(path), header, list(rows.values()), column)
    pairs = []
    for line, cells in rows.items():
        first, second, spelled = (cells[at] if at < len(cells) else "" for at in layout.columns)
        rating = as_number(spelled)
        if rating is None or not (first and second) or layout.has_stray_number(cells):
            raise _misfit(path, line, _A_PAIR, " ".join(cells))
        pairs.append(RatedPair(first, second, rating))
    return pairs


def read_analogies(path: str | PathLike[str], encoding: str) -> dict[str, list[list[str]]]:
    """Return the lines of four words by section. Any before the first heading go under ``""``."""
    sections: dict[str, list[list[str]]] = {}
    section = ""
    _, lines = _read(path, encoding, _question_or_heading, 4, "four words, or ':' and a heading")
    for line in lines.values():
        if isinstance(line, str):
            section = line
        else:
            sections.setdefault(section, []).append(line)
    if not sections:
        raise InvalidValueError(f"{path} holds no line of four words")
    return sections


def _rated(cells: list[str]) -> list[str] | None:
    """Return the cells if they could hold a rating. A header may end in raters' numbers."""
    numbers = [cell for cell in cells if as_number(cell) is not None]
    raters = len(numbers) > 2 and numbers == [str(n + 1) for n in range(len(numbers))]
    named = raters and len(cells) - len(numbers) > 2
    return cells if numbers and len(cells) > 2 and not named else None


def _question_or_heading(cells: list[str]) -> list[str] | str | None:
    if cells[0].startswith(":"):
        return " ".join(cells).removeprefix(":").strip()
    return cells if len(cells) == 4 and all(cells) else None


def _read(
    path: str | PathLike[str],
    encoding: str,
    parse: Callable[[list[str]], Record | None],
    width: int,
    expected: str,
) -> tuple[list[str], dict[int, Record]]:
    """Return a file's header, if it has one, and the records after it by line number."""
    lines = read_lines(path, encoding)
    header, records = list[str](), dict[int, Record]()
    for number, cells in _split(lines, parse).items():
        if (record := parse(cells)) is not None:
            records[number] = record
        elif header or records:
            raise _misfit(path, number, expected, lines[number - 1])
        elif len(cells) >= width:  # a title is narrower
            header = cells
    if not records:
        raise InvalidValueError(
            f"{path} has no line of just {expected}; it begins {excerpt(lines[0])}"
        )
    return header, records


def _misfit(path: object, number: int, expected: str, line: str) -> InvalidValueError:
    return InvalidValueError(
        f"{path}, line {number} must hold just {expected}, but is {excerpt(line)}"
    )


def _split(lines: list[str], parse: Callable[[list[str]], object]) -> dict[int, list[str]]:
    """Split the lines, by number, at the first delimiter that suits most of the records."""
    splits = [dict(_rows(lines, delimiter)) for delimiter in _DELIMITERS]
    suited = [
        sum(len(cells) > 2 and parse(cells) is not None for cells in rows.values())
        for rows in splits
    ]
    return next(rows for rows, n in zip(splits, suited, strict=True) if 2 * n >= max(suited))


def _rows(lines: list[str], delimiter: str | None) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is neither empty nor a comment."""
    for number, line in enumerate(lines, 1):
        if delimiter and '"' in line and len(line) <= csv.field_size_limit():
            [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        else:
            cells = line.split(delimiter)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("#"):
            yield number, cells
