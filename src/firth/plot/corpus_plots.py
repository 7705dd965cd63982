"""Pictures of what a corpus says about its words."""

import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from firth.arrays import Array
from firth.engine.core.checks import check_iterable, whole_number
from firth.engine.core.threads import thread_count
from firth.errors import InvalidTypeError, InvalidValueError
from firth.pickling import public
from firth.plot import drawing
from firth.plot.drawing import MOST_TICKS, PLAIN, SLANTED, new_axes, remark, share, shortened
from firth.results.display import spelled
from firth.spaces.corpus_counts import check_corpus
from firth.spaces.statistics.keyness import Keyword
from firth.text.arguments import strings
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.labels import ByLabel
from firth.text.corpus.lookup.occurrences import Match, listed_words, occurrences

_MOST_NAMES = 60  # documents whose names still fit under a dispersion plot
_MOST_MARKS = 60  # values of a trend that each still get a marker
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2}([T ][0-9:.]+)?)?")
_PLACES = 4000  # across a dispersion plot; marks that lie closer are drawn once


@public
def keyness(
    keywords: Sequence[Keyword],
    k: int = 10,
    *,
    names: tuple[str, str] = ("target", "reference"),
    ax: Axes | None = None,
) -> Axes:
    """Draw bars for the words that most mark the target, and for those that mark the reference.

    Args:
        keywords: The result of `firth.keyness`, without its ``k``, so that it has both sides.
        k: How many words to draw for each side, at most.
        names: What the legend calls the two corpora.

    Returns:
        The axes.

    Raises:
        TypeError: ``keywords`` is no result of `firth.keyness`.
        ValueError: ``k`` is not between 1 and 50.

    >>> import firth
    >>> comedy, history = (firth.Corpus.from_texts([text]) for text in ("wit wit war", "war war"))
    >>> ax = keyness(firth.keyness(comedy, history, min_count=1))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['wit', 'war']
    """
    k = whole_number("k", k, minimum=1, maximum=MOST_TICKS // 2)
    check_iterable("keywords", keywords, "keywords")
    if not all(isinstance(keyword, Keyword) for keyword in keywords):
        raise InvalidTypeError("keywords must be the result of firth.keyness")
    if len(titles := shortened(strings("names", names))) != 2:
        raise InvalidValueError(f"names must name the two corpora, not be {names!r}")
    strongest = sorted(keywords, key=lambda keyword: -abs(keyword.score))
    sides = _sides(strongest)
    ours = list(compress(strongest, sides > 0))[:k]
    theirs = list(compress(strongest, sides < 0))[:k][::-1]
    shown = ours + theirs

    ax = ax or new_axes(6.4, 1.2 + 0.26 * max(len(shown), 1))
    bars = [
        ax.barh(np.arange(len(side)) + first, [sign * abs(each.score) for each in side], color=ink)
        for side, first, sign, ink in ((ours, 0, 1, "C0"), (theirs, len(ours), -1, "C1"))
    ]
    for drawn, side in zip(bars, (ours, theirs), strict=True):
        counts = [f"{each.target:,} : {each.reference:,}" for each in side]
        ax.bar_label(drawn, counts, padding=3, size="small")
    ax.set_yticks(range(len(shown)), shortened(keyword.word for keyword in shown), **PLAIN)
    ax.set_xlabel(f"keyness, with the counts in {titles[0]} : {titles[1]}", **PLAIN)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.25)
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    for text in ax.legend(bars, titles, loc="lower right", frameon=False).get_texts():
        text.set(**PLAIN)
    remark(ax, share(len(shown), len(keywords), "word"))
    return ax


def _sides(keywords: list[Keyword]) -> Array:
    """Return 1 for a word of the target, and -1 for one of the reference.

    A signed score says which. It mostly agrees with the counts, but under Welch's t a long
    document can tip those the other way. Other scores leave it to the counts.
    """
    scores, ratios = np.sign([(each.score, each.log_ratio) for each in keywords]).reshape(-1, 2).T
    is_signed = (scores < 0).any() and np.mean(scores == ratios) > 2 / 3
    return scores if is_signed else ratios


@public
def dispersion(
    corpus: Corpus, words: Iterable[str], *, match: Match = "exact", ax: Axes | None = None
) -> Axes:
    """Draw a mark wherever each word occurs, along the documents laid end to end.

    Args:
        corpus: The text. If it has up to 60 documents, they are shaded in turn and named.
        words: Words or phrases, as for `Corpus.concordance`. Each gets a row.
        match: ``"exact"``, ``"glob"`` or ``"regex"``, likewise.

    Returns:
        The axes.

    Raises:
        ValueError: There are no words, or more than 100.
        TypeError: ``corpus`` is not a `Corpus`.

    >>> from firth import Corpus
    >>> ax = dispersion(Corpus.from_texts(["the fool", "the king"]), ["the"])
    >>> ax.get_yticklabels()[0].get_text()
    'the (2)'
    """
    words, size = _checked_words(corpus, words), max(len(corpus.tokens), 1)
    places = [
        occurrences(corpus.contents, word, match, thread_count(None)).starts for word in words
    ]

    named = 1 < len(corpus) <= _MOST_NAMES
    ax = ax or new_axes(10, (1.6 if named else 0.9) + 0.4 * len(words))
    for row, starts in enumerate(places):
        distinct = np.unique(starts * _PLACES // size, return_index=True)[1]
        ax.vlines(starts[distinct] + 0.5, row - 0.35, row + 0.35, linewidth=0.5)
    titles = zip(shortened(words), places, strict=True)
    ax.set_yticks(range(len(words)), [f"{word} ({len(at):,})" for word, at in titles], **PLAIN)
    if named:
        starts, stops = corpus.offsets[:-1], corpus.offsets[1:]
        for start, stop in zip(starts[1::2], stops[1::2], strict=True):
            ax.axvspan(start, stop, color="0.92", linewidth=0, zorder=0)
        ax.set_xticks((starts + stops) / 2, shortened(corpus.names), size=8, **SLANTED)
    else:
        ax.set_xlabel("position in the corpus, in tokens")
    ax.set(xlim=(0, size), ylim=(len(words) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    return ax


@public
def trend(corpus: Corpus, words: Iterable[str], by: ByLabel, *, ax: Axes | None = None) -> Axes:
    """Draw ``corpus.frequencies(words=words, by=by)``: each word's rate for each value of a label.

    Numbers and dates, also those that were read as text, give a line for each word. Other values
    have no order, and give bars.

    Args:
        corpus: The text.
        words: Words or phrases, as for `Corpus.concordance`.
        by: The name of a label, or a value for each document. Those that have none are left out.

    Returns:
        The axes.

    Raises:
        ValueError: There are no words or no values, or over 100 words or groups of bars.
        KeyError: There is no such label.

    >>> from firth import Corpus
    >>> corpus = Corpus.from_texts(["war war", "war and peace now"], labels={"year": [1812, 1815]})
    >>> trend(corpus, ["war"], "year").lines[0].get_xydata().tolist()
    [[1812.0, 1000000.0], [1815.0, 250000.0]]
    """
    words, groups = _checked_words(corpus, words), corpus.labels.resolve("by", by, len(corpus))
    table = corpus.frequencies(words=words, by=groups.listed)
    known = [row for row, value in enumerate(table.rows) if value is not None]
    values, rates = [table.rows[row] for row in known], table.values[known]
    places = _on_a_scale(values)
    if not values or (places is None and len(values) > MOST_TICKS):
        raise InvalidValueError(
            f"by must hold numbers, dates, or 1 to {MOST_TICKS} other values, not {len(values):,}"
        )

    ax, styles = ax or new_axes(9, 4.5), drawing.group_styles(len(words))
    drawn: list[Any] = []
    for at, (colour, marker) in enumerate(styles):
        if places is None:
            lefts = np.arange(len(values)) - 0.4 + 0.8 * at / len(words)
            drawn += [ax.bar(lefts, rates[:, at], 0.8 / len(words), align="edge", color=colour)]
        else:
            order, every = np.argsort(places), -(-len(values) // _MOST_MARKS)
            [line] = ax.plot(places[order], rates[order, at], color=colour, linewidth=1.2)
            line.set(
                marker="" if every > 1 and marker == "o" else marker, markersize=4, markevery=every
            )
            drawn += [line]
    if places is None:
        names = shortened(values)
        ax.set_xticks(range(len(names)), names, **(SLANTED if len("".join(names)) > 60 else PLAIN))
    elif places.dtype.kind == "M":
        ticks = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
    elif not (places % 1).any():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        ax.ticklabel_format(axis="x", useOffset=False)
    ax.set_xlabel(by if isinstance(by, str) else "", **PLAIN)
    ax.set_ylabel("per million words")
    ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)
    drawing.legend_beside(ax, drawn, words)
    remark(ax, share(int((~groups.missing).sum()), len(corpus), "document"))
    return ax


def _checked_words(corpus: Corpus, words: Iterable[str]) -> list[Any]:
    check_corpus(corpus)
    if not 1 <= len(listed := listed_words(corpus.contents, "words", words)) <= MOST_TICKS:
        raise InvalidValueError(f"this plot takes 1 to {MOST_TICKS} words, not {len(listed)}")
    return listed


def _on_a_scale(values: list[Hashable]) -> Array | None:
    """Return values as numbers or as times, if they all are or spell such."""
    texts = list(map(spelled, values))
    if all(type(value) in (int, float) for value in values) or all(map(_NUMBER.fullmatch, texts)):
        return np.array(texts, float)
    local = [re.sub(r"(Z|[-+]\d\d:\d\d)$", "", text) for text in texts]
    with suppress(ValueError):  # such as a thirteenth month
        return np.array(local, "datetime64[us]") if all(map(_DATE.fullmatch, local)) else None
    return None
