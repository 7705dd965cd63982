"""Compare all the documents of a space with each other."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress
from firth.engine.search import api as searches
from firth.engine.search.metrics import MetricName
from firth.engine.search.results import Neighbors
from firth.results.ranking import Name, Ranking, best_first, named, ranking_of
from firth.results.records import Pair
from firth.spaces import space
from firth.spaces.documents.kept_counts import KeptCounts
from firth.text.corpus.metadata import NO_METADATA, Metadata
from firth.text.name_lookup import Labels, Selection


class DocumentJoins(space.Space):
    """The part of `DocumentSpace` that needs only names and vectors, and never spells a term."""

    names: Sequence[Name]
    _counts: KeptCounts | None = None
    _metadata: Metadata = NO_METADATA

    @cached_property
    def _rows(self) -> Labels:
        return Labels(self.names, "document")

    def _compared(self, metric: MetricName) -> Any:
        """Give Jaccard the terms that weigh nothing too."""
        if metric == "jaccard" and self._counts is not None and self._counts.pattern is not None:
            return self._counts.beside(self.vectors).astype(self.vectors.dtype)
        return super()._compared(metric)

    def _groups(self, groups: Any) -> Any:
        """Look up a ``groups`` argument that names a label."""
        return self._metadata.labels[groups] if isinstance(groups, str) else groups

    def neighbors(
        self,
        k: int = 10,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        threshold: float | None = None,
        among: Selection | None = None,
        groups: str | Iterable[Hashable] | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the nearest other documents of every document.

        Args:
            k: How many neighbours to find for each.
            metric: ``"cosine"``, ``"dot"``, or ``"jaccard"`` on the sets of terms, as for `topk`.
            shrink: Is added to the denominator of a cosine or a Jaccard.
            threshold: The lowest score to report.
            among: The documents that may be found: a mask, row numbers or names.
            groups: The name of a label, or a value for each document. Only documents with equal
                values are compared.
            memory: The most that the call may allocate, as for `topk`.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A row of documents' numbers and scores for each document.

        Raises:
            ValueError: An option is out of range, a label is missing, or ``memory`` is too little.
            KeyError: A name in ``among`` is unknown.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.neighbors(k=1).indices.tolist()
        [[1], [0]]
        """
        options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
        options |= {"metric": metric, "shrink": shrink, "threshold": threshold}
        options |= {"among": self._among(among), "groups": self._groups(groups)}
        found = searches.topk(self._compared(metric), k=k, **options)
        return self._named(found, self.names)

    def duplicates(
        self,
        threshold: float = 0.9,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        groups: str | Iterable[Hashable] | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Ranking[Pair]:
        """Find the pairs of documents that are nearly the same. For many copies, see `clusters`.

        Args:
            threshold: The lowest score to report.
            metric: ``"cosine"``, ``"dot"``, or ``"jaccard"`` on the sets of terms, as for `topk`.
            shrink: Is added to the denominator of a cosine or a Jaccard.
            groups: The name of a label, or a value for each document. Only documents with equal
                values are compared.
            memory: The most that the search may allocate, as for `pairs`. The list comes on top.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            ``(first, second, score)`` for each pair, once, best first.

        Raises:
            ValueError: An option is out of range, a label is missing, or ``memory`` is too little.
            MemoryError: So many pairs reach the threshold that they cannot fit this machine.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> print(documents.duplicates(0.75))
        first    second   score
        history  comedy  0.8000
        """
        options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
        options |= {"metric": metric, "shrink": shrink, "groups": self._groups(groups)}
        return named_pairs(
            self.names, searches.pairs(self._compared(metric), threshold=threshold, **options)
        )

    def clusters(
        self,
        threshold: float = 0.9,
        *,
        metric: MetricName = "cosine",
        groups: str | Iterable[Hashable] | None = None,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> list[list[Name]]:
        """Gather the documents that chains of `duplicates` link, without ever holding the pairs.

        Args:
            threshold: The lowest score that links two documents.
            metric: ``"cosine"``, ``"dot"``, or ``"jaccard"`` on the sets of terms, as for `topk`.
            groups: The name of a label, or a value for each document. Only documents with equal
                values are compared.
            memory: The most that the search may allocate, as for `firth.clusters`.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            The names in each cluster of two or more. Clusters, and the names in them, keep the
            order of the space.

        Raises:
            ValueError: An option is out of range, a label is missing, or ``memory`` is too little.
            MemoryError: The threshold lets in every pair of very many documents.

        >>> from firth import DocumentSpace
        >>> vectors, names = [[3, 4], [0, 2], [6, 8]], ["folio", "sonnet", "quarto"]
        >>> DocumentSpace(vectors, ["king", "wit"], names).clusters(0.9)
        [['folio', 'quarto']]
        """
        options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
        options |= {"metric": metric, "groups": self._groups(groups)}
        labels = searches.clusters(self._compared(metric), threshold=threshold, **options)
        return named_clusters(self.names, labels)


def named_pairs(names: Sequence[Name], both: sparse.csr_array) -> Ranking[Pair]:
    """Return the result of `firth.pairs` on one matrix by name, with each pair once."""
    pairs = sparse.triu(both, 1)
    order = best_first(pairs.data, None)
    first, second = (named(names, rows[order]) for rows in pairs.coords)
    return ranking_of(Pair, first, second, pairs.data[order].tolist())


def named_clusters(names: Sequence[Name], labels: Array) -> list[list[Name]]:
    """Return the result of `firth.clusters` by name, without the rows that stand alone."""
    rows = np.flatnonzero(np.bincount(labels)[labels] > 1)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    members, starts = list(named(names, rows)), np.flatnonzero(labels[rows] == rows).tolist()
    return [members[first:stop] for first, stop in pairwise([*starts, len(rows)])]
