"""All that ``--scheduler`` changes. Only a command that has the option imports this, and Dask."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from scipy.sparse import csr_array

from firth import Corpus, DocumentSpace, Neighbors, Pair, Tokenizer, dask
from firth.arrays import Array
from firth.cli.models import AnySpace
from firth.cli.options import PruningOptions
from firth.cli.sites import NeighborQuery, Site
from firth.cli.terminal import Work
from firth.cli.texts import Kept, ReadingOptions
from firth.dask.remote_matrix import scattered
from firth.engine.core.memory import Resources
from firth.engine.search.metrics import MetricName
from firth.errors import InvalidValueError
from firth.spaces.documents.joins import JoinOptions, named_clusters, named_pairs
from firth.spaces.space import compared_rows


@dataclass(frozen=True, kw_only=True)
class Cluster(Site):
    """A Dask cluster. Its corpus is a `firth.dask.Corpus`, which ``fit`` takes like any other."""

    client: Any
    model: str | None
    """The file of the space that is searched, which the workers read themselves."""

    def load(self, path: str, threads: int | None) -> Corpus:
        raise InvalidValueError(f"{path} is a saved file; --scheduler needs the text itself")

    def read(
        self, files: list[str], how: ReadingOptions, kept: Kept, split: Tokenizer | None, work: Work
    ) -> Any:
        gaps, progress = kept.get("keep_positions"), work["progress"]
        return dask.Corpus.from_files(
            self.client, files, **how, tokenizer=split, keep_positions=gaps, progress=progress
        )

    def prune(
        self, corpus: Corpus, limits: PruningOptions, gaps: bool | None, threads: int | None
    ) -> Corpus:
        return corpus.prune(**limits, keep_positions=gaps)

    def neighbors(self, space: AnySpace, query: NeighborQuery, work: Work) -> Neighbors:
        k, options, _, among, groups = query
        x = self._rows(space, options.get("metric", "cosine"))
        return dask.topk(x, k=k, **options, among=among, groups=groups, progress=work["progress"])

    def duplicates(
        self, space: DocumentSpace, options: JoinOptions, work: Work, shrink: float
    ) -> list[Pair]:
        x = self._rows(space, metric := options["metric"])
        both = dask.pairs(x, **options, shrink=shrink, progress=work["progress"])
        return named_pairs(space, both, metric)

    def clusters(
        self, space: DocumentSpace, options: JoinOptions, work: Work
    ) -> list[list[Hashable]]:
        x = self._rows(space, metric := options["metric"])
        return named_clusters(space, dask.clusters(x, **options, progress=work["progress"]), metric)

    def cluster_ids(self, x: csr_array, options: JoinOptions, resources: Resources) -> Array:
        return dask.clusters(scattered(self.client, x), **options, progress=resources.progress)

    def _rows(self, space: AnySpace, metric: MetricName) -> dask.Matrix:
        """Put on the workers what a metric compares. Rows that no file holds are sent from here."""
        rows = compared_rows(space, metric)
        if self.model is None or rows is not space.vectors:
            return scattered(self.client, rows)
        return dask.Matrix.load(self.client, self.model)
