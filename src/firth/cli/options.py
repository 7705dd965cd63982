"""The arguments and options that commands share.

An option that is not given is ``None`` and is not passed on, so defaults live only in the library.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


class Group:
    """Options that go to one call of the library, under their own names."""

    @property
    def given(self) -> dict[str, Any]:
        """The options that the user set."""
        return given(**vars(self))


def given(**options: Any) -> dict[str, Any]:
    """Return the options that the user set."""
    return {name: value for name, value in options.items() if value is not None}


def option(help: str, *names: str, panel: str | None = None, **settings: Any) -> Any:
    """Declare an option. ``show_default`` may spell out the library's default."""
    settings.setdefault("metavar", "N" if "min" in settings else "")
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


def number(text: str) -> float:
    """Parse an integer as one, since the library tells counts from shares by their type."""
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number") from None


def pair(text: str) -> tuple[int, int]:
    """Parse ``1,2``, or ``3`` for ``3,3``."""
    sizes = text.split(",")
    if len(sizes) > 2 or not all(size.strip().isdecimal() for size in sizes):
        raise typer.BadParameter(f"{text!r} is not a whole number, or two with a comma between")
    return int(sizes[0]), int(sizes[-1])


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _reading(help: str, *names: str, **settings: Any) -> Any:
    return option(help, *names, panel="Reading files", **settings)


@dataclass
class Reading(Group):
    """How files are cut into documents."""

    unit: Annotated[
        Literal["line", "paragraph", "sentence", "file"] | None,
        _reading(
            "line, paragraph, sentence or file. By default a file gives lines, and a folder files.",
            metavar="NAME",
        ),
    ] = None
    column: Annotated[
        list[str] | None,
        _reading(
            "Read CSV, TSV, JSON or Parquet, and take this column: a name, a path such as "
            "meta.body, or a position from 0. Repeat it to join several.",
            metavar="NAME",
        ),
    ] = None
    name_column: Annotated[
        str | None, _reading("The column that names each document.", metavar="NAME")
    ] = None
    delimiter: Annotated[
        str | None,
        _reading("What separates cells, if not , or ; or tab.", metavar="CHAR", parser=_delimiter),
    ] = None
    no_header: Annotated[
        bool | None,
        _reading("The first row is a record, and columns are positions.", "--no-header"),
    ] = None
    quoting: Annotated[
        bool | None,
        _reading("Whether quotes enclose cells, if that is unclear.", "--quoting/--no-quoting"),
    ] = None
    encoding: Annotated[
        str | None, _reading("Such as cp1252 or utf-16.", metavar="NAME", show_default="utf-8")
    ] = None
    list_encoding: Annotated[
        str | None,
        _reading(
            "That of lists of words, if it differs.", metavar="NAME", show_default="--encoding"
        ),
    ] = None
    errors: Annotated[
        str | None,
        _reading(
            "replace or ignore bytes that do not decode.", metavar="NAME", show_default="strict"
        ),
    ] = None

    @property
    def given(self) -> dict[str, Any]:
        """The arguments of `Corpus.from_files` that the user set."""
        options = given(**vars(self) | {"no_header": None, "list_encoding": None})
        if self.no_header and not self.column:
            raise typer.BadParameter("--no-header needs --column")
        for name in options.keys() & {"column", "name_column", "label_columns"}:
            value = options[name]
            several = isinstance(value, list)
            options[name] = list(map(self._column, value)) if several else self._column(value)
        return options

    def _column(self, text: str) -> str | int:
        from firth.text.io.columns import NameOrPosition

        if text.isdecimal() and len(text) < 10:
            return int(text) if self.no_header else NameOrPosition(text)
        if self.no_header:
            raise typer.BadParameter(f"--no-header takes columns as positions from 0, not {text!r}")
        return text


def _words(help: str, *names: str, **settings: Any) -> Any:
    return option(help, *names, panel="Splitting words", **settings)


@dataclass
class Splitting(Group):
    """The arguments of `Tokenizer`."""

    lowercase: Annotated[
        bool | None,
        _words("Ignore letter case.", "--lowercase/--no-lowercase", show_default="lowercase"),
    ] = None
    strip_accents: Annotated[
        bool | None, _words("Take accents and vowel points off letters.", "--strip-accents")
    ] = None
    joiners: Annotated[
        str | None, _words("""Characters to keep inside words, such as "'-".""", metavar="CHARS")
    ] = None
    stopwords: Annotated[
        str | None,
        _words("Words to leave out: a file, or a language such as english.", metavar="FILE|NAME"),
    ] = None
    stemmer: Annotated[
        str | None,
        _words("Cut words to their stems in a language, such as german.", metavar="NAME"),
    ] = None
    pattern: Annotated[
        str | None, _words("A regular expression whose matches are the words.", metavar="REGEX")
    ] = None
    analyzer: Annotated[
        Literal["word", "char"] | None,
        _words("What --ngrams counts: word or char.", metavar="NAME", show_default="word"),
    ] = None
    ngrams: Annotated[
        Any, _words("The sizes of n-grams, such as 3 or 1,2.", metavar="N[,N]", parser=pair)
    ] = None

    def __post_init__(self) -> None:
        if self.ngrams and not 1 <= self.ngrams[0] <= self.ngrams[1]:
            raise typer.BadParameter("--ngrams takes sizes of at least 1, the smaller first")


def _pruning(help: str, *names: str, **settings: Any) -> Any:
    return option(help, *names, panel="Leaving words out", **settings)


@dataclass
class Pruning(Group):
    """The arguments of `Corpus.prune`."""

    min_count: Annotated[int | None, _pruning("The fewest occurrences of a word.", min=0)] = None
    max_size: Annotated[int | None, _pruning("Keep so many of the commonest words.", min=1)] = None
    min_df: Annotated[
        float | None,
        _pruning(
            "The fewest documents with a word: 2, or 0.1 as a share.", metavar="N", parser=number
        ),
    ] = None
    max_df: Annotated[
        float | None,
        _pruning("The most documents with a word, likewise.", metavar="N", parser=number),
    ] = None
    keep_positions: Annotated[
        bool | None, _pruning("Leave a gap for each word that is left out.", "--keep-positions")
    ] = None


Files = Annotated[
    list[str],
    typer.Argument(metavar="FILES", help="Files, folders, saved corpora, or - for stdin."),
]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A file that firth saved.")]
Destination = Annotated[Path, option("The file to write.", "-o", "--output", metavar="FILE")]
Best = Annotated[int, option("How many results.", "-k", min=1)]
AllOrBest = Annotated[int | None, option("How many results.", "-k", min=1, show_default="all")]
Threshold = Annotated[float | None, option("The lowest score to report.", metavar="X")]
Threads = Annotated[int | None, option("How many threads.", min=1, show_default="all cores")]
ByRow = Annotated[bool, option("Take documents by row number, from 0, and not by name.", "--row")]
Method = Annotated[
    Literal["add", "mul"], option("add for 3CosAdd, or mul for 3CosMul.", metavar="NAME")
]
