"""Small tables whose columns are known by what they hold: words, their counts, and ratings.

These come with or without a header, and with any delimiter, spaces too.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path
from firth.messages import excerpt, excerpts, warn
from firth.text.io.decoding import check_encoding
from firth.text.io.folders import Source, sources_of
from firth.text.io.options import key_of
from firth.text.io.tables import delimited, parquet, records
from firth.text.io.tables.columns import TableFiles, column_names, read_columns, trimmed

_COUNT = re.compile(r"\d+(\.0)?|\d{1,3}([,\s]\d{3})+|\d(\.\d+)?[eE]\+?\d\d?")
_FIGURE = re.compile(r"[-+]?([\d.,]*\d|\d{1,3}(\s\d{3})+)([eE][-+]?\d+)? ?%?")
_PHRASE_AND_COUNT = re.compile(r"^([^\t]{0,200}[^\s,;])[ \t]+([0-9]+) *$")
_COUNTED_WORD = re.compile(rb"(\S*[^\s\d]\S*)[ \t]+\d+")
_WORD_NAMES = ("word", "term", "token", "type", "lemma", "name")
_COUNT_NAMES = ("count", "frequency", "freq", "n", "total")
_SAMPLE = 200  # lines that tell a frequency list from a text


class Listed(NamedTuple):
    """The rows of a list, by the number of their line."""

    header: list[str]
    rows: dict[int, list[str]]


def read_lines(
    path: PathLike, encoding: str, errors: str = "strict", most: int | None = None
) -> list[str]:
    """Return the first lines of a file, or of standard input, without their endings."""
    check_encoding(encoding, errors)
    source = Source(None if path == "-" else as_path(path), "line").checked()
    with source.open() as raw:
        text = source.text(raw, encoding, errors)
        return [line[:-1] for line in islice(records.lines_of(text, source.label), most)]


def parse_list(
    lines: list[str], label: str, fits: Callable[[list[str]], bool], width: int, expected: str
) -> Listed:
    """Return the rows that fit, and the header above them, which is at least so wide.

    Titles above the header, empty rows and comments are skipped. Any other line is an error.
    """
    header, rows = list[str](), dict[int, list[str]]()
    for number, cells in _split(lines, fits, width).items():
        if fits(cells):
            rows[number] = cells
        elif cells[0].startswith("#"):
            continue
        elif header or rows:
            raise misfit(f"{label}, line {number}", expected, lines[number - 1])
        elif len(cells) >= width:  # a title is narrower
            header = cells
    if not rows:
        first = excerpt("".join(lines[:1]))
        raise InvalidValueError(f"{label} has no line of just {expected}; it begins {first}")
    return Listed(header, rows)


def misfit(place: str, expected: str, line: str) -> InvalidValueError:
    """Return the error for a line that is no row of its list."""
    return InvalidValueError(f"{place} must hold just {expected}, but is {excerpt(line)}")


def read_frequencies(
    path: PathLike, encoding: str = "utf-8-sig", errors: str = "strict"
) -> dict[str, int] | None:
    """Return the count of each word in a frequency list, or ``None`` for any other file.

    A word that is listed twice gets the sum. A pipe is not looked into, as that would use it up.
    """
    [source, *others] = sources_of(path, "line")
    if others or source.folder or not source.size:
        return None
    names = column_names(path, encoding, errors)
    word, count = _named(names, _WORD_NAMES), _named(names, _COUNT_NAMES)
    if word is not None and count is not None:
        table = read_columns(
            TableFiles(path, encoding=encoding, errors=errors), [names[word], names[count]]
        )
        rows = [[str(w or ""), str(n)] for w, n in zip(*table.values(), strict=True)]
        return _summed(dict(enumerate(rows, 1)), 0, 1, f"{source.label}, record")
    if source.suffix == ".json" and names:  # it may be one object, from words to counts
        with suppress(json.JSONDecodeError):
            listed = json.loads("".join(read_lines(path, encoding, errors)))
            if isinstance(listed, dict) and set(map(type, listed.values())) <= {int, float}:
                rows = [[entry, str(n)] for entry, n in listed.items()]
                return _summed(dict(enumerate(rows, 1)), 0, 1, f"{source.label}, entry")
    if source.suffix in (*parquet.SUFFIXES, *records.JSON_SUFFIXES):
        return None
    if not _is_counted(_tabbed(read_lines(path, encoding, errors, _SAMPLE))):
        return None
    return _frequencies(_tabbed(read_lines(path, encoding, errors)), source.label)


def read_words(path: PathLike, encoding: str = "utf-8-sig", errors: str = "strict") -> list[str]:
    """Return the distinct words of a frequency list, or of a file that has one a line."""
    lines = read_lines(path, encoding, errors)
    if _is_counted((tabbed := _tabbed(lines))[:_SAMPLE]):
        with suppress(InvalidValueError):  # some entries end in a number, as "Apollo 11" does
            return list(_frequencies(tabbed, str(path)))
    return list(dict.fromkeys(filter(None, map(trimmed, lines))))


def warning_of_counts(pieces: Iterator[bytes], label: str) -> Iterator[bytes]:
    """Yield the pieces of a text, after a warning if its first lines are a frequency list's."""
    for first in islice(pieces, 1):
        found = list(map(_COUNTED_WORD.fullmatch, first[:1000].split(b"\n")[:-1]))
        if len({entry[1] for entry in found if entry}) == len(found) > 1:
            warn(
                f"{label} looks like a frequency list, but is read as text, in which each word "
                "counts once; if that is meant, pass ",
                Argument("unit", "line"),
            )
        yield first
    yield from pieces


def _tabbed(lines: list[str]) -> list[str]:
    """If every line is a phrase, a space and a count, put a tab for that space."""
    found = [_PHRASE_AND_COUNT.fullmatch(line) for line in lines if line.strip()]
    if not all(found) or all(re.search(r"(^|\s)[0-9.]+$", each[1]) for each in found if each):
        return lines
    return [_PHRASE_AND_COUNT.sub(r"\1\t\2", line) for line in lines]


def _has_count(cells: list[str]) -> bool:
    """Tell whether a row is a short entry, perhaps its part of speech, and figures."""
    texts = [cell for cell in cells if cell and not _FIGURE.fullmatch(cell)]
    is_entry = len(texts) <= 1 + bool(_FIGURE.fullmatch(cells[-1]))
    is_short = all(text.count(" ") < 5 for text in texts)
    return len(cells) > 1 and is_entry and is_short and any(map(_FIGURE.fullmatch, cells))


def _is_counted(lines: list[str]) -> bool:
    """Tell whether all the lines hold a count, but for a heading and a few mistakes."""
    rows = [row for row in _split(lines, _has_count, 2).values() if not row[0].startswith("# ")]
    counted = list(map(_has_count, rows))
    if True not in counted[:4]:
        return False
    if all(_FIGURE.fullmatch(cell) for cells in rows for cell in cells):  # ids, as of baskets
        return False
    heading = counted.index(True)
    above, body = [cell for cells in rows[:heading] for cell in cells], counted[heading:]
    is_other_table = _named(above, ("id",)) is not None or len(body) < 4 * heading
    is_named = _named(above, _COUNT_NAMES) is not None
    return sum(body) >= 0.8 * len(body) and (is_named or not is_other_table)


def _frequencies(lines: list[str], label: str) -> dict[str, int]:
    header, rows = parse_list(lines, label, _has_count, 2, "a word and its count")
    word, count = _named(header, _WORD_NAMES), _named(header, _COUNT_NAMES)
    sample = list(islice(rows.values(), _SAMPLE))
    width = min(map(len, sample))
    filled = [at for at in range(width) if any(row[at] for row in sample)]
    counts = [at for at in filled if all(_FIGURE.fullmatch(row[at]) for row in sample)]
    if word is None:
        word = next((at for at in filled if at not in counts), filled[0])
    if count is None and len(counts := [at for at in counts if at != word]) == 1:
        count = counts[0]
    if count is None:
        raise InvalidValueError(
            f"{label} looks like a frequency list, but it is unclear which column has the counts "
            f"in {excerpts(sample[0])}; give it a header with 'word' and 'count'"
        )
    return _summed(rows, word, count, f"{label}, line", max(width, len(header)))


def _summed(
    rows: dict[int, list[str]], word: int, count: int, place: str, width: int = 2
) -> dict[str, int]:
    counts: dict[str, int] = {}
    entry = ""
    for number, cells in rows.items():
        is_whole = max(word, count) < len(cells) <= width
        if not (is_whole and cells[word] and _COUNT.fullmatch(cells[count])):
            raise misfit(f"{place} {number}", "a word and its whole count", " ".join(cells))
        entry = trimmed(cells[word])
        counts[entry] = counts.get(entry, 0) + int(Decimal(re.sub(r"[,\s]", "", cells[count])))
    if key_of(entry) in ("total", "sum") and 2 * counts[entry] == sum(counts.values()):
        del counts[entry]  # the last row adds up the others
    return counts


def _named(header: list[str], names: tuple[str, ...]) -> int | None:
    keys = list(map(key_of, header))
    return next((keys.index(name) for name in names if name in keys), None)


def _split(lines: list[str], fits: Callable[[list[str]], bool], width: int) -> dict[int, list[str]]:
    """Split the lines, by number, at the first delimiter that suits most of the first rows."""
    choices, sample = (*reversed(delimited.DELIMITERS), None), lines[: records.HEADER_LINES]
    suited = [
        sum(len(cells) >= width and fits(cells) for _, cells in _rows(sample, delimiter))
        for delimiter in choices
    ]
    best = next(each for each, n in zip(choices, suited, strict=True) if 2 * n >= max(suited))
    return dict(_rows(lines, best))


def _rows(lines: list[str], delimiter: str | None) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is not empty."""
    for number, line in enumerate(lines, 1):
        cells = line.split(delimiter)
        if delimiter and '"' in line:
            with suppress(csv.Error):  # the quote is a word, or a part of one
                [cells] = delimited.reader([line.strip(" ")], delimiter, strict=True)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells
