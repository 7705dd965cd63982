"""The vectors that a `WordSpace` gives to words, known or not, and to texts."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.core.threads import thread_count
from firth.engine.search.cosine import cosine
from firth.engine.svd.projection import to_unit
from firth.errors import UnknownNameError
from firth.results.ranking import Name
from firth.spaces import space
from firth.spaces.labels import WordLabels
from firth.spaces.words import embedding
from firth.spaces.words.settings import WordSettings, occurrences
from firth.spaces.words.subwords import Subwords
from firth.text.name_lookup import Labels
from firth.text.tokenizer.tokenizer import normal_forms
from firth.text.vocabulary import word_ids


class WordVectors(space.Space):
    """The part of `WordSpace` that finds or makes vectors."""

    contexts: Sequence[Name] | None
    _settings = WordSettings()  # pickles of release 0.1 rely on this default

    @cached_property
    def _rows(self) -> Labels:
        return WordLabels(self.vocabulary.words, "word", self.tokenizer, self._settings.phrases)

    @cached_property
    def _columns(self) -> Labels:
        if self.contexts is None:
            return Labels(range(self.vectors.shape[1]), "dimension")
        return WordLabels(self.contexts, "context", self.tokenizer, self._settings.phrases)

    @cached_property
    def _subwords(self) -> Subwords:
        return Subwords(self.vocabulary.words)

    @cached_property
    def _frequencies(self) -> Array:
        counts = occurrences(self.vocabulary)
        shares: Array = counts / max(counts.sum(), 1)
        return shares

    def vector(self, word: str) -> Array:
        """Return a word's vector.

        Args:
            word: A word of the space or, if it was reduced with ``subwords``, any word.

        Returns:
            A new dense array with a value for each dimension or context.

        Raises:
            KeyError: The word is unknown, and shares no subword with the known ones.

        >>> from firth import WordSpace
        >>> WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"]).vector("Dog")
        array([0., 4., 3.])
        """
        vector: Array = self._look_up(word)[1]
        return vector

    def similarity(self, a: Name, b: Name) -> float:
        """Compare two words.

        Args:
            a: A word of the space or, if it was reduced with ``subwords``, any word.
            b: Another.

        Returns:
            The cosine of their vectors, or 0 if either is all zeros.

        Raises:
            KeyError: A word is unknown.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> round(words.similarity("cat", "dog"), 2)
        0.64
        """
        if not self._settings.subwords:
            return super().similarity(a, b)
        return float(cosine(self._look_up(a)[1], self._look_up(b)[1]))

    def embed(self, texts: Iterable[str | list[str]], *, threads: int | None = None) -> Array:
        """Make a vector for each text: the mean of its words' unit vectors, weighed by rarity.

        A word of relative frequency ``p`` weighs ``0.001 / (0.001 + p)``. A space without counts
        takes its words to be in order of frequency, and to follow Zipf's law. Unknown words are
        left out, unless the space was reduced with ``subwords``.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            threads: How many threads to use; by default all cores.

        Returns:
            A dense row for each text, which is all zeros if none of its words has a vector.

        Raises:
            TypeError: ``texts`` is a single string, or holds something that is no text.

        >>> from firth import Vocabulary, WordSpace
        >>> words = WordSpace([[2, 0], [0, 5]], Vocabulary(["the", "wit"], counts=[9990, 10]))
        >>> words.embed(["The wit!", "A fool"]).round(3)
        array([[0.002, 0.998],
               [0.   , 0.   ]])
        """
        threads = thread_count(threads)
        corpus = embedding.read_texts(
            texts, self.tokenizer, self.vocabulary, self._settings.phrases, threads
        )
        words, (_, width) = corpus.vocabulary.words, self.vectors.shape
        find: Any = self._rows.find if self.tokenizer is None else word_ids(self.vocabulary).get
        rows = np.array([-1 if (row := find(word)) is None else row for word in words], int)
        known = rows >= 0
        require_memory(2 * len(rows) * width * self.vectors.dtype.itemsize, "the words' vectors")
        vectors, frequencies = np.zeros((len(rows), width), self.vectors.dtype), np.zeros(len(rows))
        vectors[known], frequencies[known] = (
            self._dense(rows[known]),
            self._frequencies[rows[known]],
        )
        if self._settings.subwords and not known.all():
            unknown = [words[at] for at in np.flatnonzero(~known)]
            spelled = unknown if self.tokenizer else list(map(self._spelling, unknown))
            vectors[~known] = self._subwords.vectors(spelled, self.vectors, threads)
        return embedding.weighted_means(corpus, to_unit(vectors), frequencies, threads)

    def _look_up(self, word: Name) -> tuple[int | None, Array]:
        """Return a word's row, if it has one, and its dense vector."""
        if self._settings.subwords and isinstance(word, str) and word not in self:
            vector = self._subwords.vectors([self._spelling(word)], self.vectors, 1)[0]
            if not vector.any():
                raise UnknownNameError(f"no word shares a subword with {self._rows.unknown(word)}")
            return None, vector
        row = self._rows.index(word)
        return row, self._dense([row])[0]

    def _dense(self, rows: Any) -> Array:
        chosen = self.vectors[rows]
        return np.asarray(chosen.toarray() if sparse.issparse(chosen) else chosen)

    def _spelling(self, word: str) -> str:
        """Return an unknown word as the vocabulary would have held it."""
        if self.tokenizer is None:
            return word.lower() if self._is_lower else word
        return " ".join(filter(None, normal_forms(self.tokenizer, word)))

    @cached_property
    def _is_lower(self) -> bool:
        return all(word == word.lower() for word in self.vocabulary.words)
