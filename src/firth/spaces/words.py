"""Words, known by their contexts."""

from collections.abc import Iterable
from typing import Literal, Self

from scipy import sparse

from firth.engine.core.inputs import MatrixLike, check_dense
from firth.engine.core.memory import Memory, check_resources
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.tokens import Decay, WindowLike
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.formats.archive import Writer
from firth.formats.atomic import PathLike
from firth.formats.word2vec import write_word2vec
from firth.spaces import corpus_counts, space
from firth.spaces.reduction import context_weight, reduced
from firth.spaces.results import Name
from firth.spaces.word_counts import check_counting, choose_words, count_contexts
from firth.spaces.word_queries import WordQueries
from firth.spaces.word_weights import WordWeighting, check_weighting, weigh
from firth.spaces.writing import write_words
from firth.text.display import counted
from firth.text.names import as_names
from firth.text.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import as_vocabulary


class WordSpace(WordQueries):
    """A vector for each word. Make one with `fit` or `from_counts`, or from finished vectors.

    A word is looked up as it is, then as the tokenizer spells it, or without one in lower case. An
    unknown word raises a ``KeyError`` that offers close spellings, and ``word in words`` tests for
    it. Its vector is row ``words.vocabulary[word]`` of ``words.vectors``. The arguments but
    ``threads`` are also the space's attributes; they are not copied, so treat them as read-only.

    Args:
        vectors: A row for each word. It is kept as a ``csr_array`` if there are ``contexts``, and
            else as a dense array.
        vocabulary: The words.
        contexts: The names of the columns, or ``None`` for dense dimensions.
        tokenizer: What made the words, if anything did.
        weighting: The name of the weighting that the vectors went through, for display.
        threads: How many threads to use; by default all cores.

    Raises:
        ValueError: A value is not finite, or the labels do not fit the shape.
        TypeError: The vectors are sparse, and there are no ``contexts``.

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
        threads: int | None = None,
    ) -> None:
        threads = thread_count(threads)
        self.vocabulary = as_vocabulary(vocabulary)
        self.contexts = None if contexts is None else as_names("contexts", contexts)
        self.tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        if not isinstance(weighting, str | None):
            raise InvalidTypeError(
                Argument("weighting"), f" must be a string or None, not {weighting!r}"
            )
        self.weighting = weighting
        if contexts is not None:
            self.vectors = space.check_csr("vectors", vectors, threads)
        elif sparse.issparse(vectors):
            raise InvalidTypeError("sparse vectors need contexts to name their columns")
        else:
            self.vectors = check_dense("vectors", vectors, threads)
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
        keep_positions: bool = False,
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
            min_count: Rarer words are left out.
            max_size: Keep only so many of the commonest words.
            vocabulary: Use exactly these words, in this order, in place of ``min_count`` and
                ``max_size``, so that two corpora can be compared row for row.
            keep_positions: By default the text closes up over the words that are left out, so
                windows reach further, and words meet that did not in the text. ``True`` leaves
                gaps, and then ``weighting="count"`` gives the counts of the text as it stands.
            memory: As for `cooccurrence`. The vectors then stay on disk, memory-mapped.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A sparse space whose contexts are its words.

        Raises:
            ValueError: An option is unknown or out of range, or no word is left.
            TypeError: ``corpus`` is neither a `Corpus` nor a `firth.dask.Corpus`.

        >>> from firth import Corpus
        >>> corpus = Corpus.from_texts(["the rare fool", "the fool"])
        >>> options = dict(window=1, min_count=2, weighting="count")
        >>> WordSpace.fit(corpus, **options).associates("fool")
        [Scored(name='the', score=2.0)]
        >>> WordSpace.fit(corpus, **options, keep_positions=True).associates("fool")
        [Scored(name='the', score=1.0)]
        """
        resources = check_resources(threads, memory, progress)
        corpus_counts.check_source(corpus)
        scheme = check_weighting(weighting, alpha, shift)
        counting = check_counting(corpus, window, decay, subsample, weighting == "ppmi")
        new_ids, words = choose_words(
            corpus, min_count, max_size, vocabulary, keep_positions, resources.threads
        )
        counts = count_contexts(corpus, new_ids, words, counting, resources)
        vectors, tokenizer = weigh(scheme, counts, resources), corpus.tokenizer
        return cls(
            vectors, words, words.words, tokenizer=tokenizer, weighting=weighting, threads=threads
        )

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

        Args:
            table: The counts, words by contexts.
            words: The names of the rows.
            contexts: The names of the columns.
            weighting: ``"ppmi"``, ``"count"`` or a measure of `association`.
            alpha: As for `ppmi`. Other weightings have no use for it.
            shift: Likewise.
            tokenizer: What made the words, if anything did.
            threads: How many threads to use; by default all cores.

        Returns:
            A sparse space.

        Raises:
            ValueError: A count is negative, or the labels do not fit the shape.

        >>> WordSpace.from_counts([[3, 1], [0, 4]], ["fool", "wit"], ["a", "b"], alpha=1).table()
                   a       b
        fool  1.0000  0.0000
        wit   0.0000  0.6781
        """
        scheme = check_weighting(weighting, alpha, shift)
        words = as_vocabulary(words, "words")
        vectors = weigh(scheme, space.check_counts(table, threads), check_resources(threads))
        return cls(
            vectors, words, contexts, tokenizer=tokenizer, weighting=weighting, threads=threads
        )

    def __repr__(self) -> str:
        columns = counted(self.vectors.shape[1], self._columns.noun)
        weighting = f", {self.weighting}" if self.weighting else ""
        return f"<WordSpace of {counted(len(self), 'word')} by {columns}{weighting}>"

    def _write(self, file: Writer) -> None:
        write_words(file, self, self.contexts, self.weighting)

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
        """Make dense vectors, ``(U + add_contexts * V) * S**singular_power`` from the `svd`.

        This space is not changed, and the memory is that of `svd`.

        Args:
            dim: How many dimensions to keep, at most the number of words or of contexts.
            singular_power: 1 stays closest to this space's cosines, and 0 weighs all dimensions
                alike. ``"auto"`` is 0.5, with the largest thirtieth of ``S`` cut down to the next
                value, since those few would outweigh the rest.
            add_contexts: How much of a word's vector as a context to add; ``True`` is 1. This
                needs the contexts to be the words. ``"auto"`` is 0.25 if they are, and else 0.
            seed: Of the random start.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A space of the same words, with ``dim`` dimensions and no contexts.

        Raises:
            ValueError: ``dim`` is too large, or there are no context vectors to add.

        >>> WordSpace([[3, 1, 0], [0, 4, 1]], ["fool", "wit"], ["a", "b", "c"]).reduce(2)
        <WordSpace of 2 words by 2 dimensions>
        """
        weight = context_weight(add_contexts, self.contexts == self.vocabulary.words)
        vectors = reduced(
            self.vectors, dim, singular_power, weight, seed=seed, threads=threads, progress=progress
        )
        return type(self)(
            vectors,
            self.vocabulary,
            tokenizer=self.tokenizer,
            weighting=self.weighting,
            threads=threads,
        )

    def save_word2vec(self, path: PathLike, *, binary: bool = False) -> None:
        """Write a dense space as float32, for gensim and other readers of word2vec's formats.

        White space in a word becomes ``_``. A name such as ``vectors.txt.gz`` is compressed.

        Args:
            path: Where to write.
            binary: Write the binary form, and not the text.

        Raises:
            ValueError: The space is sparse.
            OSError: The file cannot be written.

        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     WordSpace([[0.5, 2]], ["wit"]).save_word2vec(path := pathlib.Path(folder, "v.txt"))
        ...     path.read_text().splitlines()[0]
        '1 2'
        """
        if sparse.issparse(self.vectors):
            raise InvalidValueError("word2vec files hold dense vectors; reduce the space first")
        write_word2vec(path, self.vocabulary.words, self.vectors, binary)
