"""The arguments and options that commands share. `firth.cli.app.command` explains the groups."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import typer

from firth.cli.app import option

reading_option = partial(option, rich_help_panel="Reading files")
label_option = partial(option, rich_help_panel="Labels and phrases")
comparing_option = partial(option, rich_help_panel="Comparing")
_splitting = partial(option, rich_help_panel="Splitting words")
_pruning = partial(option, rich_help_panel="Leaving words out")
_counting = partial(option, rich_help_panel="Counting and weighting")
_dense = partial(option, rich_help_panel="Dense vectors")


def _number(text: str) -> float:
    """Parse an integer as one, since the library tells counts from shares by their type."""
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number") from None


def _pair(text: str) -> tuple[int, int]:
    """Parse ``1,2``, or ``3`` for ``3,3``."""
    sizes = text.split(",")
    if len(sizes) > 2 or not all(size.strip().isdecimal() for size in sizes):
        raise typer.BadParameter(f"{text!r} is not a whole number, or two with a comma between")
    return int(sizes[0]), int(sizes[-1])


def _sizes(text: str) -> tuple[int, int]:
    least, most = _pair(text)
    if not 1 <= least <= most:
        raise typer.BadParameter("it takes sizes of at least 1, the smaller first")
    return least, most


def _window(text: str) -> object:
    return text if text == "document" else _pair(text)


def radii(window: Any) -> tuple[int, int] | None:
    """Return ``--window`` as the library takes it."""
    return None if window == "document" else window


def _decay(text: str) -> object:
    if text.isalpha() and text not in ("flat", "harmonic", "linear"):
        raise typer.BadParameter(f"{text!r} is not flat, harmonic, linear or a list of weights")
    return text if text.isalpha() else list(map(_number, text.split(",")))


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


Measure = Literal["pmi", "npmi", "t", "dice", "llr", "chi2", "signed_llr", "logdice"]
MEASURE_NAMES = "pmi, npmi, t, dice, logdice, llr, signed_llr or chi2."

Files = Annotated[
    list[str],
    typer.Argument(metavar="FILES", help="Files, folders, saved corpora, or - for stdin."),
]
Texts = Annotated[
    list[str], typer.Argument(metavar="FILES", help="Files or folders of texts, or - for stdin.")
]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A file that firth saved.")]
Document = Annotated[str, typer.Argument(metavar="DOCUMENT", help="Its name or row.")]
Destination = Annotated[Path, option("The file to write.", "-o", "--output", metavar="FILE")]
Best = Annotated[int, option("How many results.", "-k", min=1)]
AllOrBest = Annotated[int | None, option("How many results.", "-k", min=1, show_default="all")]
Threads = Annotated[int | None, option("How many threads.", min=1, show_default="all cores")]
ByRow = Annotated[bool, option("Take documents by row number, from 0, and not by name.", "--row")]
Method = Annotated[
    Literal["add", "mul"], option("add for 3CosAdd, or mul for 3CosMul.", metavar="NAME")
]
KeepText = Annotated[bool, option("Keep the text as written, for concordances.", "--keep-text")]
KeepPositions = Annotated[
    bool | None,
    _pruning("Leave a gap for each word that is left out, even under PPMI.", "--keep-positions"),
]
LabelColumns = Annotated[
    list[str] | None, label_option("A column to keep as a label. May be repeated.", metavar="NAME")
]
Where = Annotated[
    list[str] | None,
    label_option("Only documents with this label, such as folder=comedy.", metavar="LABEL=VALUE"),
]
Window = Annotated[
    Any,
    _counting(
        "Words on each side: a radius, LEFT,RIGHT, or 'document'.", metavar="N[,N]", parser=_window
    ),
]
MetricOption = Annotated[
    Literal["cosine", "dot", "jaccard"], comparing_option("cosine, dot or jaccard.", metavar="NAME")
]
Shrink = Annotated[
    float, comparing_option("Add this to the denominator of the score.", metavar="X")
]
Groups = Annotated[
    str | None,
    comparing_option("Compare only documents that agree in this label.", metavar="LABEL"),
]


class ReadingOptions(TypedDict, total=False):
    """How `Corpus.from_files` cuts files into documents."""

    unit: Annotated[
        Literal["line", "paragraph", "sentence", "file"],
        reading_option(
            "line, paragraph, sentence or file. By default a file gives lines, and a folder files.",
            metavar="NAME",
        ),
    ]
    column: Annotated[
        list[Any],
        reading_option(
            "Read CSV, TSV, JSON or Parquet, and take this column: a name, a path such as "
            "meta.body, or a position from 0. Repeat it to join several.",
            metavar="NAME",
            parser=str,
        ),
    ]
    name_column: Annotated[
        Any, reading_option("The column that names each document.", metavar="NAME", parser=str)
    ]
    delimiter: Annotated[
        str,
        reading_option(
            "What separates cells, if not , or ; or tab.", metavar="CHAR", parser=_delimiter
        ),
    ]
    quoting: Annotated[
        bool,
        reading_option(
            "Whether quotes enclose cells, if that is unclear.", "--quoting/--no-quoting"
        ),
    ]
    encoding: Annotated[
        str, reading_option("Such as cp1252 or utf-16.", metavar="NAME", show_default="utf-8")
    ]
    errors: Annotated[
        str,
        reading_option(
            "replace or ignore bytes that do not decode.", metavar="NAME", show_default="strict"
        ),
    ]


class TokenizerOptions(TypedDict, total=False):
    """The arguments of `Tokenizer`."""

    lowercase: Annotated[
        bool,
        _splitting("Ignore letter case.", "--lowercase/--no-lowercase", show_default="lowercase"),
    ]
    strip_accents: Annotated[
        bool, _splitting("Take accents and vowel points off letters.", "--strip-accents")
    ]
    joiners: Annotated[
        str, _splitting("""Characters to keep inside words, such as "'-".""", metavar="CHARS")
    ]
    stopwords: Annotated[
        Any,
        _splitting(
            "Words to leave out: a file, or a language such as english.",
            metavar="FILE|NAME",
            parser=str,
        ),
    ]
    stemmer: Annotated[
        str, _splitting("Cut words to their stems in a language, such as german.", metavar="NAME")
    ]
    pattern: Annotated[
        str, _splitting("A regular expression whose matches are the words.", metavar="REGEX")
    ]
    analyzer: Annotated[
        Literal["word", "char"],
        _splitting("What --ngrams counts: word or char.", metavar="NAME", show_default="word"),
    ]
    ngrams: Annotated[
        Any, _splitting("The sizes of n-grams, such as 3 or 1,2.", metavar="N[,N]", parser=_sizes)
    ]


class CountLimits(TypedDict, total=False):
    """The limits that `WordSpace.fit` and `Corpus.prune` both take."""

    min_count: Annotated[int, _pruning("The fewest occurrences of a word.", min=0)]
    max_size: Annotated[int, _pruning("Keep so many of the commonest words.", min=1)]


class PruningOptions(CountLimits, total=False):
    """The limits of `Corpus.prune`."""

    min_df: Annotated[
        float,
        _pruning(
            "The fewest documents with a word: 2, or 0.1 as a share.", metavar="N", parser=_number
        ),
    ]
    max_df: Annotated[
        float, _pruning("The most documents with a word, likewise.", metavar="N", parser=_number)
    ]


class DecayOption(TypedDict, total=False):
    """How a window weighs its words."""

    decay: Annotated[
        Any,
        _counting(
            "How distance weighs: flat, harmonic, linear, or a list such as 1,0.5.",
            metavar="NAME",
            parser=_decay,
        ),
    ]


def check_decay(window: object, decay: DecayOption) -> None:
    """Refuse a decay that the window has no use for."""
    if window == "document" and decay.get("decay", "flat") != "flat":
        raise typer.BadParameter("--window document has no distances, so --decay must be flat")


class PpmiOptions(TypedDict, total=False):
    """The arguments of `ppmi`."""

    alpha: Annotated[
        float, _counting("PPMI's smoothing of contexts.", metavar="X", show_default="0.75")
    ]
    shift: Annotated[
        float, _counting("PPMI loses the logarithm of this.", metavar="X", show_default="1")
    ]


class WordWeightOptions(PpmiOptions, total=False):
    """How `WordSpace.fit` weighs counts."""

    weighting: Annotated[
        Literal["ppmi", "count", Measure],
        _counting(f"ppmi, count, {MEASURE_NAMES}", metavar="NAME", show_default="ppmi"),
    ]
    subsample: Annotated[
        float, _counting("Discount words above this frequency, or none at 0.", metavar="X")
    ]
    positional: Annotated[
        bool,
        _counting(
            "Keep contexts apart by side and nearness, to tell similar words from related ones.",
            "--positional",
        ),
    ]


class TermWeightOptions(TypedDict, total=False):
    """How `DocumentSpace.fit` weighs counts."""

    weighting: Annotated[
        Literal["tfidf", "bm25", "count"],
        _counting("tfidf, bm25 or count.", metavar="NAME", show_default="tfidf"),
    ]
    tf: Annotated[
        Literal["sublinear", "log10", "raw", "binary"],
        _counting("sublinear, log10, raw or binary.", metavar="NAME", show_default="sublinear"),
    ]
    idf: Annotated[
        Literal["smooth", "log10", "ln", "log2"],
        _counting("smooth, log10, ln or log2.", metavar="NAME", show_default="smooth"),
    ]
    k1: Annotated[float, _counting("BM25's saturation.", metavar="X", show_default="1.5")]
    b: Annotated[float, _counting("BM25's regard for length.", metavar="X", show_default="0.75")]


class SvdOptions(TypedDict, total=False):
    """The arguments of `DocumentSpace.reduce`."""

    dim: Annotated[int, _dense("Reduce to so many dimensions by SVD.", min=1)]
    seed: Annotated[int, _dense("Of the SVD's random start.", min=0)]


class WordSvdOptions(TypedDict, total=False):
    """The further arguments of `WordSpace.reduce`."""

    singular_power: Annotated[
        float, _dense("The power of the singular values.", metavar="X", min=0)
    ]
    add_contexts: Annotated[
        float, _dense("How much of the context vectors to add.", metavar="X", min=0)
    ]
    subwords: Annotated[
        bool, _dense("Let spelling help rare words, and unknown ones.", "--subwords")
    ]
