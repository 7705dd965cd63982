"""Choose the words of a `WordSpace`, and count their contexts."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.core.memory import Resources
from firth.engine.core.threads import stage
from firth.engine.count.subsampling import discount_frequent
from firth.engine.count.tokens import Decay, WindowLike, window_reach
from firth.errors import Argument, InvalidValueError
from firth.spaces.corpus_counts import AnyCorpus, Numbering, times_for, window_counts
from firth.spaces.space import refuse_unused
from firth.spaces.words.positional import Band, bands_of
from firth.spaces.words.settings import WordSettings, occurrences
from firth.text.corpus import numbering
from firth.text.corpus.numbering import checked_vocabulary

# docs/quality.md measures these.
_SUBSAMPLE = 1e-5
_FEWEST_DISCOUNTED = 180  # occurrences, which is that share of 18 million tokens


class Counting(NamedTuple):
    """The checked options of `WordSpace.fit` that shape the counts."""

    bands: list[Band]
    settings: WordSettings
    close_gaps: bool
    """Whether windows reach over the words that are left out. Only PPMI claims no count."""


def usual_limit(occurrences: Array) -> float:
    """Return the frequency above which ``subsample="auto"`` discounts a word."""
    return max(_SUBSAMPLE, _FEWEST_DISCOUNTED / max(float(occurrences.sum()), 1))


def check_counting(
    corpus: AnyCorpus,
    window: WindowLike,
    decay: Decay | Literal["auto"],
    subsample: float | Literal["auto"] | None,
    positional: bool,
    keep_positions: bool,
    for_ppmi: bool,
) -> Counting:
    """Check the options, and choose for those that are ``"auto"``."""
    in_time = times_for(corpus, window) is not None
    if isinstance(decay, str) and decay == "auto":
        decay = "harmonic" if for_ppmi and window is not None and not in_time else "flat"
    if not in_time:
        window_reach(window, decay)
    elif positional:
        raise InvalidValueError(
            Argument("positional", True), " needs a window of positions, not a span of time"
        )
    if subsample == "auto":
        subsample = "auto" if for_ppmi else None
    elif subsample is not None:
        subsample = checks.real_number("subsample", subsample, minimum=0) or None
    bands = [Band(window, decay)]
    if positional := checks.flag("positional", positional):
        bands = bands_of(window, decay, int(occurrences(corpus.vocabulary).sum()))
    keep_positions = checks.flag("keep_positions", keep_positions)
    if window is None or in_time:
        refuse_unused(Argument("window", window), keep_positions=(keep_positions, False))
    keeps_gaps = in_time or keep_positions or corpus.tokenization.keep_positions
    settings = WordSettings(subsample=subsample, positional=positional)
    return Counting(
        bands, settings.with_window(window, decay, in_time), for_ppmi and not keeps_gaps
    )


def choose_words(
    corpus: AnyCorpus,
    counting: Counting,
    min_count: int,
    max_size: int | None,
    vocabulary: Iterable[str] | None,
    threads: int,
) -> tuple[Numbering, WordSettings]:
    """Return the words that are kept, and the settings with the limits that left others out."""
    words, (_, settings, close_gaps) = corpus.vocabulary, counting
    if (given := checked_vocabulary(vocabulary, corpus.tokenization.tokenizer)) is not None:
        refuse_unused(Argument("vocabulary"), min_count=(min_count, 5), max_size=(max_size, None))
        return Numbering(*numbering.under(words, given, not close_gaps), close_gaps), settings
    if not len(words):
        raise InvalidValueError("corpus holds no words")
    limits = numbering.Limits(min_count, max_size)
    new_ids, kept = numbering.pruned(words, len(corpus), limits, not close_gaps, threads)
    if not len(kept):
        raise InvalidValueError(
            "no word of the corpus occurs ", Argument("min_count", min_count), " times; lower it"
        )
    counts = occurrences(words)
    n_common = np.count_nonzero(counts >= max(min_count, 1))
    return Numbering(new_ids, kept, close_gaps), settings._replace(
        min_count=int(min_count) if n_common < np.count_nonzero(counts) else None,
        max_size=len(kept) if len(kept) < n_common else None,
        corpus_words=words,
    )


def count_contexts(
    corpus: AnyCorpus, chosen: Numbering, counting: Counting, resources: Resources
) -> Iterator[csr_array]:
    """Yield the word-word counts of the chosen words in each band, the frequent ones discounted.

    Under ``"auto"`` plain contexts stay whole, which suits a sparse space, until it is reduced.
    """
    sizes, settings = occurrences(chosen.words), counting.settings
    limit = settings.subsample
    if limit == "auto":
        limit = usual_limit(sizes) if settings.positional else None
    for number, (window, decay, _) in enumerate(counting.bands):
        step = resources._replace(progress=stage(resources.progress, number, len(counting.bands)))
        counts = window_counts(
            corpus, chosen, window, decay, step if settings.positional else resources
        )
        if limit:
            discount_frequent(counts, sizes, limit, resources.threads)
        yield counts
