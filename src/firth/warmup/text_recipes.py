"""Read text in every way that has a kernel."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np

import firth
from firth.kernels.text.murmur import murmur3
from firth.text.encode.lexicon import spans_of
from firth.text.encode.shingles import Shingles

TEXTS = ["The king and the Queen", "Éowyn's sword, the king's incomprehensibilities", "", "the end"]


def _reading() -> Any:
    tokenizers = [
        firth.Tokenizer(),
        firth.Tokenizer(ngrams=(1, 2)),
        firth.Tokenizer(analyzer="char", ngrams=(2, 3)),
        firth.Tokenizer(pattern="[a-z]+"),
    ]
    corpora = [firth.Corpus.from_texts(TEXTS, tokenizer=each, threads=1) for each in tokenizers]
    corpora.append(corpora[0].prune(min_count=2))
    kept = firth.Corpus.from_texts(TEXTS, keep_text=True, threads=1)
    corpora += [kept.merge_phrases(["the king"]), kept.select([1, 0])]
    firth.keyness(kept.select([0]), kept, threads=1)
    found = cast("Shingles", corpora[1].vocabulary.source).find(["the king", "a king"])
    murmur3(spans_of(TEXTS), hashes := np.empty(len(TEXTS), np.uint32))
    return [(each.tokens, each.offsets, each.vocabulary.words) for each in corpora], hashes, found


def _cleaning() -> Any:
    found = firth.Neighbors(np.array([[0], [0]]), np.ones((2, 1)), 1)
    return firth.deduplicate(2 * TEXTS, ngrams=2, threads=1), found.one_to_one().indices


def _loading_vectors() -> Any:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "vectors.txt")).write_text("king 0.25 -1e-3\n")
        return firth.load_word2vec(path, threads=1).vectors


RECIPES: dict[str, Callable[[], object]] = {
    "reading": _reading,
    "cleaning": _cleaning,
    "loading vectors": _loading_vectors,
}
