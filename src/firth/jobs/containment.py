"""Find short texts inside long ones, in one pass over the long ones."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from operator import length_hint
from pathlib import Path

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import require_memory, whole_number
from firth.engine.core.memory import Resources, check_resources
from firth.engine.core.threads import Progress
from firth.engine.search.api import pairs, topk
from firth.engine.search.blocks.grid import merged
from firth.engine.search.results import Neighbors
from firth.jobs.deduplication import Overlap, check_overlap
from firth.jobs.sources import WORDS, Texts, opened, pieces_of, words_of
from firth.pickling import public
from firth.text.encode.shingle_sets import SoughtShingles
from firth.text.encode.streams import map_documents
from firth.text.io.files import FileReader

NGRAMS = 8
BATCH = 1 << 18  # rows and nonzeros that are gathered for one search, unless the texts have more


@public
def contained(
    texts: Texts,
    within: Texts | str,
    *,
    threshold: float = 0.8,
    ngrams: int = NGRAMS,
    k: int = 1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find, for each text, the documents that hold the most of its word n-grams.

    The score is the share of the text's distinct n-grams that a document has. A text of fewer words
    is sought whole. Case and punctuation do not count. Memory follows ``texts``, not ``within``.

    Args:
        texts: Strings, a column of pandas, Polars or Arrow, or the ``Path`` of plain text files.
        within: The documents, likewise, which are read once. One string is a path.
        threshold: The lowest share that counts, above 0.
        ngrams: How many words an n-gram has.
        k: How many documents to find for each text.

    Returns:
        A row of documents' numbers and scores for each text.

    Raises:
        InvalidValueError: An option is out of range.

    >>> plays = ["Now is the winter of our discontent", "To be, or not to be: that is the question"]
    >>> contained(["not to be", "a horse"], plays).pairs()
    [(0, 1, 1.0)]
    """
    resources, k = check_resources(threads, None, progress), whole_number("k", k, minimum=1)
    within = opened("within", Path(within) if isinstance(within, str) else within)
    sets, batches = _overlaps(texts, within, check_overlap(threshold, ngrams), resources)
    require_memory(32 * k * sets.shape[0], f"the top {k:,} for each text")
    shape = sets.shape[0], k
    best = Neighbors(np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32), 0)
    for batch in batches:
        found = topk(sets, batch, k=k, metric="containment", threshold=threshold, threads=threads)
        rows = np.where(found.indices < 0, -1, found.indices + np.int64(best.n_candidates))
        best = merged(best, replace(found, indices=rows))
    return replace(best, names=within.names() if isinstance(within, FileReader) else None)


def containing(texts: Texts, within: Texts, overlap: Overlap, resources: Resources) -> Array:
    """Return for each document the first of the texts that it contains, or -1."""
    sets, batches = _overlaps(texts, within, overlap, resources)
    firsts = [np.zeros(0, np.int64)]
    for batch in batches:
        found = pairs(
            sets,
            batch,
            metric="containment",
            threshold=overlap.threshold,
            threads=resources.threads,
        ).tocsc()
        firsts.append(np.full(batch.shape[0], -1))
        held = np.diff(found.indptr) > 0
        firsts[-1][held] = found.indices[found.indptr[:-1][held]]
    return np.concatenate(firsts)


def _overlaps(
    texts: Texts, within: Texts, overlap: Overlap, resources: Resources
) -> tuple[sparse.csr_array, Iterator[sparse.csr_array]]:
    """Return the texts by their n-grams, and the documents by the same, some at a time."""
    threads = resources.threads
    tokens, offsets, words, _ = words_of(opened("texts", texts), Resources(threads))
    sought = SoughtShingles(tokens, offsets, overlap.ngrams, threads)
    source, total = pieces_of(within, resources.progress), length_hint(within)
    blocks = map_documents(sought.found_in, *source, WORDS, words.words, threads)

    def batches() -> Iterator[sparse.csr_array]:
        held, size, done = [], 0, 0
        with closing(blocks):
            for block in blocks:
                held.append(block)
                size, done = size + block.nnz + block.shape[0], done + block.shape[0]
                if resources.progress is not None and not isinstance(within, FileReader):
                    resources.progress(done, total)
                if size > max(BATCH, sought.sets.nnz):
                    yield sparse.vstack(held, format="csr")
                    held, size = [], 0
        if held:
            yield sparse.vstack(held, format="csr")

    return sought.sets, batches()
