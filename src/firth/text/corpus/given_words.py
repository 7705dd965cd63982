"""Read text under a vocabulary that the caller has fixed."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from firth.arrays import Array
from firth.errors import Argument
from firth.messages import excerpts, warn
from firth.text.tokenizer.tokenizer import Tokenizer, analyzer_of
from firth.text.vocabulary import Vocabulary, as_vocabulary, first_meeting, word_ids


def checked_vocabulary(
    vocabulary: Iterable[str] | None, tokenizer: Tokenizer | None
) -> Vocabulary | None:
    """Check a ``vocabulary`` argument, and warn of words that the tokenizer can never give."""
    if vocabulary is None:
        return None
    words = as_vocabulary(vocabulary)
    is_new = tokenizer is not None and first_meeting(words, tokenizer)
    # One with document counts comes from a corpus, and may be too large to go through for a query.
    if tokenizer and is_new and words.document_counts is None and (idle := _idle(words, tokenizer)):
        warn(
            Argument("vocabulary"),
            f" holds words that {tokenizer} never gives, so their counts stay 0: {excerpts(idle)}",
        )
    return words


def _idle(words: Vocabulary, tokenizer: Tokenizer) -> list[str]:
    """Return the words that are sure never to match."""
    analyzer, (least, most) = analyzer_of(tokenizer), tokenizer.ngrams
    spell = analyzer.spell or str
    if callable(tokenizer.stemmer):
        return []
    if analyzer.by_character:
        return [word for word in words if spell(word) != word or not least <= len(word) <= most]
    if tokenizer.pattern is not None or tokenizer.split is not None or tokenizer.stemmer:
        return [word for word in words if word != word.lower() and tokenizer.lowercase]
    unigrams = replace(analyzer, ngrams=(1, 1))

    def can_match(word: str) -> bool:
        if word.isascii() and word.isalnum() and word.islower():
            return least == 1 and word not in analyzer.stop_list
        parts = unigrams.features(word)
        return " ".join(parts) == word and least <= len(parts) <= most

    return [word for word in words if not can_match(word)]


def look_up(
    texts: Iterable[str], tokenizer: Tokenizer, given: Vocabulary, keep_positions: bool
) -> tuple[Array, Array]:
    """Encode a query or a few, in time that does not depend on the size of the vocabulary."""
    analyzer, known = analyzer_of(tokenizer), word_ids(given)
    split = analyzer.words if keep_positions and not analyzer.makes_ngrams else analyzer.features
    tokens: list[int] = []
    offsets = [0]
    for text in texts:
        ids = [known.get(word, -1) if word else -1 for word in split(text)]
        tokens += ids if keep_positions else [word for word in ids if word >= 0]
        offsets.append(len(tokens))
    return np.array(tokens, np.int32), np.array(offsets, np.int64)
