"""Words, known by their contexts."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, Self, TypeVar

from scipy import sparse

from firth.engine.core import checks
from firth.engine.core.inputs import MatrixLike, check_dense
from firth.engine.core.memory import Memory, check_resources
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.tokens import Decay, WindowLike
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.formats.archive import Writer
from firth.formats.atomic import PathLike
from firth.formats.word2vec import write_word2vec
from firth.messages import counted
from firth.results.ranking import Name
from firth.spaces import corpus_counts, space
from firth.spaces.space import Space
from firth.spaces.words.counting import check_counting, choose_words, count_contexts
from firth.spaces.words.positional import side_by_side
from firth.spaces.words.reduction import Reduction, context_weight, reduced, singular_power_of
from firth.spaces.words.settings import WordSettings, occurrences
from firth.spaces.words.subwords import Subwords
from firth.spaces.words.weights import WordWeighting, check_weighting, weigh, with_weighting
from firth.spaces.words.word_queries import WordQueries
from firth.spaces.writing import write_shared
from firth.text.corpus import storage
from firth.text.io.count_tables import labelled
from firth.text.names import as_names
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import as_vocabulary

Words = TypeVar("Words", bound="WordSpace")


class WordSpace(WordQueries):
    """A vector for each word. Make one with `fit` or `from_counts`, or from finished vectors.

    A word is looked up as it is, then as the tokenizer spells it, or without one in lower case. An
    unknown word raises a ``KeyError`` that offers close spellings, and ``word in words`` tests for
    it. Row ``words.vocabulary[word]`` of ``words.vectors`` is its `vector`. The arguments but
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
        positional: bool = False,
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
                ``"auto"`` does too, which suits a sparse space, but under PPMI has `reduce`
                discount frequent words, which suits a dense one.
            min_count: Rarer words are left out.
            max_size: Keep only so many of the commonest words.
            vocabulary: Use exactly these words, in this order, in place of ``min_count`` and
                ``max_size``, so that two corpora can be compared row for row.
            keep_positions: By default the text closes up over the words that are left out, so
                windows reach further, and words meet that did not in the text. ``True`` leaves
                gaps, and then ``weighting="count"`` gives the counts of the text as it stands.
            positional: Keep apart the word before, the word after, and the rest of the window on
                each side, as the contexts ``the[-1]``, ``the[+1]``, ``the[-2..-5]`` and
                ``the[+2..+5]``. Once reduced, such a space tells similar words from related ones.
                It is subsampled at once under ``"auto"``.
            memory: As for `cooccurrence`. The vectors then stay on disk, memory-mapped.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A sparse space whose contexts are its words, unless they are ``positional``.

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
        counting, settings = check_counting(
            corpus, window, decay, subsample, positional, weighting == "ppmi"
        )
        new_ids, words = choose_words(
            corpus, min_count, max_size, vocabulary, keep_positions, resources.threads
        )
        bands = count_contexts(corpus, new_ids, words, counting, resources)
        vectors = side_by_side([weigh(scheme, counts, resources) for counts in bands], resources)
        contexts = [word + band.suffix for band in counting.bands for word in words.words]
        fitted = cls(
            vectors,
            words,
            contexts,
            tokenizer=corpus.tokenizer,
            weighting=weighting,
            threads=threads,
        )
        return with_settings(fitted, with_weighting(settings, scheme))

    @classmethod
    def from_counts(
        cls,
        table: MatrixLike,
        words: Iterable[str] | None = None,
        contexts: Iterable[Name] | None = None,
        *,
        weighting: WordWeighting = "ppmi",
        alpha: float = 0.75,
        shift: float = 1.0,
        add_k: float = 0.0,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> Self:
        """Weigh a copy of a dense or sparse table, whose rows are words, as `fit` does.

        Args:
            table: The counts, words by contexts. It may be a data frame.
            words: The names of the rows; by default a data frame's index or first column of text.
            contexts: The names of the columns; by default a data frame's own.
            weighting: ``"ppmi"``, ``"count"`` or a measure of `association`.
            alpha: As for `ppmi`. Other weightings have no use for it.
            shift: Likewise.
            add_k: Is added to every count, those of 0 too, as for `ppmi`. It needs that weighting.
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
        scheme = check_weighting(weighting, alpha, shift, add_k)
        table, rows, contexts = labelled(table, ("words", words), ("contexts", contexts))
        words = as_vocabulary(rows, "words")
        counts = space.check_counts(table, threads)
        vectors = weigh(scheme, counts, check_resources(threads))
        weighed = cls(
            vectors, words, contexts, tokenizer=tokenizer, weighting=weighting, threads=threads
        )
        return with_settings(weighed, with_weighting(WordSettings(), scheme))

    def __repr__(self) -> str:
        columns = counted(self.vectors.shape[1], self._columns.noun)
        weighting = f", {self.weighting}" if self.weighting else ""
        settings = f" ({described})" if (described := self._settings.described) else ""
        return f"<WordSpace of {counted(len(self), 'word')} by {columns}{weighting}{settings}>"

    def _write(self, file: Writer) -> None:
        write_words(file, self, self.contexts, self.weighting, self._settings)

    def reduce(
        self,
        dim: int = 300,
        *,
        singular_power: float | Literal["auto"] = "auto",
        add_contexts: float | Literal["auto"] = "auto",
        subwords: bool = False,
        seed: int = 0,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Make dense vectors, ``(U + add_contexts * V) * S**singular_power`` from the `svd`.

        Under ``singular_power="auto"``, two kinds of space get more than that formula, as
        docs/quality.md explains. One fitted with ``subsample="auto"`` has its frequent words
        discounted first, and its rare words smoothed afterwards. In a ``positional`` one the
        commonest words choose the dimensions, which are whitened. This space is not changed.

        Args:
            dim: How many dimensions to keep, at most the number of words or of contexts.
            singular_power: 1 stays closest to this space's cosines, and 0 weighs all dimensions
                alike. ``"auto"`` is 0.5, with the largest thirtieth of ``S`` cut down to the next
                value, since those few would outweigh the rest.
            add_contexts: How much of a word's vector as a context to add; ``True`` is 1. This
                needs the contexts to be the words. ``"auto"`` is 0 if they are not, 0.45 where rare
                words are smoothed, and else 0.25.
            subwords: Let rare words lean on the words that share their character 4- to 6-grams.
                An unknown word then has a vector too, in `vector`, `similarity`, `most_similar`
                and `embed`. It is all zeros if the word shares no such n-gram.
            seed: Of the random start.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A space of the same words, with ``dim`` dimensions and no contexts.

        Raises:
            ValueError: An option is out of range, or there are no context vectors to add.

        >>> table, spelled = [[3, 1, 0], [2, 1, 0], [0, 1, 4]], ["fooling", "foolish", "king"]
        >>> words = WordSpace(table, spelled, ["a", "b", "c"]).reduce(2, subwords=True)
        >>> words
        <WordSpace of 3 words by 2 dimensions (subwords=True)>
        >>> words.similarity("fools", "foolish") > 0.9
        True
        """
        dim, threads = checks.whole_number("dim", dim, minimum=1), thread_count(threads)
        smoothed = singular_power == self._settings.subsample == "auto"
        weight = context_weight(add_contexts, self.contexts == self.vocabulary.words, smoothed)
        subwords = checks.flag("subwords", subwords)
        options = Reduction(dim, singular_power_of(singular_power), weight, seed, threads, progress)
        counts = occurrences(self.vocabulary)
        vectors = reduced(self.vectors, counts, self._settings, options)
        if subwords:
            Subwords(self.vocabulary.words).smooth(vectors, counts, threads)
        dense = type(self)(
            vectors,
            self.vocabulary,
            tokenizer=self.tokenizer,
            weighting=self.weighting,
            threads=threads,
        )
        return with_settings(dense, self._settings._replace(subwords=subwords))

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


def with_settings(words: Words, settings: WordSettings) -> Words:
    """Tell a new space how it was made."""
    words._settings = settings  # noqa: SLF001
    return words


def write_words(
    file: Writer,
    space: Space,
    contexts: Sequence[Hashable] | None,
    weighting: str | None,
    settings: WordSettings,
) -> None:
    """Write a `WordSpace`."""
    columns = "words" if contexts == space.vocabulary.words else "contexts"
    columns = "dimensions" if contexts is None else columns
    write_shared(
        file, "word_space", space, weighting=weighting, columns=columns, settings=settings.written()
    )
    if contexts is not None and columns == "contexts":
        storage.write_names(file, "contexts", contexts)
