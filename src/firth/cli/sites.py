"""Where a command's heavy calls run. `firth.cli.cluster` sends the same calls to Dask."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, NamedTuple

import firth
from firth.cli import models
from firth.cli.options import NeighborOptions, PruningOptions
from firth.cli.terminal import Work
from firth.cli.texts import Kept, ReadingOptions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from firth import Corpus, DocumentSpace, Neighbors, Pair, Tokenizer
    from firth.arrays import Array
    from firth.engine.core.memory import Resources
    from firth.spaces.documents.joins import JoinOptions


class NeighborQuery(NamedTuple):
    """What ``firth neighbors`` asks."""

    k: int
    options: NeighborOptions
    words: list[str] | None
    among: Array | None
    groups: list[Hashable] | None


@dataclass(frozen=True)
class Site:
    """This machine: in memory, or on disk under a limit. Each method is a call of the library."""

    memory: float | str | None = None

    @contextmanager
    def scratch(self) -> Iterator[Path | None]:
        """Give the ``to`` argument of a call that makes a corpus, which stays mapped afterwards."""
        if self.memory is None:
            yield None
            return
        from firth.formats.mapped_files import discard

        with NamedTemporaryFile(prefix="firth-", delete=False) as file:
            path = Path(file.name)
        try:
            yield path
        finally:
            discard(path)

    def load(self, path: str, threads: int | None) -> Corpus:
        return models.load_as(firth.Corpus, path, threads)

    def read(
        self, files: list[str], how: ReadingOptions, kept: Kept, split: Tokenizer | None, work: Work
    ) -> Corpus:
        with self.scratch() as to:
            return firth.Corpus.from_files(files, **how, **kept, tokenizer=split, to=to, **work)

    def prune(
        self, corpus: Corpus, limits: PruningOptions, gaps: bool | None, threads: int | None
    ) -> Corpus:
        with self.scratch() as to:
            return corpus.prune(**limits, keep_positions=gaps, to=to, threads=threads)

    def neighbors(self, space: models.AnySpace, query: NeighborQuery, work: Work) -> Neighbors:
        k, options, words, among, groups = query
        if isinstance(space, firth.WordSpace):
            return space.neighbors(k, words, **options, among=among, memory=self.memory, **work)
        return space.neighbors(k, **options, among=among, groups=groups, memory=self.memory, **work)

    def duplicates(
        self, space: DocumentSpace, options: JoinOptions, work: Work, shrink: float
    ) -> list[Pair]:
        return space.duplicates(**options, shrink=shrink, memory=self.memory, **work)

    def clusters(
        self, space: DocumentSpace, options: JoinOptions, work: Work
    ) -> list[list[Hashable]]:
        return space.clusters(**options, memory=self.memory, **work)

    def cluster_ids(self, x: csr_array, options: JoinOptions, resources: Resources) -> Array:
        threads, _, progress = resources
        return firth.clusters(x, **options, memory=self.memory, threads=threads, progress=progress)


IN_MEMORY = Site()
