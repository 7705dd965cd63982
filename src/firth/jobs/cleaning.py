"""Decide which records of some files stay, and say why the others go."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.memory import Resources
from firth.engine.core.threads import stage
from firth.jobs.containment import NGRAMS, containing
from firth.jobs.deduplication import Overlap, shingled
from firth.spaces.documents.joins import JoinOptions
from firth.text.corpus.reading import labels_of_files
from firth.text.io.files import FileReader

REPORTED = ("row", "name", "place", "reason", "of_row", "of_name", "of_place")


class Cleaning(NamedTuple):
    """The records, and what makes one go."""

    records: FileReader
    overlap: Overlap
    keeps_longest: bool
    groups: str | None
    """The label in which copies must agree."""
    tests: FileReader | None


class Verdict(NamedTuple):
    """For each record, the one that stays for it, and the first test that it contains or -1."""

    kept_for: Array
    held: Array

    @property
    def stays(self) -> Array:
        """Whether each record stays."""
        stays: Array = (self.kept_for == np.arange(len(self.held))) & (self.held < 0)
        return stays


def verdict_on(
    job: Cleaning,
    clusters: Callable[[csr_array, JoinOptions, Resources], Array],
    resources: Resources,
) -> Verdict:
    """Read the records. ``clusters`` is the engine's, or one that searches elsewhere."""
    records, overlap, n_stages = job.records, job.overlap, 2 + (job.tests is not None)
    *testing, reading, searching = (
        resources._replace(progress=stage(resources.progress, number, n_stages))
        for number in range(n_stages)
    )
    if job.groups is not None and not records.options.labels:
        labels_of_files(records)[job.groups]  # refuses an unknown one before the reading
    records.needs_labels, held = True, None
    if job.tests is not None:
        again = records.over(records.sources)
        held = containing(job.tests, again, overlap._replace(ngrams=NGRAMS), *testing)
    sets, lengths = shingled(records, overlap, reading)
    groups = None if job.groups is None else labels_of_files(records)[job.groups]
    options = JoinOptions(threshold=overlap.threshold, metric="jaccard", groups=groups)
    cluster_ids = clusters(sets, options, searching)
    held = np.full(len(lengths), -1) if held is None else held
    return Verdict(_best(cluster_ids, np.where(held < 0, lengths * job.keeps_longest, -1)), held)


def _best(cluster_ids: Array, merits: Array) -> Array:
    """Return for each row the one of its cluster with the highest merit, or the first of those."""
    order = np.lexsort((-merits, cluster_ids))
    leads = order[np.diff(cluster_ids[order], prepend=-1) != 0]
    best = np.empty_like(cluster_ids)
    best[cluster_ids[leads]] = leads
    return best[cluster_ids]


def reported(job: Cleaning, verdict: Verdict) -> Iterator[tuple[object, ...]]:
    """Yield the `REPORTED` fields of each record that goes."""

    def describer(source: FileReader) -> Callable[[int], tuple[object, ...]]:
        names = source.names()
        return lambda row: (row, None if names is None else names[row], source.place(row))

    record, test = describer(job.records), describer(job.tests or job.records)
    for row in np.flatnonzero(~verdict.stays).tolist():
        if verdict.held[row] < 0:
            yield *record(row), "copy", *record(int(verdict.kept_for[row]))
        else:
            yield *record(row), "contains", *test(int(verdict.held[row]))
