"""Read the files of rated pairs and of analogies that word vectors are scored on."""

import csv
import math
from collections.abc import Callable, Iterator
from os import PathLike
from typing import NamedTuple, TypeVar

from firth.errors import InvalidValueError
from firth.text.arguments import excerpt
from firth.text.io.decoding import read_lines

Record = TypeVar("Record")

_DELIMITERS = ("\t", ";", ",", None)  # None stands for any white space


class RatedPair(NamedTuple):
    """Two words, and how alike people found them."""

    first: str
    second: str
    rating: float


def read_pairs(path: str | PathLike[str], encoding: str) -> list[RatedPair]:
    """Return the lines of a file that hold two words and a rating."""
    return _read(path, encoding, _rated_pair, 3, "two words and a rating")


def read_analogies(path: str | PathLike[str], encoding: str) -> dict[str, list[list[str]]]:
    """Return the lines of four words by section. Any before the first heading go under ``""``."""
    sections: dict[str, list[list[str]]] = {}
    section = ""
    for line in _read(path, encoding, _question_or_heading, 4, "four words, or ':' and a heading"):
        if isinstance(line, str):
            section = line
        else:
            sections.setdefault(section, []).append(line)
    if not sections:
        raise InvalidValueError(f"{path} holds no line of four words")
    return sections


def _rated_pair(cells: list[str]) -> RatedPair | None:
    """Allow remarks after the rating, but no further number, which might be the rating."""
    rating, *others = map(_number, cells[2:] or [""])
    if rating is None or not all(cells[:2]) or any(other is not None for other in others):
        return None
    return RatedPair(cells[0], cells[1], rating)


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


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
) -> list[Record]:
    """Return the records of a file, which start after any title and header."""
    lines = read_lines(path, encoding)
    records, begun = [], False
    for number, cells in _split(lines, parse).items():
        if (record := parse(cells)) is not None:
            records.append(record)
        elif begun:
            line = excerpt(lines[number - 1])
            raise InvalidValueError(
                f"{path}, line {number} must hold just {expected}, but is {line}"
            )
        begun = begun or record is not None or len(cells) >= width  # a title is narrower
    if not records:
        raise InvalidValueError(
            f"{path} has no line of just {expected}; it begins {excerpt(lines[0])}"
        )
    return records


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
