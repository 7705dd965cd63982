"""The options that choose documents, and say which are compared."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

import firth
from firth.cli import models
from firth.cli.options import Where, comparing_option
from firth.cli.output import unguarded
from firth.cli.texts import TextSource
from firth.errors import InvalidValueError
from firth.messages import excerpts
from firth.results.display import spelled

if TYPE_CHECKING:
    from firth.arrays import Array
    from firth.text.corpus.labels import Labels

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_RANGE = re.compile(rf"({_NUMBER})?\.\.({_NUMBER})?")


@dataclass
class Among:
    """The options that make an ``among`` argument."""

    among: Annotated[
        str | None,
        comparing_option("Find only the words or documents of this list.", metavar="FILE"),
    ] = None
    where: Where = None

    def mask(self, space: models.AnySpace, source: TextSource | None = None) -> "Array | None":
        """Return the rows that may be found, or ``None`` for all."""
        mask = None
        if self.among is not None:
            lines = (source or TextSource({})).lines(self.among, "utf-8-sig")
            names = models.meant(space.row_names.names, map(unguarded, lines))
            mask = mask_of(space, "--among", names)
        if self.where:
            labelled = matching(models.documents_for("--where", space), self.where)
            mask = labelled if mask is None else mask & labelled
        return mask


def mask_of(space: models.AnySpace, what: str, names: list[Hashable]) -> "Array":
    """Return a mask of the rows that were named. The library's advice on a 0/1 list is for code."""
    if len(set(names)) < len(names) == len(space) and set(names) <= {0, 1}:
        raise InvalidValueError(
            f"{what} has a 0 or a 1 for each document, but takes no mask; "
            "list the documents that you mean, each once"
        )
    return space.row_names.mask(what, names)


def group_values(labels: "Labels", label: str, names: Sequence[Hashable]) -> list[Hashable]:
    """Return the values of ``--groups``, and refuse a document that has none."""
    values = list(labels.column(label).factorized.listed)
    if None in values:
        raise InvalidValueError(
            f"--groups needs a value of {label!r} for every document, "
            f"but it is blank for document {names[values.index(None)]!r}"
        )
    return values


def groups_of(space: models.AnySpace, label: str | None) -> list[Hashable] | None:
    """Return each document's value of ``--groups``, if that was given."""
    if label is None:
        return None
    documents = models.documents_for("--groups", space)
    return group_values(documents.labels, label, documents.names)


def conditions(typed: Iterable[str] | None) -> dict[str, list[str]]:
    """Parse ``LABEL=VALUE``, into the values that are allowed for each label."""
    allowed = defaultdict(list)
    for condition in typed or ():
        label, equals, value = condition.partition("=")
        if not equals:
            raise typer.BadParameter(f"{condition!r} is not LABEL=VALUE, such as folder=comedy")
        allowed[label].append(value)
    return allowed


def matching(labelled: "firth.Corpus | firth.DocumentSpace", typed: list[str] | None) -> "Array":
    """Return a mask of the documents that have, for each label named, one of the values."""
    import numpy as np

    mask = np.ones(len(labelled), bool)
    for label, allowed in conditions(typed).items():
        column = labelled.labels.column(label).factorized
        admitted = [_admitted(label, column.values, text) for text in allowed]
        mask &= np.any(admitted, axis=0)[column.codes]
    if not mask.any():
        raise InvalidValueError(f"no document has all of {', '.join(typed or ())}")
    return mask


def _admitted(label: str, values: Sequence[Hashable], typed: str) -> list[bool]:
    """Tell which values a text spells or, in the form ``1900..1950``, has within its range."""
    texts = ["" if value is None else spelled(value) for value in values]
    wanted = spelled(models.meant(values, [typed])[0])
    admitted = [text == wanted for text in texts]
    if not any(admitted) and (span := _RANGE.fullmatch(typed)):
        low, high = float(span[1] or "-inf"), float(span[2] or "inf")
        admitted = [bool(re.fullmatch(_NUMBER, t)) and low <= float(t) <= high for t in texts]
    if not any(admitted):
        raise InvalidValueError(
            f"no document has {label}={typed}; the values are {excerpts(texts)}"
        )
    return admitted
