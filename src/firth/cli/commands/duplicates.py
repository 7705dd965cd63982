"""Commands that find near-duplicates, in a model or straight in files of text."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from heapq import merge
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

import firth
from firth.cli import filters, models
from firth.cli.app import command, option, refuse
from firth.cli.corpora import CorpusSource
from firth.cli.options import Groups, MetricOption, Shrink
from firth.cli.output import Output
from firth.cli.scale import Scale
from firth.cli.sites import Site
from firth.cli.terminal import Work, stage
from firth.cli.texts import Kept, is_saved
from firth.errors import InputWarning, InvalidValueError

if TYPE_CHECKING:
    from firth.spaces.documents.joins import JoinOptions

T = TypeVar("T")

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
    threshold: Annotated[float, option("The lowest score or the greatest distance.")] = 0.9
    metric: MetricOption = "cosine"
    groups: Groups = None

    def joined(
        self,
        join: Callable[[Site, "firth.DocumentSpace", "JoinOptions", Work], list[T]],
        shrink: float = 0.0,
    ) -> list[list[T]]:
        """Check the options, and join the model, or the texts and then any too short for theirs."""
        from firth.engine.search.options import check_options
        from firth.spaces.documents.joins import JoinOptions

        check_options(metric=self.metric, shrink=shrink, threshold=self.threshold)
        model, found = self._model(), []
        local_only = {"--memory": self.scale.memory, "FILES; it needs a model": model is None}
        with self.scale.site(local_only, self.files[0]) as site:
            for space in self._fitted() if model is None else [model]:
                groups = filters.groups_of(space, self.groups)
                options = JoinOptions(threshold=self.threshold, metric=self.metric, groups=groups)
                with stage("Searching", self.source.threads) as work:
                    found.append(join(site, space, options, work))
        return found

    def _model(self) -> "firth.DocumentSpace | None":
        path, *others = self.files
        saved = models.load(path, self.source.threads) if is_saved(path) and not others else None
        if saved is None or isinstance(saved, firth.Corpus):
            return None
        refuse(self.source.given, "has no effect on a model")
        return models.as_kind(firth.DocumentSpace, saved, path)

    def _fitted(self) -> list["firth.DocumentSpace"]:
        from firth.spaces.documents.joins import short_texts

        source, memory, saved = self.source, self.scale.memory, any(map(is_saved, self.files))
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
    found = compared.joined(lambda site, *how: site.duplicates(*how, shrink), shrink)
    form.show(firth.Pair._fields, merge(*found, key=lambda pair: -pair.score))


@command(_PANEL)
def clusters(compared: Compared, form: Output) -> None:
    """List the documents that chains of near-duplicates link, cluster by cluster."""
    found = chain(*compared.joined(lambda site, *how: site.clusters(*how)))
    form.show(["cluster", "name"], ((at, name) for at, names in enumerate(found) for name in names))
