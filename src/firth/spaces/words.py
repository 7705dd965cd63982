"""Words, known by the company they keep."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from firth.engine.core import checks
from firth.engine.core.inputs import MatrixLike, check_dense
from firth.engine.core.memory import Memory, check_resources
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.subsampling import discount_frequent
from firth.engine.count.tokens import Decay, WindowLike
from firth.engine.search import CosineIndex, cosine_topk
from firth.engine.search.disk_scan import Scan
from firth.engine.search.neighbors import Neighbors
from firth.engine.svd.randomized import svd
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.formats.atomic import PathLike
from firth.formats.word2vec import write_word2vec
from firth.kernels.compiler.jit import Array
from firth.spaces import corpus_counts, space
from firth.spaces.analogies import METHODS, Analogist
from firth.spaces.labels import Labels, WordLabels
from firth.spaces.results import Name, Ranking, Scored, ranked
from firth.spaces.word_weights import WordWeighting, check_weighting, weigh
from firth.text.display import counted
from firth.text.encode import numbering
from firth.text.names import as_names
from firth.text.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary

# docs/quality.md measures these.
_SUBSAMPLE = 1e-5
_FEWEST_SUBSAMPLED = 5_000_000  # tokens
_CONTEXT_WEIGHT = 0.25
_SINGULAR_POWER = 0.5
_DIMENSIONS_PER_CAP = 30


class WordSpace(space.Space):
    """A vector for each word. Make one with `fit` or `from_counts`, or from finished vectors.

    A word is looked up as it is, then as the tokenizer spells it. The arguments are also the
    space's attributes; they are not copied, so treat them as read-only.

    Args:
        vectors: A row for each word. It is kept as a ``csr_array`` if there are ``contexts``, and
            else as a dense array.
        vocabulary: The words.
        contexts: The names of the columns, or ``None`` for dense dimensions.
        tokenizer: What made the words, if anything did.
        weighting: The name of the weighting that the vectors went through, for display.

    >>> from firth import Corpus
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a king rules the land"]
    >>> words = WordSpace.fit(Corpus.from_texts(texts), window=1, min_count=1)
    >>> words.most_similar("Cat", k=1)[0].name
    'dog'
    >>> [context for context, share in words.explain("cat", "dog")]
    ['the', 'drinks']
    """

    def __init__(
        self,
        vectors: MatrixLike,
        vocabulary: Iterable[str],
        contexts: Iterable[Name] | None = None,
        *,
        tokenizer: Tokenizer | None = None,
        weighting: str | None = None,
    ) -> None:
        self.vocabulary: Vocabulary = as_vocabulary(vocabulary)
        self.contexts = None if contexts is None else as_names("contexts", contexts)
        self.tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        if not isinstance(weighting, str | None):
            raise InvalidTypeError(
                Argument("weighting"), f" must be a string or None, not {weighting!r}"
            )
        self.weighting = weighting
        if contexts is not None:
            self.vectors = space.check_csr("vectors", vectors)
        elif sparse.issparse(vectors):
            raise InvalidTypeError("sparse vectors need contexts to name their columns")
        else:
            self.vectors = check_dense("vectors", vectors, thread_count(None))
        n_words, n_contexts = len(self.vocabulary), len(self._columns.names)
        space.check_shape(self.vectors, words=n_words, contexts=n_contexts)

    @classmethod
    def fit(
        cls,
        corpus: corpus_counts.AnyCorpus,
        *,
        window: WindowLike = 5,
        decay: Decay | Literal["auto"] = "auto",
        weighting: WordWeighting = "ppmi",
        alpha: float = 0.75,
        shift: float = 1.0,
        subsample: float | Literal["auto"] | None = "auto",
        min_count: int = 5,
        max_size: int | None = None,
        vocabulary: Iterable[str] | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Count the words around each word, and weigh the counts.

        The corpus is not changed. At its peak the call holds the counts about twice.

        Args:
            corpus: The text.
            window: As for `cooccurrence`. Radii of 1 to 3 find words that behave alike, and wider
                ones words on the same topic.
            decay: As for `cooccurrence`. ``"auto"`` is harmonic under PPMI, and else flat.
            weighting: ``"ppmi"``, ``"count"`` or a measure of `association`.
            alpha: As for `ppmi`. Other weightings have no use for it.
            shift: Likewise.
            subsample: Scales cell (i, j) by ``keep(i) * keep(j)``, where ``keep`` is
                ``min(1, sqrt(subsample / frequency))``. ``None`` or 0 leaves the counts whole.
                ``"auto"`` is 1e-5 under PPMI from five million tokens on, and else ``None``.
            min_count: Rarer words are left out, and the text closes up.
            max_size: Keep only so many of the commonest words.
            vocabulary: Use exactly these words, in this order, in place of ``min_count`` and
                ``max_size``, so that two corpora can be compared row for row.
            memory: As for `cooccurrence`. The vectors then stay on disk, memory-mapped.
        """
        threads = thread_count(threads)
        corpus_counts.check_source(corpus, memory)
        scheme, tuned = check_weighting(weighting, alpha, shift), weighting == "ppmi"
        if isinstance(decay, str) and decay == "auto":
            decay = "harmonic" if tuned and window is not None else "flat"
        if subsample == "auto":
            large = np.sum(np.asarray(corpus.vocabulary.counts)) >= _FEWEST_SUBSAMPLED
            subsample = _SUBSAMPLE if tuned and large else None
        limit = 0 if subsample is None else checks.real_number("subsample", subsample, minimum=0)

        if vocabulary is None:
            chosen = _prune(corpus, min_count, max_size, threads)
        else:
            chosen = numbering.under(corpus.vocabulary, as_vocabulary(vocabulary))
        words = chosen[1]
        counts = corpus_counts.count_windows(
            corpus, chosen, window, decay, memory, threads, progress
        )
        if limit:
            discount_frequent(counts, np.asarray(words.counts), limit, threads)
        vectors = weigh(scheme, counts, check_resources(threads, memory))
        return cls(vectors, words, words.words, tokenizer=corpus.tokenizer, weighting=weighting)

    @classmethod
    def from_counts(
        cls,
        table: MatrixLike,
        words: Iterable[str],
        contexts: Iterable[Name],
        *,
        weighting: WordWeighting = "ppmi",
        alpha: float = 0.75,
        shift: float = 1.0,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> Self:
        """Weigh a copy of a dense or sparse table, whose rows are words, as `fit` does.

        >>> WordSpace.from_counts([[3, 1], [0, 4]], ["fool", "wit"], ["a", "b"], alpha=1).table()
                   a       b
        fool  1.0000  0.0000
        wit   0.0000  0.6781
        """
        scheme = check_weighting(weighting, alpha, shift)
        words = as_vocabulary(words, "words")
        vectors = weigh(scheme, space.check_counts(table, threads), check_resources(threads))
        return cls(vectors, words, contexts, tokenizer=tokenizer, weighting=weighting)

    @cached_property
    def _rows(self) -> Labels:
        return WordLabels(self.vocabulary.words, "word", self.tokenizer)

    @cached_property
    def _columns(self) -> Labels:
        if self.contexts is None:
            return Labels(range(self.vectors.shape[1]), "dimension")
        return WordLabels(self.contexts, "context", self.tokenizer)

    @cached_property
    def _analogist(self) -> Analogist:
        return Analogist(self.vectors)

    def __repr__(self) -> str:
        columns = counted(self.vectors.shape[1], self._columns.noun)
        weighting = f", {self.weighting}" if self.weighting else ""
        return f"<WordSpace of {counted(len(self), 'word')} by {columns}{weighting}>"

    def most_similar(self, word: str, k: int = 10) -> Ranking[Scored]:
        """Return the ``k`` words that keep the most similar company, by positive cosine."""
        return self._nearest(word, k)

    def associates(self, word: str, k: int | None = 10) -> Ranking[Scored]:
        """Return the company itself: the ``k`` contexts with the highest positive weights."""
        self._require_sparse("associates")
        return self._heaviest(word, k)

    def neighbors(
        self,
        k: int = 10,
        words: Iterable[str] | None = None,
        *,
        threshold: float | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Return the ids of the ``k`` nearest other words, for all words or for those listed."""
        options: dict[str, Any] = {"threshold": threshold, "threads": threads, "progress": progress}
        if words is None:
            return cosine_topk(self.vectors, k=k, memory=memory, **options)
        rows = np.array(self._rows.indices("words", words), int)
        index = self._index if memory is None else Scan(self.vectors, CosineIndex, memory)
        return index.search(self.vectors[rows], k=k, exclude=rows, **options)

    def analogy(self, a: str, b: str, c: str, k: int = 10, method: str = "add") -> Ranking[Scored]:
        """Return the ``k`` other words that best complete "``a`` is to ``b`` as ``c`` is to ...".

        ``"add"`` scores a word by its cosine with ``b - a + c``, each of unit length. ``"mul"``
        scores it by ``cos(b) * cos(c) / (cos(a) + 1e-6)``, with the cosines moved into [0, 1].
        """
        checks.choice("method", method, METHODS)
        k = checks.whole_number("k", k, minimum=1)
        question = [self._rows.index(word) for word in (a, b, c)]
        [scores] = self._analogist.score([question], method)
        answers = np.flatnonzero(scores > -np.inf)
        return ranked(self.vocabulary.words, answers, scores[answers], k)

    def reduce(
        self,
        dim: int = 300,
        *,
        singular_power: float | Literal["auto"] = "auto",
        add_contexts: float | Literal["auto"] = "auto",
        seed: int = 0,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Return a dense space, ``(U + add_contexts * V) * S**singular_power`` from the `svd`.

        This space is not changed, and the memory is that of `svd`.

        Args:
            dim: How many dimensions to keep, at most the number of words or of contexts.
            singular_power: 1 stays closest to this space's cosines, and 0 weighs all dimensions
                alike. ``"auto"`` is 0.5, with the largest thirtieth of ``S`` cut down to the next
                value, since those few would outweigh the rest.
            add_contexts: How much of a word's vector as a context to add; ``True`` is 1. This
                needs the contexts to be the words. ``"auto"`` is 0.25 if they are, and else 0.
            seed: Of the random start.
        """
        capped = singular_power == "auto"
        number = _SINGULAR_POWER if capped else singular_power
        power = checks.real_number("singular_power", number, minimum=0)
        weight = self._context_weight(add_contexts)
        vectors, values, vt = svd(self.vectors, dim, seed=seed, threads=threads, progress=progress)
        if weight:
            vt *= weight
            vectors += vt.T
        if capped and (rank := np.count_nonzero(values)):
            values = np.minimum(values, values[rank // _DIMENSIONS_PER_CAP])
        vectors *= np.where(values > 0, values**power, 0)
        vectors[_blank_rows(self.vectors)] = 0  # rounding would give them a direction
        tokenizer, weighting = self.tokenizer, self.weighting
        return type(self)(vectors, self.vocabulary, tokenizer=tokenizer, weighting=weighting)

    def save_word2vec(self, path: PathLike, *, binary: bool = False) -> None:
        """Write a dense space as float32, for gensim and other readers of word2vec's formats.

        White space in a word becomes ``_``. A name such as ``vectors.txt.gz`` is compressed.
        """
        if sparse.issparse(self.vectors):
            raise InvalidValueError("word2vec files hold dense vectors; reduce the space first")
        write_word2vec(path, self.vocabulary.words, self.vectors, binary)

    def _context_weight(self, add_contexts: float | str) -> float:
        possible = self.contexts == self.vocabulary.words
        if add_contexts == "auto":
            return _CONTEXT_WEIGHT if possible else 0.0
        number = float(add_contexts) if isinstance(add_contexts, bool | np.bool) else add_contexts
        weight = checks.real_number("add_contexts", number, minimum=0)
        if weight and not possible:
            raise InvalidValueError(
                Argument("add_contexts"), " needs the contexts to be the words, in the same order"
            )
        return weight


def _prune(
    corpus: corpus_counts.AnyCorpus, min_count: int, max_size: int | None, threads: int
) -> tuple[Array, Vocabulary]:
    if not len(corpus.vocabulary):
        raise InvalidValueError("corpus holds no words")
    limits = numbering.Limits(min_count, max_size)
    new_ids, words = numbering.pruned(corpus.vocabulary, len(corpus), limits, False, threads)
    if not len(words):
        raise InvalidValueError(
            "no word of the corpus occurs ", Argument("min_count", min_count), " times; lower it"
        )
    return new_ids, words


def _blank_rows(vectors: Any) -> Any:
    return vectors.count_nonzero(axis=1) == 0 if sparse.issparse(vectors) else ~vectors.any(axis=1)
