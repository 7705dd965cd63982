"""Choose the words of a `WordSpace`, and count their contexts."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core import checks
from firth.engine.core.memory import Resources
from firth.engine.count.subsampling import discount_frequent
from firth.engine.count.tokens import Decay, WindowLike, window_reach
from firth.errors import Argument, InvalidValueError
from firth.kernels.compiler.jit import Array
from firth.spaces.corpus_counts import AnyCorpus, window_counts
from firth.text.encode import numbering
from firth.text.encode.renumbering import left_out
from firth.text.vocabulary import Vocabulary, as_vocabulary

# docs/quality.md measures these.
SUBSAMPLE = 1e-5
FEWEST_SUBSAMPLED = 5_000_000  # tokens


class Counting(NamedTuple):
    """The checked options of `WordSpace.fit` that shape the counts."""

    window: WindowLike
    decay: Decay
    subsample: float


def check_counting(
    corpus: AnyCorpus,
    window: WindowLike,
    decay: Decay | Literal["auto"],
    subsample: float | Literal["auto"] | None,
    for_ppmi: bool,
) -> Counting:
    """Check the options, and choose for those that are ``"auto"``."""
    if isinstance(decay, str) and decay == "auto":
        decay = "harmonic" if for_ppmi and window is not None else "flat"
    window_reach(window, decay)
    if subsample == "auto":
        large = np.sum(np.asarray(corpus.vocabulary.counts)) >= FEWEST_SUBSAMPLED
        subsample = SUBSAMPLE if for_ppmi and large else None
    limit = 0 if subsample is None else checks.real_number("subsample", subsample, minimum=0)
    return Counting(window, decay, limit)


def choose_words(
    corpus: AnyCorpus,
    min_count: int,
    max_size: int | None,
    vocabulary: Iterable[str] | None,
    keep_positions: bool,
    threads: int,
) -> tuple[Array, Vocabulary]:
    """Return a new id for each word of the corpus, and the words that are kept."""
    if vocabulary is not None:
        new_ids, words = numbering.under(corpus.vocabulary, as_vocabulary(vocabulary))
        new_ids[new_ids < 0] = left_out(keep_positions)
        return new_ids, words
    if not len(corpus.vocabulary):
        raise InvalidValueError("corpus holds no words")
    limits = numbering.Limits(min_count, max_size)
    new_ids, words = numbering.pruned(
        corpus.vocabulary, len(corpus), limits, keep_positions, threads
    )
    if not len(words):
        raise InvalidValueError(
            "no word of the corpus occurs ", Argument("min_count", min_count), " times; lower it"
        )
    return new_ids, words


def count_contexts(
    corpus: AnyCorpus, new_ids: Array, words: Vocabulary, counting: Counting, resources: Resources
) -> csr_array:
    """Return the word-word counts of the chosen words, with the frequent ones discounted."""
    counts = window_counts(corpus, new_ids, words, counting.window, counting.decay, resources)
    if counting.subsample:
        discount_frequent(counts, np.asarray(words.counts), counting.subsample, resources.threads)
    return counts
