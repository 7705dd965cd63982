"""What the jobs work on. Each input is made once, on first use, and shared by all contestants."""

import os
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pytest
from scipy import sparse
from xopen import xopen

import firth

WORD = r"\w+"
FULL_CHARACTERS = 100_000_000


class Ids(NamedTuple):
    tokens: np.ndarray
    offsets: np.ndarray
    n_types: int
    window: int = 5


@dataclass(frozen=True)
class Search:
    """Rows to be searched against ``y``, or else each other. For a plain cosine, of length 1."""

    x: Any
    y: Any = None
    k: int = 10
    threshold: float = 0.0
    metric: str = "cosine"
    shrink: float = 0.0
    among: Any = None
    rows: Any = None  # the rows of x that a slow peer is given, if not all

    @property
    def queries(self):
        return self.x if self.rows is None else self.x[self.rows]

    @property
    def candidates(self):
        return self.x if self.y is None else self.y

    @property
    def peer_k(self):
        """A peer finds each row as its own neighbour, so it must look for one more."""
        return min(self.k + (self.y is None), self.candidates.shape[0])

    def sample(self, size):
        n_rows = self.x.shape[0]
        return replace(self, rows=evenly(n_rows, size)) if size < n_rows else self


def evenly(total, size):
    size = min(size, total)
    return ((np.arange(size) + 0.5) * total / size).astype(np.int64)


def thinned(texts, characters):
    """Return every n-th text, so as to keep about so many characters."""
    return texts[:: max(1, round(sum(map(len, texts)) / characters))]


def read_texts(path):
    """Return a file's lines, less the rare characters at which firth and ``\\w+`` split apart."""
    with xopen(path, "rb", threads=0) as file:
        text = unicodedata.normalize("NFC", file.read().decode("utf-8-sig"))
    tokenizer = firth.Tokenizer()
    probes = {c: f"a{c}a a{c}.a" for c in set(text)}
    spaces = {ord(c): " " for c, probe in probes.items() if tokenizer(probe) != split(probe)}
    lines = [line for line in (line.translate(spaces) for line in text.split("\n")) if line.strip()]
    if not lines:
        raise ValueError(f"{path} holds no text")
    return lines


def read_embeddings(path):
    """Return a file's distinct rows, at length 1."""
    rows = np.load(path)
    if rows.ndim != 2:
        raise ValueError(f"{path} holds no table of rows")
    distinct = {row.tobytes(): at for at, row in enumerate(rows)}
    return firth.normalize(rows[sorted(distinct.values())].astype(np.float32))


def plays(inputs):
    """The PPMI of Shakespeare, as an input of the SVD."""
    folder = Path(os.environ.get("FIRTH_DATA", ""), "shakespeare")
    if not folder.is_dir():
        pytest.skip("FIRTH_DATA names no folder with Shakespeare's plays")
    files = sorted(folder.iterdir())[:: round(1 / inputs.scale)]
    words = firth.WordSpace.fit(firth.Corpus.from_files(files)).vectors
    return SimpleNamespace(words=words, dim=min(300, words.shape[0] // 8))


def split(text):
    return re.findall(WORD, text.lower())


def zipf_ids(random, n_types, size):
    """Draw ids whose frequency falls as one over their rank."""
    return (2 * (n_types / 2 + 1) ** random.random(size) - 2).astype(np.int32)


def zipf_texts(scale, n_topics=50):
    """Make documents of uneven length. Each leans to a topic, and one in 50 is a near copy."""
    random, n_types = np.random.default_rng(0), n_topics * int(6_000 * scale**0.5)
    letters = random.integers(ord("a"), ord("z") + 1, (n_types, 8), np.uint8)
    letters[np.arange(8) > np.log(np.arange(n_types) + 8)[:, None] * 0.65] = 0
    words = letters.view("S8").ravel().astype(str).astype(object)
    texts = []
    for length in random.lognormal(4.45, 1, int(126_000 * scale)).astype(int) + 1:
        if not texts or random.random() < 0.98:
            ids = zipf_ids(random, n_types, length)
            topical = (ids >= n_topics) & (random.random(length) < 0.6)
            ids[topical] += random.integers(n_topics) - ids[topical] % n_topics
            texts.append(" ".join(words[ids]))
        else:
            texts.append(f"{texts[random.integers(len(texts))]} {random.choice(words)}")
    return texts


def counted(ids):
    return firth.cooccurrence(ids.tokens, ids.window, offsets=ids.offsets, n_types=ids.n_types)


def unit_ppmi(counts):
    return firth.normalize(firth.ppmi(counts, alpha=0.75))


def unit_tfidf(corpus):
    return firth.tfidf(corpus.document_term(), tf="sublinear", idf="smooth", norm="l2")


def trigram_vectors(names):
    trigrams = firth.Tokenizer(analyzer="char", ngrams=(3, 3))
    return unit_tfidf(firth.Corpus.from_texts(names, tokenizer=trigrams))


@dataclass(eq=False)
class Inputs:
    """Texts, and a scale for the vocabulary and for the shapes that are generated."""

    texts: list[str]
    scale: float
    given_embeddings: np.ndarray | None = None

    @classmethod
    def of(cls, path, scale, embeddings=None):
        texts = read_texts(path) if path else zipf_texts(scale)
        if path and scale < 1:
            texts = thinned(texts, scale * FULL_CHARACTERS)
        return cls(texts, scale, embeddings and read_embeddings(embeddings)[:: round(1 / scale)])

    def scaled(self, size):
        return max(200, round(size * self.scale))

    @cached_property
    def tenth(self):
        rows = None if self.given_embeddings is None else self.given_embeddings[::10]
        return Inputs(self.texts[::10], self.scale / 10, rows)

    def snippets(self, size):
        """The first 200 characters of so many texts, with as many words."""
        return Inputs(
            [self.texts[row][:200] for row in evenly(len(self.texts), size)], size / 50_000
        )

    @cached_property
    def small(self):
        return self.snippets(200)

    @cached_property
    def corpus(self):
        return firth.Corpus.from_texts(self.texts)

    @cached_property
    def token_lists(self):
        tokens = np.array(self.corpus.vocabulary.words, object)[self.corpus.tokens]
        return [tokens[start:stop].tolist() for start, stop in pairwise(self.corpus.offsets)]

    @cached_property
    def ids(self):
        corpus = self.corpus.prune(max_size=self.scaled(50_000), keep_positions=False)
        return Ids(corpus.tokens, corpus.offsets, len(corpus.vocabulary))

    @cached_property
    def shuffled_ids(self):
        order = np.random.default_rng(1).permutation(self.ids.n_types).astype(np.int32)
        return self.ids._replace(tokens=order[self.ids.tokens])

    @cached_property
    def million_ids(self):
        random, n_types = np.random.default_rng(2), self.scaled(1_000_000)
        tokens = np.append(zipf_ids(random, n_types, 4 * n_types), np.arange(n_types, dtype="i4"))
        return Ids(random.permutation(tokens), np.r_[: len(tokens) : 100, len(tokens)], n_types)

    @cached_property
    def counts(self):
        return counted(self.ids)

    @cached_property
    def words(self):
        return unit_ppmi(self.counts)

    @cached_property
    def documents(self):
        return unit_tfidf(self.corpus)

    @property
    def dim(self):
        return min(300, self.ids.n_types // 4)

    @cached_property
    def dense(self):
        u, s, _ = firth.svd(self.words, self.dim)
        return firth.normalize(u * np.sqrt(s))

    @cached_property
    def embeddings(self):
        given = self.given_embeddings
        return self.dense if given is None else np.ascontiguousarray(given)

    @cached_property
    def name_texts(self):
        """Names of two of the text's words."""
        words = np.array(self.corpus.vocabulary.words, object)
        return list(
            map(" ".join, np.random.default_rng(3).choice(words, (self.scaled(200_000), 2)))
        )

    def uniform(self, n_rows, n_columns, per_row):
        shape = self.scaled(n_rows), self.scaled(n_columns)
        x = sparse.random_array(shape, density=per_row / shape[1], dtype=np.float32, rng=4)
        return firth.normalize(x)

    def held_out(self, size, matrix):
        """An even sample of the rows, against all the others."""
        rows = evenly(matrix.shape[0], min(size, matrix.shape[0] // 2))
        return Search(matrix[rows], matrix[np.delete(np.arange(matrix.shape[0]), rows)])
