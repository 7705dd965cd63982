"""Commands that find near-duplicates, in a model or straight in files of text."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import firth
from firth.cli import models
from firth.cli.app import command
from firth.cli.mistakes import flag
from firth.cli.options import Reading, Splitting, Threads, given, option
from firth.cli.output import Output
from firth.cli.scale import Scale
from firth.cli.search_options import (
    Groups,
    Metric,
    Shrink,
    group_labels,
    reading_groups,
    remote_vectors,
)
from firth.cli.sources import is_saved, read_corpus
from firth.cli.terminal import stage

_PANEL = "Ask in bulk"

Documents = Annotated[
    list[str],
    typer.Argument(
        metavar="MODEL|FILES",
        help="A model of documents, or text to weigh as 'firth index' would by default.",
    ),
]
Threshold = Annotated[float, option("The lowest score of a pair.", metavar="X")]


@command(_PANEL)
def duplicates(
    files: Documents,
    *,
    threshold: Threshold = 0.9,
    metric: Metric = None,
    shrink: Shrink = None,
    groups: Groups = None,
    reading: Reading,
    splitting: Splitting,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the pairs of documents that are nearly the same."""
    from firth.spaces.documents.document_joins import named_pairs

    source = _Source(files, groups, reading, splitting, scale, threads)
    found = source.join("pairs", given(threshold=threshold, metric=metric, shrink=shrink))
    form.show(["first", "second", "score"], named_pairs(*found))


@command(_PANEL)
def clusters(
    files: Documents,
    *,
    threshold: Threshold = 0.9,
    metric: Metric = None,
    groups: Groups = None,
    reading: Reading,
    splitting: Splitting,
    scale: Scale,
    threads: Threads = None,
    form: Output,
) -> None:
    """List the documents that chains of near-duplicates link, cluster by cluster."""
    from firth.spaces.documents.document_joins import named_clusters

    source = _Source(files, groups, reading, splitting, scale, threads)
    found = named_clusters(*source.join("clusters", given(threshold=threshold, metric=metric)))
    rows = ((number, name) for number, names in enumerate(found) for name in names)
    form.show(["cluster", "name"], rows)


@dataclass
class _Source:
    """The documents that a command names, and where it works on them."""

    files: list[str]
    groups: str | None
    reading: Reading
    splitting: Splitting
    scale: Scale
    threads: int | None

    def join(self, function: str, options: dict[str, Any]) -> tuple[Sequence[Hashable], Any]:
        """Return the names, and what a function of `firth` or `firth.dask` finds."""
        from firth.engine.search.criteria import join_criteria
        from firth.spaces.space import compared_rows

        metric = options.get("metric", "cosine")
        join_criteria(metric, options.get("shrink", 0), options["threshold"])  # before the reading
        if self.scale.scheduler is not None and self.scale.memory:
            raise typer.BadParameter("--scheduler cannot go with --memory")
        if (space := self._model()) is None:
            space = self._fitted(metric)
        options |= given(groups=group_labels(space, self.groups))
        with self.scale.site() as site, stage("Searching") as progress:
            if site.client is None:
                search, vectors = getattr(firth, function), compared_rows(space, metric)
                options |= given(memory=site.memory, threads=self.threads)
            else:
                from firth import dask

                search = getattr(dask, function)
                vectors = remote_vectors(site.client, self.files[0], space, metric)
            return space.names, search(vectors, **options, progress=progress)

    def _model(self) -> "firth.DocumentSpace | None":
        if len(self.files) > 1 or not is_saved(path := self.files[0]):
            return None
        if isinstance(saved := models.load(path, self.threads), firth.Corpus):
            return None
        if unused := self.reading.given | self.splitting.given:
            raise typer.BadParameter(f"{flag(next(iter(unused)))} has no effect on a model")
        return saved if isinstance(saved, firth.DocumentSpace) else models.load_documents(path)

    def _fitted(self, metric: str) -> "firth.DocumentSpace":
        if self.scale.scheduler is not None:
            raise typer.BadParameter("--scheduler needs a model here; 'firth index' makes one")
        reading = reading_groups(self.reading, self.groups)
        with self.scale.site() as site:
            corpus = read_corpus(self.files, reading, self.splitting, self.threads, site=site)
        options = given(memory=site.memory, weighting="count" if metric == "jaccard" else None)
        with stage("Counting and weighing") as progress:
            return firth.DocumentSpace.fit(
                corpus, **options, threads=self.threads, progress=progress
            )
