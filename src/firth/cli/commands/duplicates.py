"""Commands that find near-duplicates, in a model or straight in files of text."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from heapq import merge
from typing import Annotated, Literal, TypedDict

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
from firth.errors import InputWarning, InvalidValueError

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
    threshold: Annotated[float, option("The lowest score or the greatest distance.")] = 0.9
    metric: MetricOption = "cosine"
    groups: Groups = None

    def options(self, space: "firth.DocumentSpace") -> JoinOptions:
        """Return the options as the library takes them."""
        groups = filters.groups_of(space, self.groups)
        return JoinOptions(threshold=self.threshold, metric=self.metric, groups=groups)

    def spaces(self, shrink: float = 0.0) -> list["firth.DocumentSpace"]:
        """Check the options, and then open the model, or fit the texts and any too short for it."""
        from firth.engine.search.options import check_options
        from firth.spaces.documents.joins import short_texts

        check_options(metric=self.metric, shrink=shrink, threshold=self.threshold)
        source, memory = self.source, self.scale.memory
        if self.scale.scheduler is not None and memory:
            raise typer.BadParameter("--scheduler cannot go with --memory")
        saved = list(filter(is_saved, self.files))
        model = models.load(saved[0], source.threads) if saved and len(self.files) == 1 else None
        if model is not None and not isinstance(model, firth.Corpus):
            refuse(source.given, "has no effect on a model")
            return [models.as_documents(model, saved[0])]
        if self.scale.scheduler is not None:
            raise typer.BadParameter("--scheduler needs a model here; 'firth index' makes one")
        shingled = not saved and source.splitting.get("ngrams", [1])[0] > 1
        kept = Kept(label_columns=source.text.columns(None, [self.groups]), keep_text=shingled)
        [corpus] = source.corpora([self.files], kept, Site(memory), may_be_empty=shingled)
        if (short := short_texts(corpus)) is not None and self.metric == "euclidean":
            raise InvalidValueError(
                f"document {short.names[0]!r} is too short for any n-gram, so it has no distance "
                "from the others; lower --ngrams, or choose another --metric"
            )
        weighting: Literal["count", "tfidf"] = (
            "count" if self.metric in ("jaccard", "containment") else "tfidf"
        )
        with stage("Counting and weighing", source.threads) as work:
            spaces = [
                firth.DocumentSpace.fit(each, weighting=weighting, memory=memory, **work)
                for each in (corpus, short)
                if each is not None and len(each.vocabulary)
            ]
        if short is not None:  # a join warns only of empty rows, which the second space now has
            warnings.simplefilter("ignore", InputWarning)
        return spaces


@command(_PANEL)
def duplicates(compared: Compared, form: Output, shrink: Shrink = 0.0) -> None:
    """List the pairs of documents that are nearly the same."""
    spaces, found = compared.spaces(shrink), []
    with compared.scale.site() as site, stage("Searching", compared.source.threads) as work:
        for space in spaces:
            options = compared.options(space)
            if site.client is None:
                found += [space.duplicates(**options, shrink=shrink, memory=site.memory, **work)]
                continue
            from firth.dask import pairs
            from firth.spaces.documents.joins import named_pairs

            x = site.matrix(compared.files[0], space, compared.metric)
            both = pairs(x, **options, shrink=shrink, progress=work["progress"])
            found += [named_pairs(space, both, compared.metric)]
    form.show(firth.Pair._fields, merge(*found, key=lambda pair: -pair.score))


@command(_PANEL)
def clusters(compared: Compared, form: Output) -> None:
    """List the documents that chains of near-duplicates link, cluster by cluster."""
    spaces, found = compared.spaces(), []
    with compared.scale.site() as site, stage("Searching", compared.source.threads) as work:
        for space in spaces:
            options = compared.options(space)
            if site.client is None:
                found += space.clusters(**options, memory=site.memory, **work)
                continue
            from firth.dask import clusters
            from firth.spaces.documents.joins import named_clusters

            x = site.matrix(compared.files[0], space, compared.metric)
            firsts = clusters(x, **options, progress=work["progress"])
            found += named_clusters(space, firsts, compared.metric)
    form.show(["cluster", "name"], ((at, name) for at, names in enumerate(found) for name in names))
