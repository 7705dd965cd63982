"""The words whose company differs between two corpora by more than chance would have it."""

from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import whole_number
from firth.engine.core.rows import Rows
from firth.engine.core.threads import Progress, check_progress, run, thread_count
from firth.engine.count.tokens import Positions, WindowLike, check_window
from firth.engine.weight.association import association_from_counts
from firth.engine.weight.weighting import ppmi
from firth.errors import Argument, InvalidValueError, UnknownNameError
from firth.messages import excerpt
from firth.pickling import public
from firth.results.ranking import Ranking, best_first, optional_k, ranking_of
from firth.spaces.corpus_counts import check_corpus
from firth.spaces.statistics.collocates import counts_near, radii_in
from firth.spaces.statistics.comparison import Aligned, aligned_corpora
from firth.spaces.statistics.permutations import PooledWindows
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.lookup.occurrences import Query, listed_words, occurrences
from firth.text.encode.renumbering import Segment, ids_by_order, join, joined_offsets
from firth.text.vocabulary import spell

_NEAR = Positions(2)
_LEAST_SPREAD = 0.01
"""A word in a fixed phrase hardly varies, and the slightest shift would rank it first."""


@public
class Change(NamedTuple):
    """A word, and how far its contexts in two corpora differ.

    Attributes:
        word: The word.
        score: How many standard deviations ``similarity`` lies below ``by_chance``.
        similarity: The cosine of its two PPMI vectors.
        by_chance: The mean of that cosine when the documents are dealt out at random.
        before: Its count in the first corpus.
        after: Its count in the second.
    """

    word: str
    score: float
    similarity: float
    by_chance: float
    before: int
    after: int


@public
class ContextChange(NamedTuple):
    """A context that a word has gained or lost.

    Attributes:
        context: The word that stands near it.
        before: How often it does in the first corpus.
        after: How often it does in the second.
        score: G-squared, which is positive for a gain and negative for a loss.
    """

    context: str
    before: int
    after: int
    score: float


@public
def changes(
    before: Corpus,
    after: Corpus,
    *,
    window: int | tuple[int, int] = _NEAR,
    min_count: int = 20,
    permutations: int = 40,
    seed: int = 0,
    k: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Ranking[Change]:
    """Rank words by how much their contexts differ between two corpora, measured against chance.

    A word gets a PPMI vector from each corpus, over the words that occur ``min_count`` times in
    both together. Its two vectors differ by chance alone, the more so the rarer it is in either.
    So the documents are pooled, dealt out at random until the word has about its real count in
    each part, and fitted again. `changed_contexts` shows what lies behind a score.

    Args:
        before: A corpus of two or more documents, and better of dozens.
        after: Another, split by the same rules.
        window: A radius, or ``(left, right)``. The call holds 4 bytes a token for each position.
        min_count: Words that are rarer in either corpus are not ranked.
        permutations: How many times to permute the documents. More give steadier scores.
        seed: Of the permutations.
        k: Return only so many, the most changed.

    Returns:
        ``(word, score, similarity, by_chance, before, after)``, the most changed word first.

    Raises:
        ValueError: The corpora were split by different rules, or one has too few documents.

    >>> old = Corpus.from_texts(["a mouse ran", "we click a link", "a dog ran"] * 20)
    >>> new = Corpus.from_texts(["we click a mouse", "we click a link", "a dog ran"] * 20)
    >>> sorted(row.word for row in changes(old, new) if row.score > 4)
    ['click', 'mouse', 'ran']
    """
    threads, progress = thread_count(threads), check_progress(progress)
    min_count, k = max(whole_number("min_count", min_count), 1), optional_k(k)
    permutations = whole_number("permutations", permutations, minimum=2)
    random = np.random.default_rng(whole_number("seed", seed))
    words, counts, places = _aligned(before, after, threads)
    radii = max(radii_in(corpus, window) for corpus in (before, after))
    check_window(window, "flat", 0)  # which refuses whole documents
    before.tokenization.check_window(window)
    for argument, corpus in (("before", before), ("after", after)):
        if np.count_nonzero(np.diff(corpus.offsets)) < 2:
            raise InvalidValueError(
                Argument(argument),
                " needs two or more documents that are not empty, since chance is measured by "
                "dealing them out; read a long text by chapters, lines or sentences",
            )

    contexts = np.flatnonzero(counts.sum(axis=0) >= min_count)
    rows = np.flatnonzero(counts[:, contexts].min(axis=0) >= min_count)
    if not len(rows):
        raise InvalidValueError(
            "no word occurs ", Argument("min_count", min_count), " times in each corpus; lower it"
        )
    tokens, offsets, runs = _pooled((before, after), places, contexts, len(words), threads)
    pooled = PooledWindows(tokens, offsets, runs, len(contexts), radii, threads)
    side = counts.sum(axis=1).argmin()
    whole = pooled.counts(np.arange(len(pooled.documents)))

    def similarities(random: np.random.Generator | None) -> Array:
        """Count the smaller corpus, or a random part like it. The other is what is left."""
        if random is None:
            part = pooled.counts(np.flatnonzero((pooled.documents >= len(before)) == side))
        else:
            part = pooled.counts(pooled.permuted(counts[side, contexts], random))
        return _cosines(whole - part, part)[rows]

    jobs = [(each,) for each in (None, *random.spawn(permutations))]
    found, *permuted = run(similarities, jobs, threads, progress)
    by_chance, spread = np.mean(permuted, axis=0), np.std(permuted, axis=0, ddof=1)
    scores = (by_chance - found) / np.maximum(spread, _LEAST_SPREAD)
    order = best_first(scores, k)
    ids = contexts[rows[order]]
    columns = scores[order], found[order], by_chance[order], *counts[:, ids]
    return ranking_of(Change, spell(words, ids), *(column.tolist() for column in columns))


@public
def changed_contexts(
    before: Corpus,
    after: Corpus,
    word: Query,
    *,
    window: WindowLike = _NEAR,
    min_count: int = 5,
    threads: int | None = None,
) -> Ranking[ContextChange]:
    """Rank the contexts that a word has gained and lost between two corpora.

    The score is the `keyness` of a context in the word's windows after, against those before. As in
    PPMI, a context counts only where it meets the word more often than it would by chance.

    Args:
        before: A corpus.
        after: Another, split by the same rules.
        word: A word or a phrase, as for `Corpus.concordance`.
        window: As for `collocates`.
        min_count: Contexts that are rarer in both sets of windows together are left out.

    Returns:
        ``(context, before, after, score)``: the greatest gain first, and the greatest loss last.

    Raises:
        KeyError: The word does not occur in both corpora.

    >>> old, new = Corpus.from_texts(["a mouse ran"] * 5), Corpus.from_texts(["click a mouse"] * 5)
    >>> print(changed_contexts(old, new, "mouse"))
    context  before  after    score
    click         0      5   8.6305
    a             5      5   0.0000
    ran           5      0  -8.6305
    """
    threads, min_count = thread_count(threads), whole_number("min_count", min_count)
    words, counts, places = _aligned(before, after, threads)
    if isinstance(word, Rows):  # the two corpora number their words apart
        word = listed_words(before.contents, "word", word)
    near, sizes, drawn = np.zeros_like(counts), np.zeros(2, np.int64), np.zeros(counts.shape, bool)
    for side, (name, corpus) in enumerate((("before", before), ("after", after))):
        hits = occurrences(corpus.contents, word, "exact", threads)
        if not len(hits.rows):
            raise UnknownNameError(f"{excerpt(word)} does not occur in ", Argument(name))
        found = counts_near(corpus, hits, window)
        near[side, places[side]], sizes[side] = found[:-1], found.sum()
        drawn[side] = near[side] > counts[side] * (sizes[side] / corpus.contents.sizes().sum())
    ids = np.flatnonzero((near.sum(axis=0) >= max(min_count, 1)) & counts.any(axis=0))
    table = near[1, ids], near[:, ids].sum(axis=0), sizes[1], max(sizes.sum(), 1)
    scores = association_from_counts(*table, measure="signed_llr", threads=threads)
    order = best_first(scores, None)
    order = order[np.where(scores > 0, drawn[1, ids], drawn[0, ids])[order]]
    columns = *near[:, ids[order]], scores[order]
    return ranking_of(ContextChange, spell(words, ids[order]), *(each.tolist() for each in columns))


def _aligned(before: Corpus, after: Corpus, threads: int) -> Aligned:
    check_corpus(before, "before")
    check_corpus(after, "after")
    return aligned_corpora(before, after, threads)


def _pooled(
    corpora: tuple[Corpus, Corpus],
    places: tuple[Array, Array],
    contexts: Array,
    n_words: int,
    threads: int,
) -> tuple[Array, Array, Array]:
    """Return the tokens, offsets and runs of both corpora, under the ids of the contexts."""
    keep = any(corpus.tokenization.keep_positions for corpus in corpora)
    new_ids = ids_by_order(contexts, n_words, keep)
    parts = [
        part.with_ids(*join([Segment(part.tokens, part.runs, new_ids[ids], not keep)], threads))
        for part, ids in zip((corpus.contents for corpus in corpora), places, strict=True)
    ]
    offsets = joined_offsets(part.offsets for part in parts)
    tokens = np.concatenate([part.tokens for part in parts])
    return tokens, offsets, joined_offsets(part.runs for part in parts)


def _cosines(*counts: Any) -> Array:
    """Return the cosine of each word's two PPMI vectors. The counts are used up."""
    first, second = (ppmi(table, alpha=0.75, inplace=True, threads=1) for table in counts)
    products = first.multiply(second).sum(axis=1).astype(float)
    for table in (first, second):
        np.square(table.data, out=table.data)
    lengths = np.sqrt(first.sum(axis=1).astype(float) * second.sum(axis=1))
    cosines: Array = np.minimum(products / np.where(lengths > 0, lengths, 1), 1)
    return cosines
