"""Commands that find near-duplicates, in a model or straight in files of text."""

from dataclasses import dataclass
from typing import Annotated

import typer

import firth
from firth.cli import models
from firth.cli.app import command, option
from firth.cli.mistakes import refuse
from firth.cli.options import Groups, MetricOption, Shrink, Threads
from firth.cli.output import Output
from firth.cli.scale import Scale, Site
from firth.cli.sources import CorpusSource, Kept, check_words, is_saved
from firth.cli.terminal import stage

_PANEL = "Find near-duplicates"


@dataclass
class Compared:
    """The documents that a command compares with each other, and how."""

    files: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL|FILES",
            help="A model of documents, or text to weigh as 'firth index' would by default.",
        ),
    ]
    source: CorpusSource
    scale: Scale
    threshold: Annotated[float, option("The lowest score of a pair.", metavar="X")] = 0.9
    metric: MetricOption = "cosine"
    groups: Groups = None

    def space(self, shrink: float = 0.0) -> "firth.DocumentSpace":
        """Check the options, and then open the model or fit one."""
        from firth.engine.search.options import check_options

        check_options(metric=self.metric, shrink=shrink, threshold=self.threshold)
        if self.scale.scheduler is not None and self.scale.memory:
            raise typer.BadParameter("--scheduler cannot go with --memory")
        [path, *others], threads = self.files, self.source.threads
        saved = models.load(path, threads) if is_saved(path) and not others else None
        if saved is not None and not isinstance(saved, firth.Corpus):
            refuse(self.source.given, "has no effect on a model")
            return models.as_documents(saved, path)
        if self.scale.scheduler is not None:
            raise typer.BadParameter("--scheduler needs a model here; 'firth index' makes one")
        kept = Kept(self.source.text.columns(None, [self.groups]))
        [corpus] = self.source.corpora([self.files], kept, Site(self.scale.memory))
        check_words(corpus, self.files)
        with stage("Counting and weighing") as progress:
            return firth.DocumentSpace.fit(
                corpus,
                weighting="count" if self.metric == "jaccard" else "tfidf",
                memory=self.scale.memory,
                threads=threads,
                progress=progress,
            )


@command(_PANEL)
def duplicates(
    compared: Compared, *, shrink: Shrink = 0.0, threads: Threads = None, form: Output
) -> None:
    """List the pairs of documents that are nearly the same."""
    space, threshold, metric = compared.space(shrink), compared.threshold, compared.metric
    groups = models.groups_of(space, compared.groups)
    with compared.scale.site() as site, stage("Searching") as progress:
        if site.client is None:
            found = space.duplicates(
                threshold,
                metric=metric,
                shrink=shrink,
                groups=groups,
                memory=site.memory,
                threads=threads,
                progress=progress,
            )
        else:
            from firth import dask
            from firth.spaces.documents.document_joins import named_pairs

            x = site.matrix(compared.files[0], space, metric)
            pairs = dask.pairs(
                x,
                threshold=threshold,
                metric=metric,
                shrink=shrink,
                groups=groups,
                progress=progress,
            )
            found = named_pairs(space.names, pairs)
    form.show(firth.Pair._fields, found)


@command(_PANEL)
def clusters(compared: Compared, *, threads: Threads = None, form: Output) -> None:
    """List the documents that chains of near-duplicates link, cluster by cluster."""
    space, threshold, metric = compared.space(), compared.threshold, compared.metric
    groups = models.groups_of(space, compared.groups)
    with compared.scale.site() as site, stage("Searching") as progress:
        if site.client is None:
            found = space.clusters(
                threshold,
                metric=metric,
                groups=groups,
                memory=site.memory,
                threads=threads,
                progress=progress,
            )
        else:
            from firth import dask
            from firth.spaces.documents.document_joins import named_clusters

            x = site.matrix(compared.files[0], space, metric)
            ids = dask.clusters(
                x, threshold=threshold, metric=metric, groups=groups, progress=progress
            )
            found = named_clusters(space.names, ids)
    form.show(["cluster", "name"], ((at, name) for at, names in enumerate(found) for name in names))
