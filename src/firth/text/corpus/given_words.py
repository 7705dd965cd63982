"""Check a vocabulary that the caller has fixed."""

from collections.abc import Iterable
from dataclasses import replace

from firth.errors import Argument
from firth.messages import excerpts, warn
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary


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
