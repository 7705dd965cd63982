"""One small model of each kind, and a way to compare two models."""

import numpy as np
from scipy import sparse

from firth import Corpus, CosineIndex, DocumentSpace, Tokenizer, Vocabulary, WordSpace

TEXTS = ["The fool and his wit", "", "the king's battle, the café", "a battle of wit and a fool"]
NAMES = ["comedy", "blank", "history", "duel"]
TOKENIZER = Tokenizer(joiners="'", stopwords=["of", "and"], strip_accents=True)


def corpus():
    return Corpus.from_texts(TEXTS, names=NAMES, tokenizer=TOKENIZER, keep_positions=True)


def words():
    return WordSpace.fit(corpus(), window=2, decay="flat", min_count=1, subsample=None)


MODELS = {
    "corpus": corpus,
    "tokens": lambda: Corpus.from_tokens([["New York", "Rome"], []]),
    "nothing": lambda: Corpus.from_texts([]),
    "words": words,
    "dense": lambda: words().reduce(3),
    "table": lambda: WordSpace.from_counts([[3, 1], [0, 4]], ["fool", "wit"], [("a", 1), 2.5]),
    "zeros": lambda: WordSpace.from_counts([[0, 0]], ["fool"], ["a", "b"]),
    "terms": lambda: DocumentSpace.fit(Corpus.from_texts(TEXTS)).terms(),
    "tfidf": lambda: DocumentSpace.fit(corpus(), tf="log10", idf="ln"),
    "bm25": lambda: DocumentSpace.fit(corpus(), weighting="bm25", k1=1.2, b=0.5),
    "count": lambda: DocumentSpace.fit(corpus(), weighting="count"),
}


class MyCorpus(Corpus):
    """A user's subclass. Released pickles name it, and those below."""


class MyDocuments(DocumentSpace):
    pass


class MyWords(WordSpace):
    def __init__(self, note):
        super().__init__([[1, 0], [1, 1]], ["fool", "wit"])
        self.note, self._secret = note, len(note)


class MyIndex(CosineIndex):
    def __init__(self, note):
        super().__init__([[1, 0], [1, 1]])
        self.note, self._secret = note, len(note)


class MyTokenizer(Tokenizer):
    pass


class MyVocabulary(Vocabulary):
    pass


def contents(model):
    """Return everything that a model holds, as values that can be compared."""
    names = ["tokens", "offsets", "vectors", "names", "contexts", "tokenizer", "weighting"]
    held = {name: getattr(model, name, None) for name in names}
    held |= {
        name: getattr(model.vocabulary, name) for name in ["words", "counts", "document_counts"]
    }
    if isinstance(model, DocumentSpace):
        held["weights"] = model.transform(TEXTS)
    return type(model), {name: _comparable(value) for name, value in held.items()}


def _comparable(value):
    if sparse.issparse(value):
        return "sparse", _comparable(value.toarray())
    return (value.dtype, value.shape, value.tolist()) if isinstance(value, np.ndarray) else value
