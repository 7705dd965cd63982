"""Read the files of rated pairs and of analogies that word vectors are scored on."""

import csv
import math
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeVar

from firth.text.checks import excerpt
from firth.text.reading import check_encoding, pieces_of

Record = TypeVar("Record")

_DELIMITERS = ("\t", ";", ",", None)  # None stands for any white space


class RatedPair(NamedTuple):
    """Two words, and how alike people found them."""

    first: str
    second: str
    rating: float


def read_pairs(path: str | PathLike[str], encoding: str) -> list[RatedPair]:
    """Return the lines of a file that hold two words and a rating."""
    return _read(path, encoding, _rated_pair, "two words and a rating")


def read_analogies(path: str | PathLike[str], encoding: str) -> dict[str, list[list[str]]]:
    """Return the lines of four words by section. Any before the first heading go under ``""``."""
    sections: dict[str, list[list[str]]] = {}
    section = ""
    for line in _read(path, encoding, _question_or_heading, "four words, or ':' and a heading"):
        if isinstance(line, str):
            section = line
        else:
            sections.setdefault(section, []).append(line)
    if not sections:
        raise ValueError(f"{path} holds no line of four words")
    return sections


def _rated_pair(cells: list[str]) -> RatedPair | None:
    try:
        first, second, number = cells
        rating = float(number.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return RatedPair(first, second, rating) if first and second and math.isfinite(rating) else None


def _question_or_heading(cells: list[str]) -> list[str] | str | None:
    if cells[0].startswith(":"):
        return " ".join(cells).removeprefix(":").strip()
    return cells if len(cells) == 4 and all(cells) else None


def _read(
    path: str | PathLike[str],
    encoding: str,
    parse: Callable[[list[str]], Record | None],
    expected: str,
) -> list[Record]:
    """Return the records of a file, which start after any title and header."""
    check_encoding(encoding)
    with Path(path).open("rb") as raw:
        lines = "".join(pieces_of(raw, str(path), encoding)).split("\n")
    reading = _parse(lines, parse)
    records = []
    for number, record in reading.items():
        if record is not None:
            records.append(record)
        elif records:
            line = excerpt(lines[number - 1])
            raise ValueError(f"{path}, line {number} must hold {expected}, but is {line}")
    if not records:
        raise ValueError(f"{path} has no line of just {expected}; it begins {excerpt(lines[0])}")
    return records


def _parse(
    lines: list[str], parse: Callable[[list[str]], Record | None]
) -> dict[int, Record | None]:
    """Parse the lines, by number, at the first delimiter that suits most of the records."""
    readings = []
    for delimiter in _DELIMITERS:
        rows = dict(_rows(lines, delimiter))
        reading = {number: parse(cells) for number, cells in rows.items()}
        suited = sum(len(rows[number]) > 2 for number in rows if reading[number] is not None)
        readings.append((suited, reading))
    most = max(suited for suited, _ in readings)
    return next(reading for suited, reading in readings if suited > most / 2 or suited == most)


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
