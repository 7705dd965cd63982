"""One vector for a text, from those of its words."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.engine.svd.projection import project
from firth.text.corpus.corpus import Corpus
from firth.text.encode.phrases import Phrases, query_words
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary

_HALF_WEIGHT = 1e-3  # the frequency at which a word counts half


def read_texts(
    texts: Iterable[Any],
    tokenizer: Tokenizer | None,
    known: Vocabulary,
    phrases: Sequence[Phrases],
    threads: int,
) -> Corpus:
    """Split texts. Without a tokenizer case is kept, and so is a known piece such as ``C++``."""
    if tokenizer is not None:
        return Corpus.from_texts(texts, tokenizer=tokenizer, threads=threads)
    check_iterable("texts", texts, "texts")
    split = Tokenizer(lowercase=False)

    def words(piece: str) -> list[str]:
        return [piece] if piece in known or piece.lower() in known else split(piece)

    tokens = (query_words(phrases, text, words) for text in texts)
    return Corpus.from_tokens(tokens, threads=threads)


def weighted_means(corpus: Corpus, unit: Array, frequencies: Array, threads: int) -> Array:
    """Return each document's mean of the vectors of its words, with smooth inverse frequencies.

    ``unit`` and ``frequencies`` go by the corpus's ids. A row of zeros counts for nothing.
    """
    weights = np.where(unit.any(axis=1), _HALF_WEIGHT / (_HALF_WEIGHT + frequencies), 0)
    table = corpus.document_term(dtype=float, threads=threads)
    table.data *= weights[table.indices]
    totals = table.sum(axis=1)
    table.data /= np.repeat(np.where(totals > 0, totals, 1), np.diff(table.indptr))
    return project(table, unit, threads)
