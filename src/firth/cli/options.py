"""The arguments and options that commands share. `firth.cli.app.command` explains the groups."""

import re
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, Literal, TypedDict

import typer

from firth.cli.app import option

label_option = partial(option, rich_help_panel="Labels and phrases")
comparing_option = partial(option, rich_help_panel="Comparing")
counting_option = partial(option, rich_help_panel="Counting and weighting")
_pruning = partial(option, rich_help_panel="Leaving words out")

_SPAN = re.compile(r"\s*(\d+(?![\da-z])|\d{1,8})(s|min|h|d|w|)\s*")
_UNITS: dict[str, Any] = {"": 1, "s": timedelta(seconds=1), "min": timedelta(minutes=1)} | {
    "h": timedelta(hours=1),
    "d": timedelta(days=1),
    "w": timedelta(weeks=1),
}


def number(text: str) -> float:
    """Parse an integer as one, since the library tells counts from shares by their type."""
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number") from None


def _window(text: str) -> object:
    """Parse ``document``, or one or two radii or spans of time, such as ``30d`` or ``0,12h``."""
    spans = [_SPAN.fullmatch(side) for side in text.split(",")]
    if len(spans) > 2 or not all(spans):
        if text == "document":
            return text
        raise typer.BadParameter(
            f"{text!r} is not a whole number or a time like 30d, nor two with a comma"
        )
    sides = [int(n) * _UNITS[unit] for n, unit in (span.groups() for span in spans if span)]
    return sides[0] if len(sides) == 1 and text[-1].isalpha() else (sides[0], sides[-1])


def as_typed(value: object) -> str:
    """Spell a value as the parsers here read it: ``3`` for ``(3, 3)``, and ``30d`` for a span."""
    if isinstance(value, tuple):
        return ",".join(dict.fromkeys(map(as_typed, value)))
    if isinstance(value, timedelta):
        unit = next((unit for unit in ("d", "h", "min") if not value % _UNITS[unit]), "s")
        return f"{value // _UNITS[unit]}{unit}"
    return repr(value)


def _decay(text: str) -> object:
    if text.isalpha() and text not in ("flat", "harmonic", "linear"):
        raise typer.BadParameter(f"{text!r} is not flat, harmonic, linear or a list of weights")
    return text if text.isalpha() else list(map(number, text.split(",")))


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
Best = Annotated[int, option("How many results.", "-k", min=1)]
AllOrBest = Annotated[int | None, option("How many results.", "-k", min=1, show_default="all")]
Threads = Annotated[int | None, option("How many threads.", min=1, show_default="all cores")]
ByRow = Annotated[bool, option("Take documents by row number, from 0, and not by name.")]
Method = Annotated[Literal["add", "mul"], option("add for 3CosAdd, or mul for 3CosMul.")]
KeepText = Annotated[bool, option("Keep the text as written, for concordances.")]
KeepPositions = Annotated[
    bool | None,
    option(
        "Keep a gap for each word left out even under PPMI, or close the text up for good.",
        "--keep-positions/--no-keep-positions",
    ),
]
LabelColumns = Annotated[
    list[str] | None, label_option("A column to keep as a label. May be repeated.")
]
Where = Annotated[
    list[str] | None,
    label_option("Only documents with this label, such as folder=comedy.", metavar="LABEL=VALUE"),
]
Window = Annotated[
    Any,
    counting_option(
        "Words on each side: a radius, LEFT,RIGHT, or 'document'. For events, a time such as 30d.",
        metavar="N[,N]",
        parser=_window,
    ),
]
MetricOption = Annotated[
    Literal["cosine", "dot", "jaccard", "containment", "euclidean"],
    comparing_option("cosine, dot, jaccard, containment or euclidean."),
]
Threshold = Annotated[float | None, option("The lowest score to report.")]
Shrink = Annotated[float, comparing_option("Add this to the denominator of the score.")]
Groups = Annotated[
    str | None,
    comparing_option("Compare only documents that agree in this label.", metavar="LABEL"),
]
Decay = Annotated[
    Any,
    counting_option(
        "How distance weighs: flat, harmonic, linear, or a list such as 1,0.5.", parser=_decay
    ),
]


def radii(window: Any, decay: object = None) -> tuple[int, int] | None:
    """Return ``--window`` as the library takes it."""
    if window == "document" and decay not in (None, "flat"):
        raise typer.BadParameter("--window document has no distances, so --decay must be flat")
    return None if window == "document" else window


class PpmiOptions(TypedDict, total=False):
    """The arguments of `ppmi`."""

    add_k: Annotated[float, counting_option("PPMI adds this to every count.")]
    alpha: Annotated[float, counting_option("PPMI's smoothing of contexts.", show_default="0.75")]
    shift: Annotated[float, counting_option("PPMI loses the logarithm of this.", show_default="1")]


class CountLimits(TypedDict, total=False):
    """The limits that `WordSpace.fit` and `Corpus.prune` both take."""

    min_count: Annotated[int, _pruning("The fewest occurrences of a word.", min=0)]
    max_size: Annotated[int, _pruning("Keep so many of the commonest words.", min=1)]


class PruningOptions(CountLimits, total=False):
    """The limits of `Corpus.prune`."""

    min_df: Annotated[
        float,
        _pruning(
            "The fewest documents with a word: 2, or 0.1 as a share.", metavar="N", parser=number
        ),
    ]
    max_df: Annotated[
        float, _pruning("The most documents with a word, likewise.", metavar="N", parser=number)
    ]


class NeighborOptions(TypedDict, total=False):
    """The arguments that `topk` shares with the spaces."""

    threshold: Threshold
    metric: MetricOption
    shrink: Shrink
