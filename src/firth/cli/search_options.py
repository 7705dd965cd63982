"""The options that say how rows are scored, and which of them are compared."""

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import firth
from firth.cli import models
from firth.cli.options import Reading, option
from firth.cli.sources import is_saved, read_texts
from firth.cli.subsets import LabelledReading, Where, matching
from firth.errors import InvalidValueError

if TYPE_CHECKING:
    from firth.arrays import Array
    from firth.text.corpus.labels import DocumentLabels

_IMPLICIT_LABELS = ("folder", "document")


def _comparing(help: str, **settings: Any) -> Any:
    return option(help, panel="Comparing", **settings)


Metric = Annotated[
    Literal["cosine", "dot", "jaccard"] | None,
    _comparing("cosine, dot or jaccard.", metavar="NAME", show_default="cosine"),
]
Shrink = Annotated[
    float | None, _comparing("Add this to the denominator of the score.", metavar="X")
]
Groups = Annotated[
    str | None, _comparing("Compare only documents that agree in this label.", metavar="LABEL")
]


@dataclass
class Among:
    """The options that make an ``among`` argument."""

    among: Annotated[
        str | None,
        _comparing("Find only the words or documents in this list, one a line.", metavar="FILE"),
    ] = None
    where: Where = None

    def mask(self, space: models.Space) -> "Array | None":
        """Return the rows that may be found, or ``None`` for all."""
        mask = None
        if self.among is not None:
            lines = read_texts([self.among], Reading(unit="line"))[0]
            listed = [_name(space, line) for line in lines if line.strip()]
            mask = models.rows(space).mask("among", listed)
        if self.where:
            labelled = matching(_documents(space, "--where"), self.where)
            mask = labelled if mask is None else mask & labelled
        return mask


def _name(space: models.Space, line: str) -> Hashable:
    """Digits are a row only of a document that has no name."""
    names, row = models.rows(space).names, models.position(line.strip())
    if row is not None and row < len(names) and names[row] == row:
        return row
    return line if line in space else unicodedata.normalize("NFC", line.strip())


def group_labels(space: models.Space, label: str | None) -> list[str] | None:
    """Return each document's value of ``--groups``, spelled as in a table."""
    if label is None:
        return None
    documents = _documents(space, "--groups")
    return group_values(documents.labels, label, documents.names)


def group_values(
    labels: "DocumentLabels", label: str, names: Sequence[Hashable] | None
) -> list[str]:
    """Return the values of one label as text, and refuse a document that has none."""
    values = labels[label].tolist()
    if None in values:
        row = values.index(None)
        raise InvalidValueError(
            f"--groups needs a value of {label!r} for every document, "
            f"but it is blank for document {names[row] if names else row!r}"
        )
    return list(map(str, values))


def remote_vectors(client: Any, path: Any, space: models.Space, metric: Any) -> Any:
    """Have a cluster load a model's vectors, if they are what the metric compares."""
    from firth import dask
    from firth.spaces.space import compared_rows

    if compared_rows(space, metric) is not space.vectors:
        raise InvalidValueError(
            f"some terms of {path} weigh 0, and --metric jaccard would miss them under "
            "--scheduler; build the model with --weighting count"
        )
    return dask.Matrix.load(client, path)


def reading_groups(reading: Reading, label: str | None) -> LabelledReading:
    """Also read the column that ``--groups`` names, if the files are tables."""
    wanted = label is not None and reading.column is not None and label not in _IMPLICIT_LABELS
    return LabelledReading(**vars(reading), label_columns=[str(label)] if wanted else None)


def read_labelled(
    files: list[str], reading: LabelledReading
) -> tuple[list[str], Sequence[Hashable] | None, "DocumentLabels"]:
    """Do `read_texts`, and return the texts' labels too."""
    from firth.text.corpus.metadata import labels_of_files
    from firth.text.io.files import FileReader

    if saved := next(filter(is_saved, files), None):
        raise InvalidValueError(f"{saved} is a saved file, and this command needs the text itself")
    options = reading.given
    source = FileReader(files, extra_columns=options.pop("label_columns", ()), **options)
    return list(source.texts()), source.names(), labels_of_files(source)


def _documents(space: models.Space, flag: str) -> "firth.DocumentSpace":
    if not isinstance(space, firth.DocumentSpace):
        raise InvalidValueError(f"{flag} is for documents, and this is a model of words")
    return space
