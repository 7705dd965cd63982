"""Read the files of rated pairs and of analogies that word vectors are scored on."""

import math
import re
from os import PathLike
from typing import NamedTuple

from firth.engine.core.checks import whole_number
from firth.errors import Argument, InvalidValueError
from firth.text.io.tables.lists import misfit, parse_list, read_lines

_A_PAIR = "two words and a rating"
# Names in a header, in lower case and without punctuation.
_INDEX = re.compile(r"|(pair|item|row)?(id|index|no|number)|unnamed0")
_WORD = re.compile(r"(word|w|term)[12ab]")
_RATING = re.compile(
    r"(human|gold|mean|average|sim(ilarity)?|relatedness|score|rating)+|sim(lex|verb)\d*"
)


class RatedPair(NamedTuple):
    """Two words, and how alike people found them."""

    first: str
    second: str
    rating: float


def read_pairs(
    path: str | PathLike[str], encoding: str, column: str | int | None = None
) -> list[RatedPair]:
    """Return the two words and the rating on each line of a file."""
    header, rows = parse_list(read_lines(path, encoding), str(path), _is_rated, 3, _A_PAIR)
    layout = _find_layout(str(path), header, list(rows.values()), column)
    pairs = []
    for line, cells in rows.items():
        first, second, spelled = (cells[at] if at < len(cells) else "" for at in layout.columns)
        rating = _as_number(spelled)
        if rating is None or not (first and second) or layout.has_stray_number(cells):
            raise misfit(f"{path}, line {line}", _A_PAIR, " ".join(cells))
        pairs.append(RatedPair(first, second, rating))
    return pairs


def read_analogies(path: str | PathLike[str], encoding: str) -> dict[str, list[list[str]]]:
    """Return the lines of four words by section. Any before the first heading go under ``""``."""
    sections: dict[str, list[list[str]]] = {}
    section = ""
    lines, expected = read_lines(path, encoding), "four words, or ':' and a heading"
    for cells in parse_list(lines, str(path), _is_question_or_heading, 4, expected).rows.values():
        if cells[0].startswith(":"):
            section = " ".join(cells).removeprefix(":").strip()
        else:
            sections.setdefault(section, []).append(cells)
    if not sections:
        raise InvalidValueError(f"{path} holds no line of four words")
    return sections


def _is_rated(cells: list[str]) -> bool:
    """Tell whether the cells could hold a rating. A header may end in raters' numbers."""
    numbers = [cell for cell in cells if _as_number(cell) is not None]
    raters = len(numbers) > 2 and numbers == [str(n + 1) for n in range(len(numbers))]
    named = raters and len(cells) - len(numbers) > 2
    return bool(numbers) and len(cells) > 2 and not named and not cells[0].startswith("#")


def _is_question_or_heading(cells: list[str]) -> bool:
    is_question = len(cells) == 4 and all(cells) and not cells[0].startswith("#")
    return is_question or cells[0].startswith(":")


class PairColumns(NamedTuple):
    """The columns of the two words and the rating, and how many the table's numbers reach over."""

    columns: tuple[int, int, int]
    width: float

    def has_stray_number(self, cells: list[str]) -> bool:
        """Tell whether a row goes on with a number, as when a decimal comma split its rating."""
        return any(
            _as_number(cell) is not None for at, cell in enumerate(cells) if at >= self.width
        )


def _as_number(cell: str) -> float | None:
    """Return a finite number, which may have a decimal comma, or ``None``."""
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _find_layout(
    label: str, header: list[str], rows: list[list[str]], column: str | int | None
) -> PairColumns:
    """Return the layout, or raise if the rating's column is neither given nor clear."""
    names = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    numeric = [
        at
        for at in range(max(map(len, rows)))
        if 2 * sum(at < len(row) and _as_number(row[at]) is not None for row in rows) >= len(rows)
    ]
    if header and len(header) + 1 == min(map(len, rows)) == max(map(len, rows)) and 0 in numeric:
        header, names = ["", *header], ["", *names]  # R gives the index no name
    given = None if column is None else _position(label, header, column, max(map(len, rows)))
    words = [at for at, name in enumerate(names) if _WORD.fullmatch(name)]
    indexed = _has_index(names, rows, numeric)
    if len(words) != 2:
        words = [at for at in range(indexed, 4) if at != given][:2]
    if given is not None:
        return PairColumns((words[0], words[1], given), math.inf)
    candidates = [at for at in numeric if at not in words and at >= indexed] or [max(words) + 1]
    named = [at for at in candidates if at < len(names) and _RATING.fullmatch(names[at])]
    if len(candidates) > 1 and (len(named) != 1 or candidates[-1] >= len(names)):
        listed = ", ".join(repr(header[at]) if at < len(header) else str(at) for at in candidates)
        raise InvalidValueError(
            f"{label} has numbers in the columns {listed}, so it is unclear which is the rating; ",
            Argument("column"),
            " takes its name, or its position from 0",
        )
    width = max(len(header), *words, candidates[-1] + 1)
    return PairColumns((words[0], words[1], (named or candidates)[0]), width)


def _has_index(names: list[str], rows: list[list[str]], numeric: list[int]) -> bool:
    """Tell whether the first column only counts the rows."""
    if max(numeric, default=0) < 3 and not any(map(_WORD.fullmatch, names)):
        return False
    return bool(names and _INDEX.fullmatch(names[0])) or all(row[0].isdecimal() for row in rows)


def _position(label: str, header: list[str], column: str | int, width: int) -> int:
    if not isinstance(column, str):
        return whole_number("column", column, maximum=width - 1)
    if header.count(column) != 1:
        found = f"its header has {', '.join(map(repr, header))}" if header else "it has no header"
        raise InvalidValueError(
            Argument("column", column), f" must name one column of {label}, but {found}"
        )
    return header.index(column)
