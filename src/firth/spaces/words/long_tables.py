"""Count the pairs of a long table, which has a word and a context in each row."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from firth.engine.core import checks
from firth.engine.core.columns import Column, Factor
from firth.engine.core.rows import Name
from firth.errors import Argument, InvalidValueError
from firth.results.ranking import named
from firth.spaces.words.settings import WordSettings
from firth.text.vocabulary import Vocabulary


def table_of_pairs(
    words: Iterable[str], contexts: Iterable[Name], counts: ArrayLike | None, min_count: int
) -> tuple[csr_array, Vocabulary, list[Name], WordSettings]:
    """Return the counts of words by contexts, the names of both, and what was left out."""
    min_count = checks.whole_number("min_count", min_count)
    rows = _complete("words", words, None)
    columns = _complete("contexts", contexts, len(rows))
    values = np.ones(len(rows)) if counts is None else checks.count_array("counts", counts)
    if values.shape != (len(rows),):
        raise InvalidValueError(
            Argument("counts"), f" must have {len(rows):,} numbers, not shape {values.shape}"
        )
    sums = [np.bincount(side.codes, values, len(side.values)) for side in (rows, columns)]
    least = min_count if min_count > 1 else 0  # by default even fractions of a count stay
    down, across = (np.argsort(-n, kind="stable")[: np.count_nonzero(n >= least)] for n in sums)
    if not (len(down) and len(across)):
        raise InvalidValueError(
            "no word or no context is left by ", Argument("min_count", min_count)
        )
    table = csr_array((values, (rows.codes, columns.codes)), (len(sums[0]), len(sums[1])))
    spelled: Any = [str(word) if type(word) is int else word for word in named(rows.values, down)]
    return (
        table[down][:, across],
        Vocabulary(spelled, counts=sums[0][down].round()),
        list(named(columns.values, across)),
        WordSettings(min_count=min_count if len(down) < len(rows.values) else None),
    )


def _complete(argument: str, values: Iterable[Any], size: int | None) -> Factor:
    column = Column.of(argument, values, size, "pair").factorized
    if (missing := column.missing).any():
        raise InvalidValueError(
            Argument(argument), f" has a missing or blank value at position {missing.argmax()}"
        )
    return column
