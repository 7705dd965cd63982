"""Choose the final ids of a corpus: a new one, several that are joined, or a pruned one.

No function here writes a token. The new ids are applied later, in memory or on the way to a file.
"""

import numbers

import numpy as np

from firth.engine.checks import real_number, whole_number
from firth.kernels.jit import Array
from firth.text.encoding import ids_in
from firth.text.lexicon import Lexicon, by_count, spans_of, strings_of
from firth.text.renumbering import count_words, ids_by_order
from firth.text.vocabulary import Vocabulary


def of_stream(
    tokens: Array,
    offsets: Array,
    lexicon: Lexicon,
    given: Vocabulary | None,
    keep_positions: bool,
    threads: int,
) -> tuple[Array, Vocabulary]:
    """Return the new ids and the words of a stream. A given vocabulary loses its counts."""
    if given is not None:
        return ids_in(given._ids, lexicon, keep_positions), given._with_counts(None, None)
    return _by_count(lexicon, *count_words(tokens, offsets, len(lexicon), threads), threads)


def merged(vocabularies: list[Vocabulary], threads: int) -> tuple[list[Array], Vocabulary]:
    """Return the new ids for each of several counted vocabularies, and the words of them all."""
    lexicon = Lexicon()
    places = [lexicon.add(spans_of(vocabulary.words)) for vocabulary in vocabularies]
    counts, df = np.zeros((2, len(lexicon)), np.int64)
    for vocabulary, ids in zip(vocabularies, places, strict=True):
        counts[ids] += np.asarray(vocabulary.counts)
        df[ids] += np.asarray(vocabulary.document_counts)
    new_ids, words = _by_count(lexicon, counts, df, threads)
    return [new_ids[ids] for ids in places], words


def commonest(
    vocabulary: Vocabulary, wanted: Array, max_size: int | None, keep_positions: bool, threads: int
) -> tuple[Array, Vocabulary]:
    """Return the new ids and the words that keep at most ``max_size`` of those ``wanted``."""
    counts, df = np.asarray(vocabulary.counts), np.asarray(vocabulary.document_counts)
    kept = np.flatnonzero(wanted)
    words = [vocabulary.words[word] for word in kept.tolist()]
    best = by_count(spans_of(words), np.arange(len(kept)), counts[kept], threads)[:max_size]
    order, words = kept[best], [words[word] for word in best.tolist()]
    new_ids = ids_by_order(order, len(vocabulary), keep_positions)
    return new_ids, Vocabulary._of_distinct(words, counts[order], df[order])


def document_limit(name: str, limit: float, n_documents: int) -> float:
    """Return a limit on document frequency as a number of documents."""
    if isinstance(limit, numbers.Integral):
        return whole_number(name, limit)
    return real_number(f"{name}, as a share,", limit, minimum=0, maximum=1) * n_documents


def _by_count(lexicon: Lexicon, counts: Array, df: Array, threads: int) -> tuple[Array, Vocabulary]:
    used = np.flatnonzero(counts)
    order = by_count(lexicon.words, used, counts[used], threads)
    words = Vocabulary._of_distinct(strings_of(lexicon.words, order), counts[order], df[order])
    return ids_by_order(order, len(lexicon), keep_positions=True), words
