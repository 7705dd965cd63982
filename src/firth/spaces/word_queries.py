"""The questions that a `WordSpace` answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from firth.engine.core import checks
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress
from firth.engine.search.disk_scan import Scan
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.searches import cosine_topk
from firth.spaces import space
from firth.spaces.analogies import METHODS, Analogist, Method
from firth.spaces.labels import Labels, WordLabels
from firth.spaces.results import Name, Ranking, Scored, ranked


class WordQueries(space.Space):
    """The half of `WordSpace` that reads finished vectors."""

    contexts: Sequence[Name] | None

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

    def most_similar(self, word: str, k: int = 10) -> Ranking[Scored]:
        """Find the words whose contexts are most like a word's.

        Args:
            word: A word of the space.
            k: How many to return, at most.

        Returns:
            ``(name, score)`` for the other words with the highest positive cosines, best first.

        Raises:
            KeyError: The word is unknown, or is a row number that also spells another word.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> print(words.most_similar("cat"))
        name   score
        dog   0.6400
        """
        return self._nearest(word, k)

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
        threshold: float | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the nearest other words of many words at once.

        Args:
            k: How many neighbours to find for each.
            words: The words to ask for; by default all.
            threshold: The lowest cosine to report.
            memory: The most that the call may allocate, as for `cosine_topk`.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A row of word ids and cosines for each word that was asked for.

        Raises:
            KeyError: A word is unknown.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> words.neighbors(k=1).indices.tolist()
        [[1], [0]]
        """
        options: dict[str, Any] = {"threshold": threshold, "threads": threads, "progress": progress}
        if words is None:
            return cosine_topk(self.vectors, k=k, memory=memory, **options)
        rows = np.array(self._rows.indices("words", words), int)
        index = (
            self._index("cosine", threads)
            if memory is None
            else Scan(self.vectors, "cosine", threads, memory)
        )
        return index.search(self.vectors[rows], k=k, exclude=rows, **options)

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
