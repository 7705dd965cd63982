"""Score word vectors against people's ratings and on analogies."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_kind, choice, whole_number
from firth.engine.core.frames import data_frame
from firth.engine.search.cosine import cosine
from firth.pickling import public
from firth.spaces.evaluation.judgments import read_analogies, read_pairs
from firth.spaces.words.analogies import METHODS, AnalogyScorer, Method
from firth.spaces.words.word_space import WordSpace

_MOST_GUESSES = 5  # gensim looks no further for an answer that is none of the given words


@public
class PairScore(NamedTuple):
    """How well cosines follow people's ratings.

    Attributes:
        spearman: The rank correlation, on the covered pairs.
        coverage: ``covered / total``.
        covered: The pairs whose words are both known.
        total: The pairs in the file.
    """

    spearman: float
    coverage: float
    covered: int
    total: int

    def to_pandas(self) -> Any:
        """Convert to a data frame. This needs pandas.

        Returns:
            A ``pandas.DataFrame`` of one row, with a column for each field.

        >>> PairScore(0.5, 0.75, 3, 4).to_pandas()
           spearman  coverage  covered  total
        0       0.5      0.75        3      4
        """
        return data_frame({name: [value] for name, value in self._asdict().items()})


@public
class AnalogyScore(NamedTuple):
    """How often analogies are answered rightly.

    Attributes:
        accuracy: The share of right answers to the covered questions.
        coverage: ``covered / total``.
        covered: The questions whose four words are known.
        total: The questions in the file.
        sections: The accuracy in each section that has a covered question.
    """

    accuracy: float
    coverage: float
    covered: int
    total: int
    sections: dict[str, float]

    def to_pandas(self) -> Any:
        """Convert to a data frame. This needs pandas.

        Returns:
            A ``pandas.DataFrame`` of one row, with a column for each number and each section.

        >>> AnalogyScore(0.5, 1.0, 4, 4, {"family": 0.5}).to_pandas()
           accuracy  coverage  covered  total  : family
        0       0.5       1.0        4      4       0.5
        """
        totals = dict(zip(self._fields[:-1], self[:-1], strict=True))
        sections = {f": {name}": accuracy for name, accuracy in self.sections.items()}
        return data_frame({name: [value] for name, value in (totals | sections).items()})


@public
def evaluate_pairs(
    words: WordSpace,
    path: str | PathLike[str],
    *,
    column: str | int | None = None,
    encoding: str = "utf-8-sig",
) -> PairScore:
    """Correlate cosines with the ratings in a file.

    Args:
        words: The space to score.
        path: Lines of two words and a rating, separated by tabs, commas, semicolons or spaces. A
            title or header above them, empty lines and lines that start with ``#`` are skipped.
            So are other columns, such as an index or a part of speech.
        column: The rating's column, by its name in the header or its position from 0. It is needed
            only where several columns hold numbers, and the header does not settle it.
        encoding: The file's encoding.

    Returns:
        Spearman's correlation, and the coverage: pairs with an unknown word are left out. The
        correlation is NaN if the remaining ratings or cosines do not vary.

    Raises:
        ValueError: A line cannot be understood, the rating's column is unclear, or the file is not
            in that encoding.
        OSError: The file cannot be read.

    >>> import pathlib, tempfile
    >>> words = WordSpace([[1, 0], [1, 1], [-1, 0], [-1, 1]], ["man", "king", "woman", "queen"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with (path := pathlib.Path(folder, "pairs.txt")).open("w") as file:
    ...         print("man king 8", "man queen 3", "man fool 9", sep="\\n", file=file)
    ...     score = evaluate_pairs(words, path)
    >>> round(score.spearman, 2), score.covered, score.total
    (1.0, 2, 3)
    """
    from scipy.stats import spearmanr  # takes half a second to import

    check_kind("words", words, WordSpace, "a WordSpace")
    pairs = read_pairs(path, encoding, column)
    known = [(rows, pair.rating) for pair in pairs if (rows := _find(words, pair[:2]))]
    first, second = np.array([rows for rows, _ in known], int).reshape(-1, 2).T
    ratings = [rating for _, rating in known]
    cosines = cosine(words.vectors[first], words.vectors[second], paired=True).tolist()
    varied = len(set(ratings)) > 1 and len(set(cosines)) > 1
    correlation = float(spearmanr(ratings, cosines).statistic) if varied else math.nan
    return PairScore(correlation, len(known) / len(pairs), len(known), len(pairs))


@public
def evaluate_analogies(
    words: WordSpace,
    path: str | PathLike[str],
    *,
    method: Method = "add",
    max_size: int | None = None,
    encoding: str = "utf-8-sig",
) -> AnalogyScore:
    """Count how often the first answer of `WordSpace.analogy` is the one in a file.

    Case is ignored, as gensim does: a word stands for its commonest spelling, any spelling of the
    right answer counts, and no spelling of the three given words is an answer.

    Args:
        words: The space to score.
        path: Lines of ``a b c answer``, separated as for `evaluate_pairs`. A line that starts with
            ``:`` names a section.
        method: ``"add"`` or ``"mul"``, as for `WordSpace.analogy`.
        max_size: Limits questions and answers to so many of the first words, the commonest.
        encoding: The file's encoding.

    Returns:
        The accuracy, and the coverage: questions with an unknown word are left out. The accuracy
        is NaN if none remains.

    Raises:
        ValueError: A line cannot be understood, or the file is not in that encoding.
        OSError: The file cannot be read.

    >>> import pathlib, tempfile
    >>> words = WordSpace([[1, 0], [1, 1], [-1, 0], [-1, 1]], ["man", "king", "woman", "queen"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "questions.txt")).write_text("man king woman queen")
    ...     evaluate_analogies(words, path).accuracy
    1.0
    """
    check_kind("words", words, WordSpace, "a WordSpace")
    choice("method", method, METHODS)
    size = len(words) if max_size is None else whole_number("max_size", max_size, minimum=1)
    sections = read_analogies(path, encoding)
    spellings = _Spellings(words, size)
    known = [
        (section, rows)
        for section, questions in sections.items()
        for question in questions
        if (rows := spellings.find(question))
    ]
    vectors = words.vectors if size >= len(words) else words.vectors[:size]
    answers = AnalogyScorer(vectors).score([rows[:3] for _, rows in known], method)
    marks: dict[str, list[bool]] = {}
    for (section, rows), scores in zip(known, answers, strict=True):
        marks.setdefault(section, []).append(spellings.answer(scores, rows[:3]) == rows[3])

    accuracy = sum(map(sum, marks.values())) / len(known) if known else math.nan
    by_section = {section: sum(right) / len(right) for section, right in marks.items()}
    total = sum(map(len, sections.values()))
    return AnalogyScore(accuracy, len(known) / total, len(known), total, by_section)


def _find(words: WordSpace, spellings: Sequence[str]) -> list[int]:
    """Return the rows of some words, or nothing unless all are known."""
    rows = [row for word in spellings for row in words.row_names.find(word)]
    return rows if len(rows) == len(spellings) else []


class _Spellings:
    """The first words of a space, where those that differ only in case go by the first of them."""

    def __init__(self, words: WordSpace, size: int) -> None:
        self._labels, self._rows = words.row_names, dict[str, int]()
        listed = enumerate(words.vocabulary.words[:size])
        self._firsts = [self._rows.setdefault(word.upper(), row) for row, word in listed]

    def find(self, question: Sequence[str]) -> list[int]:
        """Return the rows of some words, or nothing unless all are known."""
        rows = [row for word in question if (row := self._row(word)) is not None]
        return rows if len(rows) == len(question) else []

    def answer(self, scores: Array, given: list[int]) -> int | None:
        """Return the best row that spells no given word, overwriting the scores of any that do."""
        for _ in range(_MOST_GUESSES):
            if scores[best := int(scores.argmax())] == -np.inf:
                break
            if self._firsts[best] not in given:
                return self._firsts[best]
            scores[best] = -np.inf
        return None

    def _row(self, word: str) -> int | None:
        if (row := self._rows.get(word.upper())) is not None:
            return row
        row = next(iter(self._labels.find(word)), None)  # a tokenizer may stem it
        return self._firsts[row] if row is not None and row < len(self._firsts) else None
