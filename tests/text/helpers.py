"""What the text tests share."""

from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

# Every class of character, in every UTF-8 width, and those whose case or NFC form is awkward.
ALPHABET = (
    "abzABZ09_  \n\t\0-'’.@[`{/:\x7f"
    "éÉİıßΣσςйЖ·\u0301\u0308\u00a0\u200c\u200d\u212a\ufeff\xadﬁＵｶø"
    "क\u093f\u093cน\u0e49漢字々か\u3099カ한\u1112\u1161²𝒜𠀀😀\U000e0100\ud800"
)
FRAGMENTS = [*ALPHABET, "the", "The ", "eightchr", "fifteen_letters", "sixteen__letters", " " * 61]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def ids(corpus):
    return [corpus.tokens[start:stop].tolist() for start, stop in pairwise(corpus.offsets)]


def spelled(corpus):
    words = corpus.vocabulary.words
    return [[words[word] if word >= 0 else None for word in document] for document in ids(corpus)]


def contents(corpus):
    """Return a corpus as `naive_text.encode` does."""
    assert (corpus.tokens.dtype, corpus.offsets.dtype) == (np.int32, np.int64)
    assert corpus.offsets[-1] == len(corpus.tokens)
    known = corpus.vocabulary
    return ids(corpus), known.words, known.counts.tolist(), known.document_counts.tolist()
