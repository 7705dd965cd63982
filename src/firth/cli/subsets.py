"""The options that choose, group and merge within a corpus, once it has been read."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import firth
from firth.cli.mistakes import flag
from firth.cli.options import Group, Reading, Splitting, option
from firth.cli.scale import IN_MEMORY, Site
from firth.cli.sources import read_corpus, read_texts
from firth.errors import InvalidValueError

if TYPE_CHECKING:
    from firth.arrays import Array


def _labels(help: str, *names: str, **settings: Any) -> Any:
    return option(help, *names, panel="Labels and phrases", **settings)


LabelColumns = Annotated[
    list[str] | None, _labels("A column to keep as a label. May be repeated.", metavar="NAME")
]
Where = Annotated[
    list[str] | None,
    _labels("Only the documents with this label, such as folder=comedy.", metavar="LABEL=VALUE"),
]
KeepText = Annotated[
    bool | None, option("Keep the text as written, for concordances.", "--keep-text")
]


@dataclass
class LabelledReading(Reading):
    """The options of `Corpus.from_files`, with those that only some commands have."""

    label_columns: list[str] | None = None
    keep_text: bool | None = None


@dataclass
class Subset(Group):
    """The calls of `Corpus.select`, `Corpus.merge_phrases` and `Corpus.group`, in that order."""

    label_columns: LabelColumns = None
    where: Where = None
    phrases: Annotated[
        str | None,
        _labels("Merge these: one a line, or a table from 'firth collocations'.", metavar="FILE"),
    ] = None
    group: Annotated[
        str | None, _labels("Join the documents that share this label.", metavar="LABEL")
    ] = None

    def read(
        self,
        files: list[str],
        reading: Reading,
        splitting: Splitting,
        threads: int | None,
        keep_positions: bool | None = None,
        site: Site = IN_MEMORY,
        keep_text: bool | None = None,
    ) -> "firth.Corpus":
        """Read a corpus, and apply the options to it."""
        if self.given and site.client is not None:
            raise typer.BadParameter(f"{flag(next(iter(self.given)))} cannot go with --scheduler")
        conditions(self.where or [])
        phrases = None if self.phrases is None else _read_phrases(self.phrases, reading)
        kept = LabelledReading(
            **vars(reading), label_columns=self.label_columns, keep_text=keep_text
        )
        corpus = read_corpus(files, kept, splitting, threads, keep_positions, site)
        if self.where:
            corpus = corpus.select(matching(corpus, self.where), threads=threads)
        if phrases is not None:
            corpus = corpus.merge_phrases(phrases, threads=threads)
        return corpus if self.group is None else corpus.group(self.group, threads=threads)


def conditions(typed: list[str]) -> dict[str, list[str]]:
    """Parse ``LABEL=VALUE``, into the values that are allowed for each label."""
    allowed = defaultdict(list)
    for condition in typed:
        label, equals, value = condition.partition("=")
        if not equals:
            raise typer.BadParameter(f"{condition!r} is not LABEL=VALUE, such as folder=comedy")
        allowed[label].append(value)
    return allowed


def matching(labelled: "firth.Corpus | firth.DocumentSpace", typed: list[str]) -> "Array":
    """Return a mask of the documents that have, for each label named, one of the values."""
    import numpy as np

    from firth.messages import excerpts

    mask = np.ones(len(labelled), bool)
    for label, allowed in conditions(typed).items():
        column = labelled.labels.categorical(label).in_order()
        spelled = ["" if value is None else str(value) for value in column.values]
        if unknown := [value for value in allowed if value not in spelled]:
            raise InvalidValueError(
                f"no document has {label}={unknown[0]}; the values are {excerpts(spelled)}"
            )
        mask &= np.array([value in allowed for value in spelled])[column.codes]
    if not mask.any():
        raise InvalidValueError(f"no document has all of {', '.join(typed)}")
    return mask


def _read_phrases(name: str, reading: Reading) -> list[str]:
    columns, encoding = ["first", "second"], reading.list_encoding or reading.encoding
    is_table = Path(name).suffix.lower() in (".csv", ".tsv", ".json")
    shape = (
        Reading(column=columns, quoting=True)
        if is_table
        else Reading(unit="line", encoding=encoding)
    )
    return [line for line in read_texts([name], shape)[0] if line.strip()]
