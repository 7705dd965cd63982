"""Read the files of rated pairs and of analogies that word vectors are scored on."""

from os import PathLike
from typing import NamedTuple

from firth.errors import InvalidValueError
from firth.spaces.evaluation.pair_columns import as_number, find_layout
from firth.text.io.tables.lists import misfit, parse_list, read_lines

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
    header, rows = parse_list(read_lines(path, encoding), str(path), _is_rated, 3, _A_PAIR)
    layout = find_layout(str(path), header, list(rows.values()), column)
    pairs = []
    for line, cells in rows.items():
        first, second, spelled = (cells[at] if at < len(cells) else "" for at in layout.columns)
        rating = as_number(spelled)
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
    numbers = [cell for cell in cells if as_number(cell) is not None]
    raters = len(numbers) > 2 and numbers == [str(n + 1) for n in range(len(numbers))]
    named = raters and len(cells) - len(numbers) > 2
    return bool(numbers) and len(cells) > 2 and not named and not cells[0].startswith("#")


def _is_question_or_heading(cells: list[str]) -> bool:
    is_question = len(cells) == 4 and all(cells) and not cells[0].startswith("#")
    return is_question or cells[0].startswith(":")
