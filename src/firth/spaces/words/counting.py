"""Choose the words of a `WordSpace`, and count their contexts."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.core.memory import Resources
from firth.engine.core.threads import stage
from firth.engine.count.subsampling import discount_frequent
from firth.engine.count.tokens import Decay, WindowLike, window_reach
from firth.errors import Argument, InvalidValueError
from firth.spaces.corpus_counts import AnyCorpus, window_counts
from firth.spaces.words.positional import Band, bands_of
from firth.spaces.words.settings import WordSettings, occurrences
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.corpus_data import metadata_of
from firth.text.corpus.given_words import checked_vocabulary
from firth.text.encode import numbering
from firth.text.encode.renumbering import left_out
from firth.text.vocabulary import Vocabulary

# docs/quality.md measures these.
_SUBSAMPLE = 1e-5
_FEWEST_DISCOUNTED = 180  # occurrences, which is that share of 18 million tokens


class Counting(NamedTuple):
    """The checked options of `WordSpace.fit` that shape the counts."""

    bands: list[Band]
    subsample: float | Literal["auto"] | None
    positional: bool


def usual_limit(occurrences: Array) -> float:
    """Return the frequency above which ``subsample="auto"`` discounts a word."""
    return max(_SUBSAMPLE, _FEWEST_DISCOUNTED / max(float(occurrences.sum()), 1))


def check_counting(
    corpus: AnyCorpus,
    window: WindowLike,
    decay: Decay | Literal["auto"],
    subsample: float | Literal["auto"] | None,
    positional: bool,
    for_ppmi: bool,
) -> tuple[Counting, WordSettings]:
    """Check the options, and choose for those that are ``"auto"``."""
    if isinstance(decay, str) and decay == "auto":
        decay = "harmonic" if for_ppmi and window is not None else "flat"
    window_reach(window, decay)
    if subsample == "auto":
        subsample = "auto" if for_ppmi else None
    elif subsample is not None:
        subsample = checks.real_number("subsample", subsample, minimum=0) or None
    bands = [Band(window, decay)]
    if positional := checks.flag("positional", positional):
        bands = bands_of(window, decay, int(occurrences(corpus.vocabulary).sum()))
    settings = WordSettings(subsample=subsample, positional=positional).with_window(window, decay)
    if isinstance(corpus, Corpus):
        settings = settings._replace(phrases=metadata_of(corpus).phrases)
    return Counting(bands, subsample, positional), settings


def choose_words(
    corpus: AnyCorpus,
    min_count: int,
    max_size: int | None,
    vocabulary: Iterable[str] | None,
    keep_positions: bool,
    threads: int,
) -> tuple[Array, Vocabulary]:
    """Return a new id for each word of the corpus, and the words that are kept."""
    if (given := checked_vocabulary(vocabulary, corpus.tokenizer)) is not None:
        new_ids, words = numbering.under(corpus.vocabulary, given)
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
) -> Iterator[csr_array]:
    """Yield the word-word counts of the chosen words in each band, the frequent ones discounted.

    Under ``"auto"`` plain contexts stay whole, which suits a sparse space, until it is reduced.
    """
    sizes, limit = occurrences(words), counting.subsample
    if limit == "auto":
        limit = usual_limit(sizes) if counting.positional else None
    for number, (window, decay, _) in enumerate(counting.bands):
        step = resources._replace(progress=stage(resources.progress, number, len(counting.bands)))
        counts = window_counts(
            corpus, new_ids, words, window, decay, step if counting.positional else resources
        )
        if limit:
            discount_frequent(counts, sizes, limit, resources.threads)
        yield counts
