"""What a thread does to turn one block of text into ids.

It numbers the block's tokens in a small lexicon of its own, and looks up only the distinct ones in
the lexicon that all threads share. Python sees a token only once, and only if it may change.
"""

import threading
from itertools import chain
from typing import NamedTuple

import numpy as np

from firth.engine.core.matrices import offsets_of
from firth.errors import InvalidValueError
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.text.hash_table import Spans, flag_non_ascii
from firth.text.encode.blocks import Block, Place
from firth.text.encode.lexicon import Lexicon, spans_of, strings_of
from firth.text.encode.ngrams import ngrams_of
from firth.text.encode.renumbering import left_out, renumber
from firth.text.encode.scanning import END
from firth.text.tokenizer import Tokenizer

MAX_TOKEN = 1 << 20
"""The most bytes in one token."""

_UNSEEN = -3  # a word that has not been normalised yet


class Chunk(NamedTuple):
    """The next int32 ids of a corpus, and how many of them come before each end of a document."""

    ids: Array
    ends: Array


class SharedLexicon:
    """A lexicon that many threads fill."""

    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self._lock = threading.Lock()

    @property
    def words(self) -> Spans:
        with self._lock:
            return self.lexicon.words

    def encode(self, tokens: Spans, ends: Array) -> Chunk:
        local = Lexicon(min(len(tokens.edges) // 2, 1 << 16))
        ids = local.add(tokens)
        with self._lock:
            new_ids = self._look_up(local.words)
        return Chunk(*renumber(ids, ends, new_ids, threads=1, out=ids))

    def _look_up(self, distinct: Spans) -> Array:
        return self.lexicon.add(distinct)


class _NormalisingLexicon(SharedLexicon):
    """Holds both tokens as written and their normal forms, and gives out the ids of the latter."""

    def __init__(self, tokenizer: Tokenizer, keep_positions: bool) -> None:
        super().__init__()
        self._tokenizer = tokenizer
        self._left_out = left_out(keep_positions)
        # The scanner has lowered ASCII tokens, so only the stop list and a stemmer can change them.
        self._ascii_is_normal = tokenizer.stemmer is None and tokenizer.pattern is None
        stops = self.lexicon.add(spans_of([w for w in tokenizer._stop_list if w.isascii()]))
        self._normal = np.full(len(stops) * self._ascii_is_normal, self._left_out, np.int32)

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
        """Return the ids of the normal forms of some tokens."""
        normal, may_change = ids.copy(), np.ones(len(ids), bool)
        if self._ascii_is_normal:
            flag_non_ascii(self.lexicon.words, ids, may_change)
        if may_change.any():
            tokens = strings_of(self.lexicon.words, ids[may_change])
            words = spans_of(list(map(self._tokenizer._normalise, tokens)))
            is_empty = words.edges[::2] == words.edges[1::2]
            normal[may_change] = np.where(is_empty, self._left_out, self.lexicon.add(words))
        return normal


class TextEncoder:
    """Takes a block to tokens, to words, and if the tokenizer asks for them, to n-grams."""

    def __init__(self, tokenizer: Tokenizer, keep_positions: bool, place: Place) -> None:
        self._tokenizer, self._place = tokenizer, place
        self._words = _NormalisingLexicon(tokenizer, keep_positions and not tokenizer._makes_ngrams)
        self.features = SharedLexicon() if tokenizer._makes_ngrams else self._words

    def encode(self, block: Block) -> Chunk:
        tokens, ends = self._split(block.text)
        self._check_sizes(tokens, ends, block.first)
        chunk = self._words.encode(tokens, ends)
        if self.features is self._words:
            return chunk
        return self.features.encode(*ngrams_of(self._words.words, *chunk, self._tokenizer))

    def _split(self, text: bytearray) -> tuple[Spans, Array]:
        if self._tokenizer.pattern is None:
            return self._tokenizer._scanner.split(text, self._tokenizer.lowercase)
        return _flatten([self._tokenizer._matches(part.decode()) for part in text.split(END)[:-1]])

    def _check_sizes(self, tokens: Spans, ends: Array, first: int) -> None:
        sampled = tokens.edges[::64]  # where these are close together, no token between is long
        if np.diff(sampled, append=len(tokens.text)).max(initial=0) <= MAX_TOKEN:
            return
        for token in np.flatnonzero(tokens.edges[1::2] - tokens.edges[::2] > MAX_TOKEN):
            start = tokens.text[tokens.edges[2 * token] :][:20].tobytes().decode(errors="ignore")
            raise InvalidValueError(
                f"{self._place(first + int(np.searchsorted(ends, token, 'right')))} holds a token "
                f"that starts with {start!r} and is longer than the limit of {MAX_TOKEN:,} bytes; "
                "remove it, or choose tokens with pattern"
            )


def _flatten(token_lists: list[list[str]]) -> tuple[Spans, Array]:
    ends = offsets_of(list(map(len, token_lists)))[1:]
    return spans_of(list(chain.from_iterable(token_lists))), ends
