"""Read the files that a command names, as texts and as lists of words."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

import typer

import firth
from firth.cli import models
from firth.cli.app import option
from firth.cli.output import unguarded
from firth.errors import InvalidValueError

if TYPE_CHECKING:
    from firth.text.corpus.labels import Labels
    from firth.text.io.files import FileReader

_PAIR = ("first", "second")  # the columns of a collocation
_reading = partial(option, rich_help_panel="Reading files")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


class TableOptions(TypedDict, total=False):
    """How a file is decoded, and a table cut into cells."""

    delimiter: Annotated[
        str,
        _reading("What separates cells, if not , or ; or tab.", metavar="CHAR", parser=_delimiter),
    ]
    quoting: Annotated[
        bool,
        _reading("Whether quotes enclose cells, if that is unclear.", "--quoting/--no-quoting"),
    ]
    encoding: Annotated[str, _reading("Such as cp1252 or utf-16.", show_default="utf-8")]
    errors: Annotated[str, _reading("replace or ignore bytes that do not decode.")]


class ReadingOptions(TableOptions, total=False):
    """How `Corpus.from_files` cuts files into documents."""

    unit: Annotated[
        Literal["line", "paragraph", "sentence", "file"],
        _reading(
            "line, paragraph, sentence or file. By default a file gives lines, and a folder files."
        ),
    ]
    language: Annotated[
        str, _reading("That of the sentences, if not the stemmer's or stop list's.")
    ]
    column: Annotated[
        list[Any],
        _reading(
            "Take this column of CSV, TSV, JSON, Parquet or CoNLL-U: a name such as lemma, a path "
            "such as meta.body, or a position from 0. Repeat it to join several."
        ),
    ]
    name_column: Annotated[Any, _reading("The column that names each document.")]


class Kept(TypedDict, total=False):
    """What `Corpus.from_files` is to keep beside the words."""

    label_columns: tuple[Any, ...]
    keep_text: bool
    keep_positions: bool | None


@dataclass
class TextSource:
    """The options for reading files. Lists of words are read before the text."""

    reading: ReadingOptions
    no_header: Annotated[
        bool, _reading("The first row is a record, and columns are positions.")
    ] = False
    list_encoding: Annotated[str | None, _reading("That of lists of words, if not --encoding.")] = (
        None
    )

    def __post_init__(self) -> None:
        self._has_lists = False
        if "column" in self.reading:
            self.reading["column"] = list(map(self._column, self.reading["column"]))
        elif self.no_header:
            raise typer.BadParameter("--no-header needs --column")
        if "name_column" in self.reading:
            self.reading["name_column"] = self._column(self.reading["name_column"])

    def texts(
        self, files: list[str], space: models.AnySpace, label: str | None = None
    ) -> tuple[list[str], Sequence[Hashable], "Labels"]:
        """Return documents as written, their names or a range, and their labels, ``label`` too."""
        from firth.text.corpus.reading import labels_of_files

        reader = self.reader(files, label, space.tokenizer)
        texts = list(reader.texts())
        return texts, reader.names() or range(len(texts)), labels_of_files(reader)

    def reader(
        self, files: list[str], label: str | None = None, tokenizer: "firth.Tokenizer | None" = None
    ) -> "FileReader":
        """Return what reads some files of text, and lists a label of theirs."""
        from firth.text.io.files import FileReader
        from firth.text.io.options import ReadOptions

        if saved := next(filter(is_saved, files), None):
            raise InvalidValueError(
                f"{saved} is a saved file, and this command needs the text itself"
            )
        self.check_lists()
        options = ReadOptions(**self.reading, label_columns=self.columns(None, [label]))
        return FileReader(files, options, tokenizer)

    def columns(self, given: list[str] | None, needed: Iterable[str | None]) -> tuple[Any, ...]:
        """Return ``--label-columns``, or else the columns of the labels that other options name."""
        if given is None and "column" in self.reading:
            implicit = ("folder", "document" if self.reading.get("unit") == "sentence" else None)
            given = [name for name in dict.fromkeys(needed) if name and name not in implicit]
        return tuple(map(self._column, given or ()))

    def columns_among(self, labels: Iterable[str], files: list[str]) -> tuple[Any, ...]:
        """Return the columns of those labels that all of some tables have."""
        from firth.text.io.tables.columns import column_names

        labels = [label for label in labels if label != "folder"]
        is_stored = all(Path(name).is_file() or Path(name).is_dir() for name in files)
        if not (labels and "column" in self.reading and is_stored):  # a pipe is not looked into
            return ()
        how = self.reading.get("encoding", "utf-8-sig"), self.reading.get("errors", "strict")
        headers = [column_names(name, *how) for name in files]
        return self.columns(None, [x for x in labels if all(x in header for header in headers)])

    def lines(self, name: str, encoding: str | None = None) -> list[str]:
        """Return the lines of a list that are not blank. ``encoding`` replaces ``--encoding``."""
        from firth.text.io.tables.lists import read_lines

        if is_saved(name):
            raise InvalidValueError(f"{name} is a saved file, and not a list")
        return [line for line in read_lines(name, *self._decoding(encoding)) if line.strip()]

    def words(self, name: str) -> list[str]:
        """Return the words of a saved file, or of a list of them, perhaps with their counts."""
        from firth.text.io.tables.lists import read_words

        if is_saved(name):
            return list(firth.load(name, mmap=True).vocabulary)
        return list(map(unguarded, read_words(name, *self._decoding())))

    def frequencies(self, files: list[str]) -> Counter[str]:
        """Return the sum of some frequency lists, which is empty if the files hold text."""
        from firth.text.io.tables.lists import read_frequencies

        total, texts = Counter[str](), []
        for name in files:
            is_text = is_saved(name) or self._has_column(name)
            counts = None if is_text else read_frequencies(name, *self._decoding())
            texts += [name] * (counts is None)
            for word, count in (counts or {}).items():
                total[unguarded(word)] += count
        if total and texts:
            raise InvalidValueError(f"{texts[0]} holds text, and cannot go with a frequency list")
        return total

    def phrases(self, name: str) -> Sequence[str | tuple[str, ...]]:
        """Return a phrase a line, or the pairs of tokens that ``firth collocations`` wrote."""
        from firth.text.io.tables.columns import TableFiles, read_columns

        if Path(name).suffix.lower() not in (".csv", ".tsv", ".json"):
            return _pairs_in(lines := self.lines(name), name) or lines
        quoting, columns = None if name.lower().endswith(".json") else True, {"phrases": _PAIR}
        encoding, errors = self._decoding("utf-8-sig")
        table = read_columns(TableFiles(name, None, quoting, encoding, errors), columns)
        sides = ([unguarded(str(word or "")) for word in side] for side in table.values())
        return list(zip(*sides, strict=True))

    def check_lists(self) -> None:
        """Refuse ``--list-encoding`` if no list has been read."""
        if self.list_encoding and not self._has_lists:
            raise typer.BadParameter("--list-encoding has no effect without a list of words")

    def _has_column(self, name: str) -> bool:
        from firth.text.io.tables.columns import column_names

        if "column" not in self.reading or not Path(name).is_file():
            return False
        first = str(self.reading["column"][0]).partition(".")[0].casefold()
        with suppress(InvalidValueError):  # it is no table
            header = column_names(name, *self._decoding())
            return first.isdecimal() or first in map(str.casefold, header)
        return False

    def _decoding(self, encoding: str | None = None) -> tuple[str, str]:
        self._has_lists = True
        encoding = self.list_encoding or encoding or self.reading.get("encoding", "utf-8-sig")
        return encoding, self.reading.get("errors", "strict")

    def _column(self, text: str) -> str | int:
        from firth.text.io.options import NameOrPosition

        if text.isdecimal() and len(text) < 10:
            return int(text) if self.no_header else NameOrPosition(text)
        if self.no_header:
            raise typer.BadParameter(f"--no-header takes columns as positions from 0, not {text!r}")
        return text


def _pairs_in(lines: list[str], name: str) -> list[tuple[str, ...]]:
    """Return the pairs, if some lines are the output of ``firth collocations``."""
    from firth.text.io.tables.lists import parse_list

    def fits(cells: list[str]) -> bool:
        return len(cells) == 4 and cells[2].isdecimal()

    if "".join(lines[:2]).startswith('[{"first":'):
        raise InvalidValueError(f"{name} holds collocations as JSON, so its name must end in .json")
    if not (lines and tuple(re.findall(r"\w+", lines[0])) == firth.Collocation._fields):
        return []
    rows = parse_list(lines, name, fits, 4, "two words, a count and a score").rows
    return [tuple(map(unguarded, cells[:2])) for cells in rows.values()]


def is_saved(name: str) -> bool:
    """Tell a file that firth may have saved from one of text."""
    from firth.formats.archive import is_model

    path = Path(name)  # a pipe is not looked into, as that would use it up
    return name != "-" and path.is_file() and (path.suffix == ".npz" or is_model(path))
