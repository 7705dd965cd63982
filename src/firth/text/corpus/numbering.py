"""Choose the final ids of a corpus: a new one, several that are joined, or a pruned one.

No function here writes a token. The new ids are applied later, in memory or on the way to a file.
"""

import numbers
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import real_number, whole_number
from firth.errors import Argument, InvalidValueError
from firth.messages import excerpts, warn
from firth.text.encode.lexicon import ChosenWords, Lexicon, by_count, spans_of
from firth.text.encode.renumbering import count_words, ids_by_order, left_out
from firth.text.encode.shingles import Shingles
from firth.text.encode.streams import Encoded
from firth.text.tokenizer.tokenization import Tokenization, gap_rules
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import (
    Vocabulary,
    as_vocabulary,
    ids_of,
    of_distinct,
    recounted,
    spell,
    taken,
)


def of_encoded(
    corpus: Encoded, given: Vocabulary | None, keep_positions: bool, threads: int
) -> tuple[Array, Vocabulary]:
    """Return the new ids and the words of a corpus. Words that it need not count lack counts."""
    tokens, offsets, terms, counts = corpus
    if given is not None:
        words = terms if isinstance(terms, Shingles) else terms.strings(np.arange(len(terms)))
        return ids_under(of_distinct(words), given, keep_positions), recounted(given)
    if isinstance(terms, Shingles):
        return _shingles_by_count(terms, np.asarray(counts))
    return _by_count(terms, *count_words(tokens, offsets, len(terms), threads), threads)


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


class Limits(NamedTuple):
    """The arguments of `Corpus.prune` that choose words, not yet checked."""

    min_count: int
    max_size: int | None
    min_df: float = 1
    max_df: float = 1.0


def pruned(
    vocabulary: Vocabulary, n_documents: int, limits: Limits, keep_positions: bool, threads: int
) -> tuple[Array, Vocabulary]:
    """Return the new ids and the words that are left of a counted vocabulary."""
    min_count, max_size = whole_number("min_count", limits.min_count), limits.max_size
    max_size = None if max_size is None else whole_number("max_size", max_size, minimum=1)
    fewest = _document_limit("min_df", limits.min_df, n_documents)
    most = _document_limit("max_df", limits.max_df, n_documents)
    if fewest > 1 and most < min(fewest, n_documents):
        raise InvalidValueError(
            Argument("min_df", limits.min_df),
            " asks for more documents than ",
            Argument("max_df", limits.max_df),
        )
    counts, df = np.asarray(vocabulary.counts), np.asarray(vocabulary.document_counts)
    wanted = (counts >= min_count) & (df >= fewest) & (df <= most)
    kept = np.flatnonzero(wanted)
    source = vocabulary.source
    words = spans_of(spell(vocabulary, kept)) if isinstance(source, list) else source.spans(kept)
    best = by_count(words, np.arange(len(kept)), counts[kept], threads)
    order = kept[best[:max_size]]
    return ids_by_order(order, len(vocabulary), keep_positions), taken(vocabulary, order)


def pruned_by(
    rules: Tokenization,
    vocabulary: Vocabulary,
    n_documents: int,
    limits: Limits,
    keep_positions: bool | None,
    threads: int,
) -> tuple[Array, Vocabulary, Tokenization]:
    """Like `pruned`, for the arguments of ``prune``. Also returns the rules that then hold."""
    gaps, asked = gap_rules(keep_positions)
    ids, words = pruned(vocabulary, n_documents, limits, gaps, threads)
    if rules.vocabulary == "open" and np.asarray(vocabulary.counts)[ids < 0].any():
        rules = replace(rules, vocabulary="pruned")
    return ids, words, replace(rules, keep_positions=rules.keep_positions or asked)


def ids_under(words: Vocabulary, given: Vocabulary, keep_positions: bool) -> Array:
    """Return the new ids that lead from some words to a given vocabulary."""
    ids = ids_of(words, given)
    ids[ids < 0] = left_out(keep_positions)
    return ids


def under(
    vocabulary: Vocabulary, given: Vocabulary, keep_positions: bool = False
) -> tuple[Array, Vocabulary]:
    """Return the new ids, and the given words with a vocabulary's counts."""
    new_ids = ids_under(vocabulary, given, keep_positions)
    known, counts = new_ids >= 0, np.zeros((2, len(given)), np.int64)
    counts[:, new_ids[known]] = np.array([vocabulary.counts, vocabulary.document_counts])[:, known]
    return new_ids, recounted(given, *counts)


def _document_limit(name: str, limit: float, n_documents: int) -> float:
    """Return a limit on document frequency as a number of documents."""
    if isinstance(limit, numbers.Integral):
        return whole_number(name, limit)
    if real_number(name, limit, minimum=0) > 1:
        raise InvalidValueError(
            Argument(name), f", as a share, must be at most 1, not {limit}; a count is an integer"
        )
    return limit * n_documents


def _by_count(lexicon: Lexicon, counts: Array, df: Array, threads: int) -> tuple[Array, Vocabulary]:
    used = np.flatnonzero(counts)
    order = by_count(lexicon.words, used, counts[used], threads)
    words = of_distinct(ChosenWords(lexicon.words, order), counts[order], df[order])
    return ids_by_order(order, len(lexicon), keep_positions=True), words


def _shingles_by_count(shingles: Shingles, counts: Array) -> tuple[Array, Vocabulary]:
    """They come in alphabetical order, so the many that occur once need no sorting."""
    once = counts == 1
    repeated = np.flatnonzero(~once)
    repeated = np.sort(-counts[repeated].astype(np.int64) << 32 | repeated) & 0xFFFFFFFF
    new_ids = once.astype(np.int32)
    np.cumsum(new_ids, out=new_ids)
    new_ids += len(repeated) - 1
    new_ids[repeated] = np.arange(len(repeated))
    return new_ids, of_distinct(shingles.take(repeated, once))


def checked_vocabulary(
    vocabulary: Iterable[str] | None, tokenizer: Tokenizer | None
) -> Vocabulary | None:
    """Check a ``vocabulary`` argument, and warn of words that the tokenizer can never give."""
    if vocabulary is None:
        return None
    words = as_vocabulary(vocabulary)
    # One with document counts comes from a corpus, and may be too large to go through for a query.
    is_new = words.document_counts is None and words.last_tokenizer != tokenizer
    words.last_tokenizer = tokenizer
    if tokenizer and is_new and (idle := _idle(words, tokenizer)):
        warn(
            Argument("vocabulary"),
            f" holds words that {tokenizer} never gives, so their counts stay 0: {excerpts(idle)}",
        )
    return words


def _idle(words: Vocabulary, tokenizer: Tokenizer) -> list[str]:
    """Return the words that are sure never to match."""
    analyzer, (least, most) = tokenizer.steps, tokenizer.ngrams
    respell = analyzer.spell or str
    if callable(tokenizer.stemmer):
        return []
    if analyzer.by_character:
        return [word for word in words if respell(word) != word or not least <= len(word) <= most]
    if tokenizer.pattern is not None or tokenizer.split is not None or tokenizer.stemmer:
        return [word for word in words if word != word.lower() and tokenizer.lowercase]
    unigrams = replace(analyzer, ngrams=(1, 1))

    def can_match(word: str) -> bool:
        if word.isascii() and word.isalnum() and word.islower():
            return least == 1 and word not in analyzer.stop_list
        parts = unigrams.features(word)
        return " ".join(parts) == word and least <= len(parts) <= most

    return [word for word in words if not can_match(word)]
