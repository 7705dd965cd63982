"""What a thread does to turn the tokens of one block into ids.

It numbers them in a small lexicon of its own, and looks up only the distinct ones in the lexicon
that all threads share. Python sees a token only once, and only if it may change.
"""

import threading
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.kernels.text.hash_table import Spans, count_characters
from firth.kernels.text.id_mapping import DROP
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.lexicon import Lexicon, spans_of, strings_of
from firth.text.encode.renumbering import left_out, renumber

_UNSEEN = -3  # a token that has not been normalised yet


class Chunk(NamedTuple):
    """The next int32 ids of a corpus, and how many of them come before each end of a document."""

    ids: Array
    ends: Array


class SharedLexicon:
    """A lexicon that many threads fill."""

    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self._lock = threading.Lock()

    def encode(self, tokens: Spans, ends: Array) -> Chunk:
        local = Lexicon(min(len(tokens.edges) // 2, 1 << 16))
        ids = local.add(tokens)
        with self._lock:
            new_ids = self._look_up(local.words)
        return Chunk(*renumber(ids, ends, new_ids, threads=1, out=ids))

    def _look_up(self, distinct: Spans) -> Array:
        return self.lexicon.add(distinct)


class NormalisingLexicon(SharedLexicon):
    """Holds both tokens as written and their words, and gives out the ids of the latter."""

    def __init__(self, analyzer: Analyzer) -> None:
        super().__init__()
        self._analyzer, self._left_out = analyzer, left_out(analyzer.gaps)
        self._shortest = 0 if analyzer.runs is None else analyzer.runs.shortest
        self._test = None if analyzer.runs is None else analyzer.runs.test
        is_lowered = analyzer.lowers_text or not analyzer.lowers_tokens
        self._ascii_stays = is_lowered and analyzer.stem is None and self._test is None
        self._all_stay = self._ascii_stays and analyzer.spell is None
        self._normal = np.zeros(0, np.int32)
        # Python will not see the tokens that stay, so the stop words among them are marked now.
        stops = [w for w in analyzer.stop_list if len(w) >= self._shortest and self._stays(w)]
        if stops:
            self._normal = np.full(len(self.lexicon.add(spans_of(stops))), self._left_out, np.int32)

    def _stays(self, token: str) -> bool:
        return self._ascii_stays if token.isascii() else self._all_stay

    def _look_up(self, distinct: Spans) -> Array:
        ids = self.lexicon.add(distinct)
        if len(self._normal) < len(self.lexicon):
            more = np.full(len(self.lexicon), _UNSEEN, np.int32)
            self._normal = np.concatenate([self._normal, more])
        normal = self._normal.take(ids)
        unseen = np.flatnonzero(normal == _UNSEEN)
        normal[unseen] = self._normal[ids[unseen]] = self._normalise(frozen(ids[unseen]))
        return normal

    def _normalise(self, ids: Array) -> Array:
        """Return the ids of the words for some runs of characters."""
        known, sizes = self.lexicon.words, np.empty(len(ids), np.int64)
        count_characters(known, ids, sizes)
        is_token = sizes >= self._shortest
        normal = np.where(is_token, ids, np.int32(DROP))
        if self._all_stay:
            return normal
        if self._ascii_stays:
            bounds = known.edges.reshape(-1, 2)[ids]
            is_token &= sizes < bounds[:, 1] - bounds[:, 0]
        if not len(changing := np.flatnonzero(is_token)):
            return normal
        tokens = strings_of(known, ids[changing])
        if self._test is not None:
            passes = np.fromiter(map(bool, map(self._test, tokens)), bool, len(tokens))
            normal[changing[~passes]], changing = DROP, changing[passes]
            tokens = list(filter(self._test, tokens))
        words = spans_of(self._analyzer.normalise(tokens))
        is_empty = words.edges[::2] == words.edges[1::2]
        normal[changing] = np.where(is_empty, self._left_out, self.lexicon.add(words))
        return normal
