"""Find the texts that are copies of others."""

from collections.abc import Hashable, Iterable, Sized
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import real_number, whole_number
from firth.engine.core.columns import Column, group_ids
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.threads import Progress, stage
from firth.engine.search.api import clusters
from firth.errors import Argument, InvalidValueError
from firth.jobs.sources import Texts, opened, words_of
from firth.pickling import public
from firth.text.encode.shingle_sets import shingle_sets
from firth.text.tokenizer.tokenizer import LONGEST_NGRAM


@public
def deduplicate(
    texts: Texts,
    *,
    threshold: float = 0.8,
    ngrams: int = 5,
    groups: Iterable[Hashable] | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """Find near-duplicates exactly, by the Jaccard of the texts' sets of word n-grams.

    A cluster is a chain of pairs that reach the threshold. Case and punctuation do not count. Texts
    with the same words are copies however short they are, and one without words stands alone.

    Args:
        texts: Strings, a column of pandas, Polars or Arrow, or the ``Path`` of plain text files.
        threshold: The lowest Jaccard of a pair, above 0.
        ngrams: How many words an n-gram has.
        groups: A value for each text. Only texts with equal values are compared.
        memory: Reading takes the distinct words and some blocks of text on top of it.

    Returns:
        For each text, the row of the one that stays for it: the first of its cluster.

    Raises:
        InvalidValueError: An option is out of range, or there is not one group a text.

    >>> deduplicate(["Exeunt omnes.", "Enter a fool", "EXEUNT OMNES"])
    array([0, 1, 0])
    """
    resources, texts = check_resources(threads, memory, progress), opened("texts", texts)
    if groups is not None:
        size = len(texts) if isinstance(texts, Sized) else None
        [groups] = group_ids("groups", [Column.of("groups", groups, size, "text")])
    reading = resources._replace(progress=stage(resources.progress, 0, 2))
    sets, _ = shingled(texts, check_overlap(threshold, ngrams), reading)
    return clusters(
        sets,
        threshold=threshold,
        metric="jaccard",
        groups=groups,
        memory=memory,
        threads=threads,
        progress=stage(resources.progress, 1, 2),
    )


class Overlap(NamedTuple):
    """What share of their n-grams two texts must have in common, and the n."""

    threshold: float
    ngrams: int


def check_overlap(threshold: float, ngrams: int) -> Overlap:
    """Check the two arguments."""
    if not 0 < real_number("threshold", threshold) <= 1:
        raise InvalidValueError(Argument("threshold"), f" must lie in (0, 1], not {threshold}")
    return Overlap(threshold, whole_number("ngrams", ngrams, minimum=1, maximum=LONGEST_NGRAM))


def shingled(texts: Texts, overlap: Overlap, resources: Resources) -> tuple[csr_array, Array]:
    """Return the sets of n-grams of the texts that may have a copy, and each text's words."""
    reading, hashing = (
        resources._replace(progress=stage(resources.progress, number, 2)) for number in (0, 1)
    )
    tokens, offsets = words_of(texts, reading)[:2]
    sets = shingle_sets(tokens, offsets, overlap.ngrams, hashing, overlap.threshold)
    return sets, np.diff(offsets)
