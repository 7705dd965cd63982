"""The features of scikit-learn's analyzers, found by firth's kernels."""

import inspect
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import map_ahead, split_at_most
from firth.kernels.text.hash_table import count_characters
from firth.kernels.text.scanner import END_BYTE
from firth.text.arguments import refuse_item
from firth.text.encode import blocks, ngrams, streams
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.blocks import Block, in_texts
from firth.text.encode.interning import Chunk, SharedLexicon
from firth.text.encode.renumbering import gather
from firth.text.encode.scanning import prepared, runs_of, scanner_of, spliced
from firth.text.encode.streams import Encoded, Reading
from firth.text.io import arrow

# A subclass may override these and still use the kernels, which call them or are called by them.
_OUTER = re.compile(
    r"__.*|.*(fit|transform|_params|_names_out|_tags|_repr|_html).*|decode|get_stop_words"
)
# The first bytes of İ, which gains a mark when it is lowered, and of Σ, whose neighbours decide.
_LOWERED_IN_CONTEXT = (0xC4, 0xCE)


def suits_kernels(vectorizer: Any, parent: type, documents: object) -> bool:
    """Tell whether the analyzer is scikit-learn's own, and the documents are worth setting up."""
    sizes = vectorizer.ngram_range
    is_pair = isinstance(sizes, tuple) and [isinstance(n, Integral) for n in sizes] == [True, True]
    if vectorizer.analyzer not in ("word", "char", "char_wb") or not (is_pair and sizes[0] >= 1):
        return False
    if vectorizer.tokenizer is not None or isinstance(documents, str):
        return False
    if vectorizer.input == "content" and streams.is_short(documents):
        return False
    return not any(_overrides(vectorizer, parent, step) for step in _steps(parent))


@cache
def _steps(parent: type) -> list[str]:
    """Return the members through which a subclass could change the features."""
    members = {name: inspect.getattr_static(parent, name) for name in dir(parent)}
    return [
        name
        for name, member in members.items()
        if (inspect.isfunction(member) or isinstance(member, re.Pattern))
        and not _OUTER.fullmatch(name)
    ]


def _overrides(vectorizer: Any, parent: type, name: str) -> bool:
    return name in vars(vectorizer) or getattr(type(vectorizer), name) is not getattr(parent, name)


def features_of(vectorizer: Any, parent: type, documents: Iterable[Any], threads: int) -> Encoded:
    """Return the features of each document, in any order, for a vectorizer that `suits_kernels`."""
    # scikit-learn's own preprocessing looks no further than a word, so the kernels can apply it.
    is_own = vectorizer.preprocessor is None and not callable(vectorizer.strip_accents)
    changes = is_own and (vectorizer.lowercase or vectorizer.strip_accents)
    analyzer = Analyzer(
        str.split,
        runs_of(r"\S+"),
        prepare=vectorizer.build_preprocessor() if changes else None,
        lowers_text=bool(is_own and vectorizer.lowercase),
    )
    if not is_own:
        documents = map(vectorizer.build_preprocessor(), map(vectorizer.decode, documents))
    elif vectorizer.input != "content" or _overrides(vectorizer, parent, "decode"):
        documents = map(vectorizer.decode, documents)
    pieces, reading = _pieces(vectorizer, documents), Reading(threads)
    sizes = int(vectorizer.ngram_range[0]), min(int(vectorizer.ngram_range[1]), 2**31)
    if vectorizer.analyzer == "char":
        return _characters(pieces, analyzer, sizes, reading)
    if vectorizer.analyzer == "char_wb":
        return _within_words(streams.encode(pieces, in_texts, analyzer, reading), sizes, reading)
    analyzer = replace(
        analyzer,
        split=vectorizer.build_tokenizer(),
        runs=runs_of(vectorizer.token_pattern),
        stop_list=frozenset(w for w in vectorizer.get_stop_words() or () if isinstance(w, str)),
        ngrams=sizes,
    )
    only_lowers = analyzer.lowers_text and not vectorizer.strip_accents
    if only_lowers and analyzer.runs is not None and analyzer.runs.test is None:
        # Tokens are then lowered after they are found, once for each distinct one.
        runs = runs_of(vectorizer.token_pattern, lowered=True)
        analyzer = replace(analyzer, runs=runs, spell=str.lower, prepared_bytes=_LOWERED_IN_CONTEXT)
    return streams.encode(pieces, in_texts, analyzer, reading)


def _pieces(vectorizer: Any, documents: Iterable[Any]) -> Iterator[bytes]:
    def decoded(position: int, document: object) -> str:
        text = vectorizer.decode(document) if vectorizer.input == "content" else document
        return text if isinstance(text, str) else refuse_item("raw_documents", position, text)

    column = arrow.arrow_column(documents)
    if column is None or column.null_count:
        return blocks.pieces_of_texts(documents, decoded, "surrogatepass")
    return arrow.pieces_of_arrow(column)


def _within_words(words: Encoded, sizes: tuple[int, int], reading: Reading) -> Encoded:
    """Form the n-grams of each distinct word once, and put them in the place of its occurrences."""
    every = np.arange(len(words.terms) + 1)
    spell = partial(
        ngrams.padded_ngrams, words.terms.spans(every[:-1]), sizes=sizes, keep_short=True
    )
    per_word = 8 * (sizes[1] - sizes[0] + 1)
    ids, bounds, terms, _ = streams.spelled_ngrams(every[:-1], every, spell, per_word, reading)
    starts, stops = bounds[:-1].take(words.tokens), bounds[1:].take(words.tokens)
    offsets = offsets_of(stops - starts)[words.offsets]
    return Encoded(gather(ids, starts, stops, reading.threads), offsets, terms)


def _characters(
    pieces: Iterator[bytes], analyzer: Analyzer, sizes: tuple[int, int], reading: Reading
) -> Encoded:
    shared, most = SharedLexicon(), blocks.BLOCK_SIZE // 2 // (sizes[1] - sizes[0] + 1)

    def number(block: Block) -> Chunk:
        text = _single_spaced(prepared(block.text, analyzer.lowers_text, analyzer.prepare))
        bounds = np.append(0, np.flatnonzero(text == END_BYTE) + 1)
        chunks = []
        for first, stop in split_at_most(bounds, most):
            part = bounds[first : stop + 1] - bounds[first]
            spans = ngrams.character_ngrams(text[bounds[first] :], part[:-1], part[1:] - 1, sizes)
            chunks.append(shared.encode(*spans))
        starts = offsets_of([len(ids) for ids, _ in chunks])
        ends = [chunk.ends + start for chunk, start in zip(chunks, starts, strict=False)]
        return Chunk(np.concatenate([ids for ids, _ in chunks]), np.concatenate(ends))

    chunks = map_ahead(number, blocks.blocks_of(pieces, in_texts, whole=True), reading.threads)
    return Encoded(*streams.collect(chunks, reading), shared.lexicon)


def _single_spaced(text: Array) -> Array:
    """Put one space for each run of two or more characters of white space."""
    runs, _ = scanner_of(r"\s").split(text)
    edges = runs.edges.reshape(-1, 2)
    long = np.flatnonzero(edges[:, 1] - edges[:, 0] > 1).astype(np.int32)
    count_characters(runs, frozen(long), sizes := np.empty(len(long), np.int64))
    if not len(edges := edges[long[sizes > 1]]):
        return text
    starts = np.zeros(len(edges), np.int64)
    return spliced(text, edges.ravel(), np.frombuffer(b" ", np.uint8), starts, starts + 1)
