"""The options that shape a model."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

from firth.cli.options import Group, number, option, pair

Measure = Literal["pmi", "npmi", "t", "dice", "llr", "chi2", "signed_llr", "logdice"]
MEASURE_NAMES = "pmi, npmi, t, dice, logdice, llr, signed_llr or chi2."


def _window(text: str) -> object:
    return text if text == "document" else pair(text)


def _decay(text: str) -> object:
    if text.isalpha() and text not in ("flat", "harmonic", "linear"):
        raise typer.BadParameter(f"{text!r} is not flat, harmonic, linear or a list of weights")
    return text if text.isalpha() else list(map(number, text.split(",")))


def _counting(help: str, **settings: Any) -> Any:
    return option(help, panel="Counting and weighting", **settings)


@dataclass
class Counting(Group):
    """What counts as a word's context."""

    window: Annotated[
        Any,
        _counting(
            "Words on each side: a radius, LEFT,RIGHT, or 'document'.",
            metavar="N[,N]",
            parser=_window,
            show_default="5",
        ),
    ] = None
    decay: Annotated[
        Any,
        _counting(
            "How distance weighs: flat, harmonic, linear, or a list such as 1,0.5.",
            metavar="NAME",
            parser=_decay,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.window == "document" and self.decay not in (None, "flat"):
            raise typer.BadParameter("--window document has no distances, so --decay must be flat")

    @property
    def given(self) -> dict[str, Any]:
        return super().given | ({"window": None} if self.window == "document" else {})


@dataclass
class WordWeighting(Group):
    """How `WordSpace.fit` weighs counts."""

    weighting: Annotated[
        Literal["ppmi", "count", Measure] | None,
        _counting(f"ppmi, count, {MEASURE_NAMES}", metavar="NAME", show_default="ppmi"),
    ] = None
    alpha: Annotated[
        float | None, _counting("PPMI's smoothing of contexts.", metavar="X", show_default="0.75")
    ] = None
    shift: Annotated[
        float | None, _counting("PPMI loses the logarithm of this.", metavar="X", show_default="1")
    ] = None
    subsample: Annotated[
        float | None, _counting("Discount words above this frequency, or none at 0.", metavar="X")
    ] = None
    positional: Annotated[
        bool | None,
        option(
            "Keep contexts apart by side and nearness, to tell similar words from related ones.",
            "--positional",
            panel="Counting and weighting",
        ),
    ] = None


@dataclass
class TermWeighting(Group):
    """How `DocumentSpace.fit` weighs counts."""

    weighting: Annotated[
        Literal["tfidf", "bm25", "count"] | None,
        _counting("tfidf, bm25 or count.", metavar="NAME", show_default="tfidf"),
    ] = None
    tf: Annotated[
        Literal["sublinear", "log10", "raw", "binary"] | None,
        _counting("sublinear, log10, raw or binary.", metavar="NAME", show_default="sublinear"),
    ] = None
    idf: Annotated[
        Literal["smooth", "log10", "ln", "log2"] | None,
        _counting("smooth, log10, ln or log2.", metavar="NAME", show_default="smooth"),
    ] = None
    k1: Annotated[
        float | None, _counting("BM25's saturation.", metavar="X", show_default="1.5")
    ] = None
    b: Annotated[
        float | None, _counting("BM25's regard for length.", metavar="X", show_default="0.75")
    ] = None


def _dense(help: str, **settings: Any) -> Any:
    return option(help, panel="Dense vectors", **settings)


@dataclass
class Reduction(Group):
    """The arguments of `WordSpace.reduce`."""

    dim: Annotated[int | None, _dense("Reduce to so many dimensions by SVD.", min=1)] = None
    singular_power: Annotated[
        float | None, _dense("The power of the singular values.", metavar="X", min=0)
    ] = None
    add_contexts: Annotated[
        float | None, _dense("How much of the context vectors to add.", metavar="X", min=0)
    ] = None
    subwords: Annotated[
        bool | None,
        option(
            "Let spelling help rare words, and unknown ones.", "--subwords", panel="Dense vectors"
        ),
    ] = None
    seed: Annotated[int | None, _dense("Of the SVD's random start.", min=0)] = None
