"""Commands that find near-duplicates, in a model or straight in files of text."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Annotated, TypedDict

import typer

import firth
from firth.cli import filters, models
from firth.cli.app import command, option, refuse
from firth.cli.corpora import CorpusSource, Kept
from firth.cli.options import Groups, MetricOption, Shrink
from firth.cli.output import Output
from firth.cli.scale import Scale, Site
from firth.cli.terminal import stage
from firth.cli.texts import is_saved

_PANEL = "Find near-duplicates"


class JoinOptions(TypedDict):
    """The arguments that `pairs` and `clusters` share."""

    threshold: float
    metric: MetricOption
    groups: list[Hashable] | None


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

    def options(self, space: "firth.DocumentSpace") -> JoinOptions:
        """Return the options as the library takes them."""
        groups = filters.groups_of(space, self.groups)
        return JoinOptions(threshold=self.threshold, metric=self.metric, groups=groups)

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
        kept = Kept(label_columns=self.source.text.columns(None, [self.groups]))
        [corpus] = self.source.corpora([self.files], kept, Site(self.scale.memory))
        with stage("Counting and weighing", threads) as work:
            return firth.DocumentSpace.fit(
                corpus,
                weighting="count" if self.metric == "jaccard" else "tfidf",
                memory=self.scale.memory,
                **work,
            )


@command(_PANEL)
def duplicates(compared: Compared, form: Output, shrink: Shrink = 0.0) -> None:
    """List the pairs of documents that are nearly the same."""
    options = compared.options(space := compared.space(shrink))
    with compared.scale.site() as site, stage("Searching", compared.source.threads) as work:
        if site.client is None:
            found = space.duplicates(**options, shrink=shrink, memory=site.memory, **work)
        else:
            from firth.dask import pairs
            from firth.spaces.documents.document_joins import named_pairs

            x = site.matrix(compared.files[0], space, compared.metric)
            found = named_pairs(
                space.names, pairs(x, **options, shrink=shrink, progress=work["progress"])
            )
    form.show(firth.Pair._fields, found)


@command(_PANEL)
def clusters(compared: Compared, form: Output) -> None:
    """List the documents that chains of near-duplicates link, cluster by cluster."""
    options = compared.options(space := compared.space())
    with compared.scale.site() as site, stage("Searching", compared.source.threads) as work:
        if site.client is None:
            found = space.clusters(**options, memory=site.memory, **work)
        else:
            from firth.dask import clusters
            from firth.spaces.documents.document_joins import named_clusters

            x = site.matrix(compared.files[0], space, compared.metric)
            found = named_clusters(space.names, clusters(x, **options, progress=work["progress"]))
    form.show(["cluster", "name"], ((at, name) for at, names in enumerate(found) for name in names))
