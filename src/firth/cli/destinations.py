"""Save models. Before any long work, refuse a file that cannot be written or must be spared."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import firth
from firth.cli import models
from firth.cli.app import option
from firth.cli.output import Output
from firth.cli.terminal import say, stage
from firth.errors import InvalidValueError
from firth.messages import counted

OutputFile = Annotated[Path, option("The file to write.", "-o", "--output")]


class CorpusSize(NamedTuple):
    """How much was read, which outlives the corpus."""

    documents: int
    tokens: int
    words: int

    @classmethod
    def of(cls, corpus: "firth.Corpus") -> "CorpusSize":
        """Measure a corpus, here or on a cluster."""
        return cls(len(corpus), corpus.n_tokens, len(corpus.vocabulary))

    def __str__(self) -> str:
        return "{}, {} and {}".format(*map(counted, self, ("document", "token", "word")))


@dataclass
class Destination:
    """Where a corpus or a model goes, and the form of the report on it."""

    output: OutputFile
    form: Output

    def check(self, *inputs: str | None) -> None:
        """Like `check_export`, and also spare the first of the texts in ``-o *.txt``."""
        from firth.formats.archive import is_model
        from firth.formats.atomic import is_stream

        check_export(path := self.output, inputs)
        if is_stream(path):
            raise InvalidValueError(f"a model must be a file, and {path} is a pipe or a device")
        if path.exists() and path.stat().st_size and not is_model(path):
            raise InvalidValueError(
                f"{path} is not a file that firth saved; remove it, or write to another"
            )

    def save(self, saved: "firth.Corpus | models.AnySpace", read: CorpusSize | None = None) -> None:
        """Write a corpus or a model, and say what it holds."""
        with stage("Saving"):
            saved.save(self.output)
        if not self.form.is_table:
            fields = (read._asdict() if read else {}) | {"words_kept": len(saved.vocabulary)}
            self.form.show(list(fields), [list(fields.values())])
            return
        if read:
            say(f"Read {read}.")
        say(f"Wrote {self.output}: {type(saved).__name__} of {_shape(saved)}.")


def check_export(path: Path, inputs: Iterable[str | None]) -> None:
    """Check a file that a command will write, given all the files and folders that it reads."""
    from firth.formats.atomic import check_destination, is_stream

    if str(path) == "-":
        raise InvalidValueError("the output must be a file, and cannot be -")
    if not is_stream(path):  # a device or a pipe needs no folder
        check_destination(path)
    if path.is_file() and any(os.path.samestat(each, path.stat()) for each in _files(inputs)):
        raise InvalidValueError(f"{path} is one of the inputs; write to another file")


def _files(inputs: Iterable[str | None]) -> Iterator[os.stat_result]:
    from firth.text.io.folders import sources_of

    present = [name for name in inputs if name and (name == "-" or Path(name).exists())]
    for source in sources_of(present, None) if present else []:
        with suppress(OSError):  # the reading will report it
            yield source.path.stat() if source.path else os.fstat(sys.stdin.fileno())


def _shape(saved: "firth.Corpus | models.AnySpace") -> str:
    if isinstance(saved, firth.Corpus):
        return str(CorpusSize.of(saved))
    sides = saved.row_names, saved.column_names
    shape = " by ".join(counted(len(side.names), side.noun) for side in sides)
    return f"{shape}, {saved.weighting}" if saved.weighting else shape
