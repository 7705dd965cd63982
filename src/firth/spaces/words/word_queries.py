"""The questions that a `WordSpace` answers."""

import numbers
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.core.checks import check_iterable
from firth.engine.core.inputs import check_dense
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress
from firth.engine.search.api import topk
from firth.engine.search.metrics import MetricName
from firth.engine.search.results import Neighbors
from firth.engine.weight.weighting import normalize
from firth.errors import Argument, InvalidValueError
from firth.results.ranking import Ranking, named
from firth.results.records import Scored, ranked
from firth.spaces import space
from firth.spaces.words.analogies import METHODS, Analogist, Method
from firth.spaces.words.word_vectors import WordVectors
from firth.text.name_lookup import Selection

Query: TypeAlias = str | ArrayLike | Iterable[str | ArrayLike]
"""A word, a vector, or a list of either."""


class WordQueries(WordVectors):
    """The part of `WordSpace` that searches finished vectors."""

    @cached_property
    def _analogist(self) -> Analogist:
        return Analogist(self.vectors)

    def most_similar(
        self, word: Query, k: int = 10, *, negative: Query = (), among: Selection | None = None
    ) -> Ranking[Scored]:
        """Find the words whose contexts are most like a word's.

        Several words or vectors are each scaled to unit length, and then added up.

        Args:
            word: A word, a vector, or a list of either. With ``subwords``, words may be unknown.
            k: How many to return, at most.
            negative: Likewise, what to subtract.
            among: The words that may be found: a mask, row numbers or words.

        Returns:
            ``(name, score)`` for the words with the highest positive cosines, best first. The
            words that were asked for are left out.

        Raises:
            KeyError: A word is unknown, or is a row number that also spells another word.
            ValueError: Nothing is asked for, or a vector has the wrong length or is not finite.

        >>> from firth import WordSpace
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
        asked = sparse.csr_array((np.ones(len(rows)), rows, [0, len(rows)]), (1, len(self)))
        queries = query.astype(self.vectors.dtype)[None]
        index = self._index("cosine", None)
        if sparse.issparse(self.vectors):
            queries = sparse.csr_array(queries)
        return self._hits(index.search(queries, k=k, among=mask, exclude=asked))

    def _terms(self, argument: str, query: Any) -> list[tuple[int | None, Array]]:
        """Return the row, if there is one, and the vector of each part of a query."""
        if sparse.issparse(query):
            query = query.toarray()
        if isinstance(query, str | int | np.integer):
            return [self._look_up(query)]
        check_iterable(argument, query, "words or vectors")
        parts = list(query)
        if parts and all(isinstance(part, numbers.Number) for part in parts):
            parts = [parts]
        return [
            self._look_up(part) if isinstance(part, str) else (None, self._checked(argument, part))
            for part in parts
        ]

    def _checked(self, argument: str, vector: ArrayLike) -> Array:
        values, width = checks.number_array(argument, vector), self.vectors.shape[1]
        if values.shape != (width,):
            raise InvalidValueError(
                Argument(argument),
                f", as a vector, needs a value for each of {width:,} {self._columns.noun}s, "
                f"but has shape {values.shape}",
            )
        checked: Array = check_dense(argument, values[None], threads=1)[0]
        return checked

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

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> words.associates("cat", k=1)
        [Scored(name='pet', score=4.0)]
        """
        self._require_sparse("associates")
        return self._heaviest(word, k)

    def neighbors(
        self,
        k: int = 10,
        words: Iterable[str] | None = None,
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
            metric: ``"cosine"``, ``"dot"``, or ``"jaccard"`` on sets of contexts, as for `topk`.
            shrink: Is added to the denominator of a cosine or a Jaccard.
            threshold: The lowest score to report.
            among: The words that may be found: a mask, row numbers or words.
            memory: The most that the call may allocate, as for `topk`.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A row of word ids and scores for each word that was asked for.

        Raises:
            KeyError: A word is unknown.
            ValueError: An option is out of range, or ``memory`` is too little.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> words.neighbors(k=1).indices.tolist()
        [[1], [0]]
        """
        options: dict[str, Any] = {"k": k, "threshold": threshold, "among": self._among(among)}
        options |= {"threads": threads, "progress": progress}
        scoring: dict[str, Any] = {"metric": metric, "shrink": shrink, "memory": memory}
        vectors = self._compared(metric)
        if words is None:
            return self._named(topk(vectors, **scoring, **options), self.vocabulary.words)
        rows = np.array(self._rows.indices("words", words), int)
        if metric == "cosine" and shrink == 0 and memory is None:  # later calls reuse the index
            found = self._index(metric, threads).search(self.vectors[rows], exclude=rows, **options)
        else:
            found = topk(vectors[rows], vectors, exclude=rows, **scoring, **options)
        return self._named(found, list(named(self.vocabulary.words, rows)))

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

        >>> from firth import WordSpace
        >>> vectors = [[1, 0], [1, 1], [-1, 0], [-1, 1], [0, -1]]
        >>> words = WordSpace(vectors, ["man", "king", "woman", "queen", "fool"])
        >>> words.analogy("man", "king", "woman")[0].name
        'queen'
        """
        checks.choice("method", method, METHODS)
        k = checks.whole_number("k", k, minimum=1)
        question = [self._rows.index(word) for word in (a, b, c)]
        [scores] = self._analogist.score([question], method)
        answers = np.flatnonzero(scores > -np.inf)
        return ranked(self.vocabulary.words, answers, scores[answers], k)
