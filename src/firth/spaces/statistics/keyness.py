"""The words that mark one corpus against another."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import choice, whole_number
from firth.engine.core.threads import thread_count
from firth.engine.weight.association import association_from_counts
from firth.engine.weight.schemes import Measure
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.weight.measures import MEASURES
from firth.pickling import public
from firth.results.ranking import Ranking, best_first, optional_k, ranking_of
from firth.spaces.corpus_counts import check_corpus
from firth.spaces.statistics.comparison import WordCounts, aligned, aligned_corpora, counts_of
from firth.text.corpus.corpus import Corpus
from firth.text.vocabulary import Vocabulary, spell

_ROUNDING = 1e-12  # of a mean rate: a smaller difference or error is no real one


@public
class Keyword(NamedTuple):
    """A word, and how much more it occurs in one corpus than in another.

    Attributes:
        word: The word.
        target: Its count in the corpus under study.
        reference: Its count in the corpus that this is compared with.
        score: The evidence for a difference, by the chosen measure.
        log_ratio: The size of the difference: log2 of the ratio of the relative frequencies.
    """

    word: str
    target: int
    reference: int
    score: float
    log_ratio: float


@public
def keyness(
    target: Corpus,
    reference: Corpus | Mapping[str, int],
    *,
    measure: Measure | Literal["welch"] = "signed_llr",
    min_count: int = 5,
    k: int | None = None,
    threads: int | None = None,
) -> Ranking[Keyword]:
    """Rank words by how much more they occur in one corpus than in another.

    ``"welch"`` is Welch's t on the word's relative frequency in each document, so that one long
    speech makes no keyword: prefer it wherever there are many documents. The other measures score a
    two-by-two table: this word and all other tokens, in the target and in the reference. In
    ``log_ratio``, a count of 0 stands as 0.5. The corpora need not share a vocabulary.

    Args:
        target: The corpus under study.
        reference: The corpus to compare it with, or a frequency list: a mapping from words to
            counts. A word of the list that the target lacks goes through the target's tokenizer.
        measure: ``"welch"``, or one of those of `association`. Under it and ``"signed_llr"``, the
            words that mark the reference come last.
        min_count: Words that are rarer in the two corpora together are left out.
        k: Return only so many, the best.

    Returns:
        ``(word, target, reference, score, log_ratio)`` for each word, best first.

    Raises:
        ValueError: The corpora were split by different rules, one has no words, or
            ``"welch"`` lacks two documents on each side.

    >>> comedy, history = Corpus.from_texts(["wit wit wit war"]), Corpus.from_texts(["war war"])
    >>> print(keyness(comedy, history, min_count=1))
    word  target  reference    score  log_ratio
    wit        3          0   3.8191     1.5850
    war        1          2  -3.8191    -2.0000
    """
    threads = thread_count(threads)
    check_corpus(target, "target")
    choice("measure", measure, (*MEASURES, "welch"))
    min_count, k = whole_number("min_count", min_count), optional_k(k)

    if not isinstance(reference, Corpus):
        listed, size = _frequency_list(reference, target)
        if measure == "welch":
            raise InvalidValueError(
                Argument("measure", measure), " needs documents, and a frequency list has none"
            )
        words, counts, places = aligned(counts_of(target, threads), listed)
    else:
        words, counts, places = aligned_corpora(target, reference, threads)
        size = int(reference.contents.sizes().sum())
    if not counts.any(axis=1).all():
        raise InvalidValueError(f"{'reference' if counts[0].any() else 'target'} holds no words")
    ids = np.flatnonzero(counts.sum(axis=0) >= max(min_count, 1))
    own_size = int(target.contents.sizes().sum())
    ours, theirs = counts[:, ids]
    if measure == "welch":
        sides = zip(("target", "reference"), (target, reference), places, strict=True)
        scores = _welch(*(_mean_rates(*side, len(words), threads)[:, ids] for side in sides))
    else:
        table = ours, ours + theirs, own_size, own_size + size
        scores = association_from_counts(*table, measure=measure, threads=threads)
    order = best_first(scores, k)
    ours, theirs = ours[order], theirs[order]
    ratios = np.log2(np.maximum(ours, 0.5) / np.maximum(theirs, 0.5) * (size / own_size))
    columns = (ours, theirs, scores[order], ratios)
    return ranking_of(Keyword, spell(words, ids[order]), *(each.tolist() for each in columns))


def _frequency_list(counts: Any, target: Corpus) -> tuple[WordCounts, int]:
    """Return a list's counts in the words of a corpus, and how many tokens they stand for."""
    if not hasattr(counts, "items") or hasattr(counts, "columns"):
        raise InvalidTypeError(
            Argument("reference"),
            f" must be a Corpus or a mapping from words to counts, not a {type(counts).__name__}",
        )
    known, rules = target.contents.words, target.tokenization
    found, size, has_runs = Counter[str](), 0, False
    for word, count in counts.items():
        word = str(word) if rules.integers and type(word) is int else word
        if not isinstance(word, str):
            raise InvalidTypeError(Argument("reference"), f" must list strings, not {word!r}")
        is_whole = isinstance(count, float) and count.is_integer()
        count = whole_number(f"the count of {word!r}", int(count) if is_whole else count)
        if word in known or rules.analyzer is None or rules.analyzer.makes_ngrams:
            parts = [word if word in known else rules.spelling(word)]
        else:
            parts = rules.analyzer.words(word)  # in which a gap is empty
        size += count * len(parts)
        has_runs = has_runs or " " in word or "_" in word
        for part in filter(None, parts):
            found[part] += count
    if (rules.phrases or (rules.analyzer and rules.analyzer.makes_ngrams)) and not has_runs:
        raise InvalidValueError(
            "the target counts phrases or n-grams, and the frequency list has only single words; "
            "read the target as single words too"
        )
    return WordCounts(Vocabulary(list(found)), np.array(list(found.values()), np.int64), True), size


def _mean_rates(argument: str, corpus: Any, places: Array, n_words: int, threads: int) -> Array:
    """Return each word's mean relative frequency in the documents, and that mean's variance."""
    sizes = corpus.contents.sizes()
    if (n := np.count_nonzero(sizes)) < 2:
        raise InvalidValueError(
            Argument("measure", "welch"),
            f" compares documents, so {argument} needs two or more that are not empty",
        )
    table, width = corpus.document_term(dtype=float, threads=threads), len(places)
    rates, words = table.data / np.repeat(sizes, np.diff(table.indptr)), table.indices
    means = np.bincount(words, rates, width) / n
    squares = (n - np.bincount(words, minlength=width)) * means**2  # of those without the word
    squares += np.bincount(words, (rates - means[words]) ** 2, width)
    moments = np.zeros((2, n_words))
    moments[:, places] = means, squares / (n - 1) / n
    return moments


def _welch(ours: Array, theirs: Array) -> Array:
    """Return Welch's t. Where no rate varies, that is infinite, or 0 if they are all the same."""
    both = np.array([ours[0] - theirs[0], np.sqrt(ours[1] + theirs[1])])
    differences, errors = np.where(np.abs(both) > _ROUNDING * (ours[0] + theirs[0]), both, 0)
    with np.errstate(divide="ignore"):
        scores: Array = differences / np.where(differences == 0, 1, errors)
    return scores
