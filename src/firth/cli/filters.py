"""The options that say which rows a search may find."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from firth.cli import models
from firth.cli.options import Where, comparing_option
from firth.cli.sources import TextSource, lines_of

if TYPE_CHECKING:
    from firth.arrays import Array


@dataclass
class Among:
    """The options that make an ``among`` argument."""

    among: Annotated[
        str | None,
        comparing_option(
            "Find only the words or documents in this list, one a line.", metavar="FILE"
        ),
    ] = None
    where: Where = None

    def mask(self, space: models.AnySpace, source: TextSource | None = None) -> "Array | None":
        """Return the rows that may be found, or ``None`` for all."""
        mask = None
        if self.among is not None:
            lines = source.lines(self.among, "utf-8-sig") if source else lines_of(self.among)
            mask = space.row_names.mask("among", models.named(space.row_names, lines))
        if self.where:
            labelled = models.matching(models.documents_for("--where", space), self.where)
            mask = labelled if mask is None else mask & labelled
        return mask
