"""How often the words of a corpus occur, how evenly, and at what rate in each of its parts."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.core.columns import Factor, key_of
from firth.engine.core.rows import Rows
from firth.engine.core.threads import Range, fill_tables, map_ahead, split_at_most, split_evenly
from firth.engine.count.counting import document_term
from firth.errors import Argument, InvalidValueError
from firth.kernels.text.token_counts import count_tokens
from firth.pickling import public
from firth.results.ranking import Ranking, best_first, ranking_of
from firth.results.records import Table
from firth.text.corpus.contents import Contents
from firth.text.corpus.lookup.occurrences import listed_words, occurrences
from firth.text.encode.renumbering import ids_by_order, renumber
from firth.text.vocabulary import spell

_BLOCK = 1 << 21  # tokens counted at once


@public
class Frequency(NamedTuple):
    """How often a word occurs.

    Attributes:
        word: The word.
        count: Its occurrences.
        per_million: The same for a million words of the corpus.
        documents: How many documents hold it.
        dispersion: Gries's DP, from 0 for a word that is spread evenly to nearly 1.

    >>> Frequency("wit", 3, 1500.0, 2, 0.25).documents
    2
    """

    word: str
    count: int  # type: ignore[assignment]  # hides the method of tuples
    per_million: float
    documents: int
    dispersion: float


class Tally(NamedTuple):
    """Some words, their counts, and what gives a range of documents by those words."""

    words: list[str]
    counts: Array
    documents: Array
    table: Callable[[Range], csr_array]


def commonest(contents: Contents, k: int | None) -> Tally:
    """Tally the ``k`` commonest words of a corpus, whose ``words`` have their counts."""
    tokens, offsets, words, *_ = contents
    counts = np.asarray(words.counts)
    order = best_first(counts, k)
    order = order[counts[order] > 0]
    new_ids = ids_by_order(order, len(words), keep_positions=True)

    def table(rows: Range) -> csr_array:
        part = offsets[rows[0] : rows[1] + 1]
        ids = renumber(tokens[part[0] : part[-1]], part - part[0], new_ids, threads=1)
        return document_term(*ids, n_types=len(order), dtype=float, threads=1)

    return Tally(
        spell(words, order), counts[order], np.asarray(words.document_counts)[order], table
    )


def given(contents: Contents, k: int | None, words: Iterable[str] | Rows, threads: int) -> Tally:
    """Tally some words or phrases."""
    if k is not None:
        raise InvalidValueError(Argument("k"), " has no effect with ", Argument("words"))
    listed = listed_words(contents, "words", words)
    rows = [
        occurrences(contents, word, "exact", threads, partial(_refuse, word)).rows
        for word in listed
    ]
    counts = np.array(list(map(len, rows)), np.int64)
    cells = np.concatenate([counts[:0], *rows]), np.repeat(np.arange(len(listed)), counts)
    table = csr_array((np.ones(counts.sum()), cells), (len(contents.names), len(listed)))
    documents = np.bincount(table.indices, minlength=len(listed))
    return Tally(listed, counts, documents, lambda rows: table[slice(*rows)])


def _refuse(word: str, *cause: str | Argument) -> None:
    raise InvalidValueError(f"this corpus has no count of {word!r}: ", *cause)


def frequencies_of(tally: Tally, contents: Contents, threads: int) -> Ranking[Frequency]:
    """Return the frequency of each word, with its dispersion.

    That is half the sum, over documents, of ``|share of the word - share of the corpus|``. Both
    kinds of share add up to 1, so it is the sum of the differences above 0, and only documents that
    hold the word have those.
    """
    counts, lengths = tally.counts, contents.sizes()
    total, blocks = max(lengths.sum(), 1), _blocks(tally, contents)

    def excess(rows: Range) -> Array:
        table = tally.table(rows)
        sizes = np.repeat(lengths[slice(*rows)], np.diff(table.indptr))
        above = np.maximum(table.data / counts[table.indices] - sizes / total, 0)
        return np.bincount(table.indices, above, len(counts))

    dispersions = sum(map_ahead(excess, blocks, threads), np.zeros(len(counts)))
    columns = counts, counts * 1e6 / total, tally.documents, dispersions
    return ranking_of(Frequency, tally.words, *(column.tolist() for column in columns))


def rates_by(tally: Tally, contents: Contents, groups: Factor, threads: int) -> Table:
    """Return each word's occurrences in a million tokens of each group."""
    values: Any = groups.values
    order, codes = list(range(len(values))), groups.codes.astype(np.int64)
    keys: Any = list(map(key_of, values))
    with suppress(ValueError):  # a file gives numbers as text, and 9 comes before 10
        keys = [float(key) if isinstance(key, str) else key for key in keys]
    with suppress(TypeError):  # values of several kinds keep the order of their documents
        order = sorted(order, key=lambda at: (keys[at] is None, keys[at]))
    require_memory(16 * len(values) * len(tally.words), "a table of all these groups and words")

    def sums(rows: Range) -> csr_array:
        size = rows[1] - rows[0]
        cells = codes[slice(*rows)], np.arange(size)
        return csr_array((np.ones(size), cells), (len(values), size)) @ tally.table(rows)

    empty = csr_array((len(values), len(tally.words)))
    counts = sum(map_ahead(sums, _blocks(tally, contents), threads), empty).toarray()
    sizes = np.bincount(codes, contents.sizes(), len(values))[:, None]
    rates = np.divide(counts * 1e6, sizes, out=np.full(counts.shape, np.nan), where=sizes > 0)
    return Table(rates[order], [values[at] for at in order], list(tally.words))


def _blocks(tally: Tally, contents: Contents) -> list[Range]:
    return split_at_most(contents.offsets, max(_BLOCK, len(tally.words)))


def word_counts(contents: Contents, threads: int) -> Array:
    """Return how often each word occurs, without the work of counting its documents."""
    tokens, _, words, *_ = contents
    if words.counts is not None:
        return words.counts
    jobs, zeros = split_evenly(len(tokens), threads), partial(np.zeros, len(words) + 1, np.int64)
    return sum(fill_tables(partial(count_tokens, tokens), jobs, threads, zeros), zeros())[1:]
