"""Score word vectors against people's ratings and on analogies."""

import math
from collections.abc import Iterable
from os import PathLike
from typing import NamedTuple

import numpy as np

from firth.engine.core.checks import choice, whole_number
from firth.engine.search.cosine import cosine
from firth.errors import InvalidTypeError
from firth.spaces.analogies import METHODS, Analogist
from firth.spaces.evaluation.judgments import read_analogies, read_pairs
from firth.spaces.words import WordSpace


class PairScore(NamedTuple):
    """How well cosines follow ratings, on the ``covered`` pairs of the ``total`` in a file."""

    spearman: float
    coverage: float
    covered: int
    total: int


class AnalogyScore(NamedTuple):
    """The share of right answers to the ``covered`` questions of the ``total`` in a file."""

    accuracy: float
    coverage: float
    covered: int
    total: int
    sections: dict[str, float]
    """The accuracy in each section that has a covered question."""


def evaluate_pairs(
    words: WordSpace, path: str | PathLike[str], *, encoding: str = "utf-8-sig"
) -> PairScore:
    """Return Spearman's correlation between cosines and the ratings in a file.

    Each line holds two words and a rating, separated by tabs, commas, semicolons or spaces. A title
    or header above them, empty lines and lines that start with ``#`` are skipped. Pairs with an
    unknown word are left out, which the coverage shows. The correlation is NaN if the remaining
    ratings or cosines do not vary.
    """
    from scipy.stats import spearmanr  # takes half a second to import

    _check_space(words)
    pairs = read_pairs(path, encoding)
    known = [(rows, pair.rating) for pair in pairs if (rows := _find(words, pair[:2], len(words)))]
    first, second = np.array([rows for rows, _ in known], int).reshape(-1, 2).T
    ratings = [rating for _, rating in known]
    cosines = cosine(words.vectors[first], words.vectors[second], paired=True).tolist()
    varied = len(set(ratings)) > 1 and len(set(cosines)) > 1
    correlation = float(spearmanr(ratings, cosines).statistic) if varied else math.nan
    return PairScore(correlation, len(known) / len(pairs), len(known), len(pairs))


def evaluate_analogies(
    words: WordSpace,
    path: str | PathLike[str],
    *,
    method: str = "add",
    max_size: int | None = None,
    encoding: str = "utf-8-sig",
) -> AnalogyScore:
    """Return how often the first answer of `WordSpace.analogy` is the one in a file.

    Each line holds ``a b c answer``, separated as for `evaluate_pairs`, or starts with ``:`` and
    names a section. ``max_size`` limits questions and answers to so many of the first words, which
    are the commonest. Questions with an unknown word are left out, which the coverage shows. The
    accuracy is NaN if none remains.
    """
    _check_space(words)
    choice("method", method, METHODS)
    size = len(words) if max_size is None else whole_number("max_size", max_size, minimum=1)
    sections = read_analogies(path, encoding)
    known = [
        (section, rows)
        for section, questions in sections.items()
        for question in questions
        if (rows := _find(words, question, size))
    ]
    vectors = words.vectors if size >= len(words) else words.vectors[:size]
    answers = Analogist(vectors).score([rows[:3] for _, rows in known], method)
    marks: dict[str, list[bool]] = {}
    for (section, rows), scores in zip(known, answers, strict=True):
        best = int(scores.argmax())
        marks.setdefault(section, []).append(best == rows[3] and bool(scores[best] > -np.inf))

    accuracy = sum(map(sum, marks.values())) / len(known) if known else math.nan
    by_section = {section: sum(right) / len(right) for section, right in marks.items()}
    total = sum(map(len, sections.values()))
    return AnalogyScore(accuracy, len(known) / total, len(known), total, by_section)


def _find(words: WordSpace, spellings: Iterable[str], size: int) -> list[int]:
    """Return the rows of some words, or nothing unless all are among the first ``size``."""
    rows = [words._rows.find(word) for word in spellings]
    known = [row for row in rows if row is not None and row < size]
    return known if len(known) == len(rows) else []


def _check_space(words: object) -> None:
    if not isinstance(words, WordSpace):
        raise InvalidTypeError(f"words must be a WordSpace, not a {type(words).__name__}")
