"""Words, known by their contexts."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.core.columns import Column, as_list
from firth.engine.core.inputs import MatrixLike, check_dense
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.rows import Name, Names, Rows, Selection
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.tokens import USUAL_WINDOW, Decay, WindowLike
from firth.engine.search.api import topk
from firth.engine.search.metrics import MetricName
from firth.engine.search.results import Neighbors
from firth.engine.svd.projection import to_unit
from firth.engine.weight.weighting import normalize
from firth.errors import Argument, InvalidTypeError, InvalidValueError, UnknownNameError
from firth.formats.archive import Reader, Writer
from firth.formats.atomic import PathLike
from firth.messages import counted
from firth.pickling import public
from firth.results.ranking import Ranking, named
from firth.results.records import Scored, ranked
from firth.spaces import corpus_counts, members, space
from firth.spaces.words import embedding
from firth.spaces.words.analogies import METHODS, AnalogyScorer, Method
from firth.spaces.words.counting import check_counting, choose_words, count_contexts
from firth.spaces.words.long_tables import table_of_pairs
from firth.spaces.words.lookup import WordNames
from firth.spaces.words.positional import side_by_side
from firth.spaces.words.reduction import Reduction, context_weight, reduced, singular_power_of
from firth.spaces.words.settings import UNKNOWN_SETTINGS, WordSettings, occurrences
from firth.spaces.words.subwords import Subwords
from firth.spaces.words.weights import WordWeighting, WordWeights
from firth.text.corpus.reading import read_queries
from firth.text.corpus.values import read_names, write_names
from firth.text.io.exchange.word2vec import write_word2vec
from firth.text.io.tables.count_tables import labelled
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import as_vocabulary, ids_of

Query: TypeAlias = str | ArrayLike | Iterable[str | ArrayLike]
"""A word, a vector, or a list of either."""


@public
class WordSpace(space.Space):
    """A vector for each word. Make one with `fit`, `from_counts` or `from_pairs`, or from vectors.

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
        settings: How they were counted, as another space's attribute of this name says.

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

    contexts: Sequence[Name] | None
    weighting: str | None
    settings: WordSettings

    def __init__(
        self,
        vectors: MatrixLike,
        vocabulary: Iterable[str],
        contexts: Iterable[Name] | None = None,
        *,
        tokenizer: Tokenizer | Tokenization | None = None,
        weighting: str | None = None,
        settings: WordSettings = UNKNOWN_SETTINGS,
        threads: int | None = None,
    ) -> None:
        threads = thread_count(threads)
        self.vocabulary = as_vocabulary(vocabulary)
        self.contexts = None if contexts is None else Column.of("contexts", contexts).listed
        self.tokenization = space.as_tokenization(tokenizer)
        if not isinstance(weighting, str | None):
            raise InvalidTypeError(
                Argument("weighting"), f" must be a string or None, not {weighting!r}"
            )
        self.weighting, self.settings = weighting, settings
        if contexts is not None:
            self.vectors = space.check_csr("vectors", vectors, threads)
        elif sparse.issparse(vectors):
            raise InvalidTypeError("sparse vectors need contexts to name their columns")
        else:
            self.vectors = check_dense("vectors", vectors, threads)
        width = self.vectors.shape[1] if self.contexts is None else len(self.contexts)
        space.check_shape(self.vectors, words=len(self.vocabulary), contexts=width)

    @classmethod
    def fit(
        cls,
        corpus: corpus_counts.AnyCorpus,
        *,
        window: WindowLike = USUAL_WINDOW,
        decay: Decay | Literal["auto"] = "auto",
        weighting: WordWeighting = "ppmi",
        alpha: float = 0.75,
        shift: float = 1.0,
        add_k: float = 0.0,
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
                ones words on the same topic. In a corpus `from_events` it may be a span of time.
            decay: As for `cooccurrence`. ``"auto"`` is harmonic for PPMI over positions, else flat.
            weighting: ``"ppmi"``, ``"count"`` or a measure of `association`.
            alpha: As for `ppmi`, and only with that weighting.
            shift: Likewise.
            add_k: Likewise. It is added to counts after ``decay`` and ``subsample``.
            subsample: Scales cell (i, j) by ``keep(i) * keep(j)``, where ``keep`` is
                ``min(1, sqrt(subsample / frequency))``. ``None`` or 0 leaves the counts whole.
                ``"auto"`` does too, which suits a sparse space, but under PPMI has `reduce`
                discount frequent words, which suits a dense one.
            min_count: Rarer words are left out.
            max_size: Keep only so many of the commonest words.
            vocabulary: Use exactly these words, in this order, in place of ``min_count`` and
                ``max_size``, so that two corpora can be compared row for row.
            keep_positions: Under PPMI the text closes up over stop words and the words that are
                left out, so that windows reach further, unless this or the corpus's own option is
                true. Other weightings always keep the gaps, so their counts are true of the text.
            positional: Keep apart the word before, the word after, and the rest of the window on
                each side, as the contexts ``the[-1]``, ``the[+1]``, ``the[-2..-5]`` and
                ``the[+2..+5]``. Once reduced, such a space tells similar words from related ones.
                It is subsampled at once under ``"auto"``.
            memory: Under it, the vectors stay on disk, memory-mapped.

        Returns:
            A sparse space whose contexts are its words, unless they are ``positional``.

        Raises:
            ValueError: An option is unknown, out of range or without effect, or no word is left.
            TypeError: ``corpus`` is neither a `Corpus` nor a `firth.dask.Corpus`.

        >>> from firth import Corpus
        >>> corpus = Corpus.from_texts(["the rare fool", "the fool"])
        >>> WordSpace.fit(corpus, window=1, min_count=2, weighting="count").associates("fool")
        [Scored(name='the', score=1.0)]
        """
        resources = check_resources(threads, memory, progress)
        corpus_counts.check_corpus(corpus, remote=True)
        weights = WordWeights.of(weighting, alpha, shift, add_k)
        counting = check_counting(
            corpus, window, decay, subsample, positional, keep_positions, weighting == "ppmi"
        )
        chosen, settings = choose_words(
            corpus, counting, min_count, max_size, vocabulary, resources.threads
        )
        words, bands = chosen.words, count_contexts(corpus, chosen, counting, resources)
        contexts = [word + band.suffix for band in counting.bands for word in words.words]
        return cls._weighed(
            bands, words, contexts, corpus.tokenization, weights, settings, resources
        )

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
        """Weigh a copy of a dense or sparse table, whose rows are words.

        The other arguments are those of `firth.WordSpace.fit`.

        Args:
            table: The counts, words by contexts. It may be a data frame.
            words: The names of the rows; by default a data frame's index or first column of text.
            contexts: The names of the columns; by default a data frame's own.
            tokenizer: What made the words, if anything did.

        Returns:
            A sparse space.

        Raises:
            ValueError: A count is negative, or the labels do not fit the shape.

        >>> WordSpace.from_counts([[3, 1], [0, 4]], ["fool", "wit"], ["a", "b"], alpha=1).table()
                   a       b
        fool  1.0000  0.0000
        wit   0.0000  0.6781
        """
        weights, resources = (
            WordWeights.of(weighting, alpha, shift, add_k),
            check_resources(threads),
        )
        table, rows, contexts = labelled(table, ("words", words), ("contexts", contexts))
        words, counts = as_vocabulary(rows, "words"), [space.check_counts(table, threads)]
        return cls._weighed(
            counts, words, contexts, tokenizer, weights, UNKNOWN_SETTINGS, resources
        )

    @classmethod
    def from_pairs(
        cls,
        words: Iterable[str],
        contexts: Iterable[Name],
        counts: ArrayLike | None = None,
        *,
        min_count: int = 1,
        weighting: WordWeighting = "ppmi",
        alpha: float = 0.75,
        shift: float = 1.0,
        add_k: float = 0.0,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> Self:
        """Weigh a long table, with a word and a context in each row, such as from a parser.

        The other arguments are those of `firth.WordSpace.fit`.

        Args:
            words: The word of each row: a list, or a column of a data frame.
            contexts: The context of each row, such as a string or a tuple.
            counts: How often each row's pair occurs; by default once. Equal pairs add up.
            min_count: Words and contexts whose counts add up to less are left out.
            tokenizer: What made the words, if anything did.

        Returns:
            A sparse space, with the commonest words and contexts first.

        Raises:
            ValueError: The columns differ in length, a value is missing, or a count is negative.

        >>> nouns, roles = ["tea", "ale", "tea"], ["obj:drink", "obj:drink", "obj:brew"]
        >>> WordSpace.from_pairs(nouns, roles, [3, 2, 1], weighting="count").table()
             obj:drink  obj:brew
        tea          3         1
        ale          2         0
        """
        weights, resources = (
            WordWeights.of(weighting, alpha, shift, add_k),
            check_resources(threads),
        )
        table, rows, columns, settings = table_of_pairs(words, contexts, counts, min_count)
        tables = [space.check_counts(table, threads)]
        return cls._weighed(tables, rows, columns, tokenizer, weights, settings, resources)

    @cached_property
    def row_names(self) -> Names:
        """What finds a word by its spelling."""
        return WordNames(self.vocabulary, self.tokenization, self.settings)

    @cached_property
    def column_names(self) -> Names:
        """What finds a context, or a dimension."""
        if self.contexts is None:
            return Names(range(self.vectors.shape[1]), "dimension")
        if self.contexts == self.vocabulary.words:
            return self.tokenization.names(self.contexts, "context")
        return Names(self.contexts, "context", self.tokenization.spelling)

    def __repr__(self) -> str:
        columns = counted(self.vectors.shape[1], self.column_names.noun)
        weighting = f", {self.weighting}" if self.weighting else ""
        settings = f" ({described})" if (described := self.settings.described) else ""
        return f"<WordSpace of {counted(len(self), 'word')} by {columns}{weighting}{settings}>"

    def vector(self, word: str) -> Array:
        """Return a word's vector.

        Args:
            word: A word of the space or, if it was reduced with ``subwords``, any word.

        Returns:
            A new dense array with a value for each dimension or context.

        Raises:
            KeyError: The word is unknown, and shares no subword with the known ones.

        >>> WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"]).vector("Dog")
        array([0., 4., 3.])
        """
        return self._look_up(word)[1]

    def most_similar(
        self, word: Query, k: int = 10, *, negative: Query = (), among: Selection | None = None
    ) -> Ranking[Scored]:
        """Find the words whose contexts are most like a word's.

        Several words or vectors are each scaled to unit length, and then added up.

        Args:
            word: A word, a vector, or a list of either. With ``subwords``, words may be unknown.
            k: How many to return, at most.
            negative: Likewise, what to subtract.

        Returns:
            ``(name, score)`` for the words with the highest positive cosines, best first. The
            words that were asked for are left out.

        Raises:
            KeyError: A word is unknown, or is a row number that also spells another word.
            ValueError: Nothing is asked for, or a vector has the wrong length or is not finite.

        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> print(words.most_similar("cat"))
        name   score
        dog   0.6400
        >>> words.most_similar([0, 1, 1], among=["cat"])[0].name
        'cat'
        """
        if isinstance(word, str) and isinstance(negative, tuple) and not negative and word in self:
            return self._nearest(word, k, among)
        k, mask = space.at_most_all(self, k), self._among(among)
        added, subtracted = self._terms("word", word), self._terms("negative", negative)
        if not (terms := added + subtracted):
            raise InvalidValueError(Argument("word"), " must hold a word or a vector, but is empty")
        unit = normalize(np.array([vector for _, vector in terms], float))
        query = unit[: len(added)].sum(axis=0) - unit[len(added) :].sum(axis=0)
        rows = sorted({row for row, _ in terms if row is not None})
        given = sparse.csr_array((np.ones(len(rows)), rows, [0, len(rows)]), (1, len(self)))
        queries, index = query.astype(self.vectors.dtype)[None], self._index("cosine", None)
        if sparse.issparse(self.vectors):
            queries = sparse.csr_array(queries)
        return self._hits(index.search(queries, k=k, among=mask, exclude=given))

    def associates(self, word: str, k: int | None = 10) -> Ranking[Scored]:
        """List the contexts that weigh most for a word.

        Args:
            word: A word of the space.
            k: How many to return, or ``None`` for all.

        Returns:
            ``(name, score)`` for the contexts with the highest positive weights, best first.

        Raises:
            KeyError: The word is unknown.
            ValueError: The space is dense.

        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> words.associates("cat", k=1)
        [Scored(name='pet', score=4.0)]
        """
        space.require_sparse(self, "associates")
        return self._heaviest(word, k)

    def neighbors(
        self,
        k: int = 10,
        words: Selection | None = None,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        threshold: float | None = None,
        among: Selection | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the nearest other words of many words at once.

        Args:
            k: How many neighbours to find for each.
            words: The words to ask for; by default all.

        Returns:
            A row of word ids and scores for each word that was asked for.

        Raises:
            KeyError: A word is unknown.
            ValueError: An option is out of range, or ``memory`` is too little.

        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> words.neighbors(k=1).indices.tolist()
        [[1], [0]]
        """
        vectors, mask = space.compared_rows(self, metric), self._among(among)
        rows = None if words is None else self.row_names.rows("words", words)
        if rows is not None and metric == "cosine" and shrink == 0 and memory is None:
            search: Callable[..., Neighbors] = self._index(metric, threads).search
        else:
            y = None if rows is None else vectors
            search = partial(topk, y=y, metric=metric, shrink=shrink, memory=memory)
        found = search(
            vectors if rows is None else vectors[rows],
            k=k,
            threshold=threshold,
            among=mask,
            exclude=rows,
            threads=threads,
            progress=progress,
        )
        spelled = self.vocabulary.words
        return self._named(found, spelled if rows is None else list(named(spelled, rows)))

    def analogy(
        self, a: str, b: str, c: str, k: int = 10, method: Method = "add"
    ) -> Ranking[Scored]:
        """Complete "``a`` is to ``b`` as ``c`` is to ...".

        Args:
            a: The first word of the example.
            b: Its counterpart.
            c: The word whose counterpart is wanted.
            k: How many answers to return, at most.
            method: ``"add"``, 3CosAdd, is a word's cosine with ``b - a + c``, each of unit length.
                ``"mul"``, 3CosMul, is ``cos(b) * cos(c) / (cos(a) + 1e-6)``, with the cosines
                moved into [0, 1].

        Returns:
            ``(name, score)`` for the best answers other than the three words, best first.

        Raises:
            KeyError: A word is unknown.

        >>> vectors = [[1, 0], [1, 1], [-1, 0], [-1, 1], [0, -1]]
        >>> words = WordSpace(vectors, ["man", "king", "woman", "queen", "fool"])
        >>> words.analogy("man", "king", "woman")[0].name
        'queen'
        """
        checks.choice("method", method, METHODS)
        k = checks.whole_number("k", k, minimum=1)
        question = [self.row_names.row(word) for word in (a, b, c)]
        [scores] = self._analogies.score([question], method)
        answers = np.flatnonzero(scores > -np.inf)
        return ranked(self.vocabulary.words, answers, scores[answers], k)

    def embed(self, texts: Iterable[str | list[str]], *, threads: int | None = None) -> Array:
        """Make a vector for each text: the mean of its words' unit vectors, weighed by rarity.

        A word of relative frequency ``p`` weighs ``0.001 / (0.001 + p)``. A space without counts
        takes its words to be in order of frequency, and to follow Zipf's law. Unknown words are
        left out, unless the space was reduced with ``subwords``.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.

        Returns:
            A dense row for each text, which is all zeros if none of its words has a vector.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.

        >>> from firth import Vocabulary
        >>> words = WordSpace([[2, 0], [0, 5]], Vocabulary(["the", "wit"], counts=[9990, 10]))
        >>> words.embed(["The wit!", "A fool"]).round(3)
        array([[0.002, 0.998],
               [0.   , 0.   ]])
        """
        threads = thread_count(threads)
        corpus = read_queries(texts, self.tokenization, self.vocabulary, threads, lower=False)
        words, width = corpus.words.words, self.vectors.shape[1]
        if self.tokenizer is None:
            rows = np.array([(self.row_names.find(word) or [-1])[0] for word in words], int)
        else:
            rows = ids_of(words, self.vocabulary)
        known = rows >= 0
        checks.require_memory(
            2 * len(rows) * width * self.vectors.dtype.itemsize, "the words' vectors"
        )
        vectors, frequencies = np.zeros((len(rows), width), self.vectors.dtype), np.zeros(len(rows))
        vectors[known] = self._dense(rows[known])
        frequencies[known] = self._frequencies[rows[known]]
        if self.settings.subwords and not known.all():
            unknown = [words[at] for at in np.flatnonzero(~known)]
            spelled = unknown if self.tokenizer else list(map(self._spelling, unknown))
            vectors[~known] = self._subwords.vectors(spelled, self.vectors, threads)
        return embedding.weighted_means(corpus, to_unit(vectors), frequencies, threads)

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
        docs/quality.md explains. One fitted with ``subsample="auto"`` has its frequent and its
        rarest contexts discounted first, and its rare words smoothed afterwards. In a
        ``positional`` one the commonest words choose the dimensions, which are whitened. This space
        is not changed.

        Args:
            dim: How many dimensions to keep, at most the number of words or of contexts.
            singular_power: 1 stays closest to this space's cosines, and 0 weighs all dimensions
                alike. ``"auto"`` is 0.5, with the largest thirtieth of ``S`` cut down to the next
                value, since those few would outweigh the rest.
            add_contexts: How much of a word's vector as a context to add; ``True`` is 1. This
                needs the contexts to be the words. ``"auto"`` is 0.25, but 0 if they are not, and
                where rare words are smoothed.
            subwords: Let rare words lean on the words that share their character 4- to 6-grams.
                An unknown word then has a vector too, in `vector`, `similarity`, `most_similar`
                and `embed`, unless it shares no such n-gram: then it stays unknown.
            seed: Of the random start.

        Returns:
            A space of the same words, with ``dim`` dimensions and no contexts. A word that no
            dimension reaches, as in a stray foreign sentence, gets zeros and has no neighbours.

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
        smoothed = singular_power == self.settings.subsample == "auto"
        weight = context_weight(add_contexts, self.contexts == self.vocabulary.words, smoothed)
        subwords = checks.flag("subwords", subwords)
        options = Reduction(dim, singular_power_of(singular_power), weight, seed, threads, progress)
        counts = occurrences(self.vocabulary)
        vectors = reduced(self.vectors, counts, self.settings, options)
        if subwords:
            Subwords(self.vocabulary.words).smooth(vectors, counts, threads)
        return type(self)(
            vectors,
            self.vocabulary,
            tokenizer=self.tokenization,
            weighting=self.weighting,
            settings=self.settings._replace(subwords=subwords),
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

    @classmethod
    def _weighed(
        cls,
        tables: Iterable[sparse.csr_array],
        words: Iterable[str],
        contexts: Iterable[Name] | None,
        rules: Tokenizer | Tokenization | None,
        weights: WordWeights,
        settings: WordSettings,
        resources: Resources,
    ) -> Self:
        """Return a space of some tables of counts, which are used up, side by side."""
        return cls(
            side_by_side([weights.of_counts(table, resources) for table in tables], resources),
            words,
            contexts,
            tokenizer=rules,
            weighting=weights.name,
            settings=weights.noted_in(settings),
            threads=resources.threads,
        )

    @cached_property
    def _analogies(self) -> AnalogyScorer:
        return AnalogyScorer(self.vectors)

    @cached_property
    def _subwords(self) -> Subwords:
        return Subwords(self.vocabulary.words)

    @cached_property
    def _frequencies(self) -> Array:
        counts = occurrences(self.vocabulary)
        shares: Array = counts / max(counts.sum(), 1)
        return shares

    @cached_property
    def _is_lower(self) -> bool:
        return all(word == word.lower() for word in self.vocabulary.words)

    def _look_up(self, word: Name) -> tuple[int | None, Array]:
        """Return a word's row, if it has one, and its dense vector."""
        if self.settings.subwords and isinstance(word, str) and word not in self:
            vector = self._subwords.vectors([self._spelling(word)], self.vectors, 1)[0]
            if not vector.any():
                raise UnknownNameError(
                    f"no word shares a subword with {self.row_names.unknown(word)}"
                )
            return None, vector
        row = self.row_names.row(word)
        return row, self._dense([row])[0]

    def _row(self, name: Name) -> Any:
        return self._look_up(name)[1][None] if self.settings.subwords else super()._row(name)

    def _dense(self, rows: Any) -> Array:
        chosen = self.vectors[rows]
        return np.asarray(chosen.toarray() if sparse.issparse(chosen) else chosen)

    def _spelling(self, word: str) -> str:
        """Return an unknown word as the vocabulary would have held it."""
        if self.tokenizer is None:
            return word.lower() if self._is_lower else word
        return self.tokenization.spelling(word)

    def _terms(self, argument: str, query: Any) -> list[tuple[int | None, Array]]:
        """Return the row, if there is one, and the vector of each part of a query."""
        if sparse.issparse(query):
            query = query.toarray()
        if isinstance(query, str | int | np.integer | Rows):
            return [self._look_up(query)]
        checks.check_iterable(argument, query, "words or vectors")
        parts = list(query) if isinstance(query, np.ndarray) else as_list(query)
        if self.tokenization.integers and all(type(part) is int for part in parts):
            return list(map(self._look_up, parts))
        if parts and all(isinstance(part, numbers.Number) for part in parts):
            parts = [parts]
        return [
            self._look_up(part)
            if isinstance(part, str | Rows)
            else (None, self._checked(argument, part))
            for part in parts
        ]

    def _checked(self, argument: str, vector: ArrayLike) -> Array:
        values, width = checks.number_array(argument, vector), self.vectors.shape[1]
        if values.shape != (width,):
            raise InvalidValueError(
                Argument(argument),
                f", as a vector, needs a value for each of {width:,} {self.column_names.noun}s, "
                f"but has shape {values.shape}",
            )
        checked: Array = check_dense(argument, values[None], threads=1)[0]
        return checked

    def _write(self, file: Writer) -> None:
        columns = "words" if self.contexts == self.vocabulary.words else "contexts"
        members.write_space(
            file,
            "word_space",
            self,
            weighting=self.weighting,
            columns="dimensions" if self.contexts is None else columns,
            settings=self.settings.written(),
        )
        if self.contexts is not None and columns == "contexts":
            write_names(file, "contexts", self.contexts)

    @classmethod
    def _read(cls, file: Reader) -> Self:
        tokenizer, threads = Tokenization.read(file), file.opening.threads
        with file.checking():
            saved = file.manifest
            columns = checks.choice(
                "columns", saved["columns"], ("words", "contexts", "dimensions")
            )
            vectors, words = members.read_vectors(file), members.read_vocabulary(file)
            contexts: Sequence[Name] | None = words.words if columns == "words" else None
            if columns == "contexts":
                contexts = read_names(file, columns, vectors.shape[1])
            return cls(
                vectors,
                words,
                contexts,
                tokenizer=tokenizer,
                weighting=saved["weighting"],
                settings=WordSettings.read(saved.get("settings", {})),
                threads=threads,
            )
