"""Turn the files that a command names into texts, lists of words and corpora."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import firth
from firth.cli.mistakes import flag, refuse
from firth.cli.models import conditions, matching
from firth.cli.options import (
    LabelColumns,
    PruningOptions,
    ReadingOptions,
    Threads,
    TokenizerOptions,
    Where,
    label_option,
    reading_option,
)
from firth.cli.output import unguarded
from firth.cli.scale import IN_MEMORY, Site
from firth.cli.terminal import stage
from firth.errors import InvalidValueError

if TYPE_CHECKING:
    from firth.text.corpus.labels import DocumentLabels

_COUNTED = re.compile(r"(.*\S)\s+[0-9]+")


def is_saved(name: str) -> bool:
    """Tell a file that firth may have saved from one of text, and refuse other ZIP files."""
    from firth.formats.archive import is_model

    path = Path(name)
    if name == "-" or not path.is_file():  # looking into a pipe would use it up
        return False
    if path.suffix == ".npz" or is_model(path):
        return True
    with path.open("rb") as file:
        if file.read(4) == b"PK\x03\x04":
            raise InvalidValueError(
                f"{name} is an office document or another ZIP file; "
                "export it as text or CSV, or unpack it"
            )
    return False


def title(files: list[str]) -> str:
    """Name some files in a few words."""
    first = "standard input" if files[0] == "-" else files[0]
    return first if len(files) == 1 else f"{first} and {len(files) - 1:,} more"


class Written(NamedTuple):
    """Documents as they were written. Without names of their own, they have a range."""

    texts: list[str]
    names: Sequence[Hashable]
    labels: "DocumentLabels"


@dataclass
class TextSource:
    """The options for reading files. Lists of words are read before the text."""

    reading: ReadingOptions
    no_header: Annotated[
        bool, reading_option("The first row is a record, and columns are positions.", "--no-header")
    ] = False
    list_encoding: Annotated[
        str | None,
        reading_option(
            "That of lists of words, if it differs.", metavar="NAME", show_default="--encoding"
        ),
    ] = None

    def __post_init__(self) -> None:
        self._has_lists = False
        if "column" in self.reading:
            self.reading["column"] = list(map(self._column, self.reading["column"]))
        elif self.no_header:
            raise typer.BadParameter("--no-header needs --column")
        if "name_column" in self.reading:
            self.reading["name_column"] = self._column(self.reading["name_column"])

    def texts(self, files: list[str], label: str | None = None) -> Written:
        """Read documents, with a label that the command needs of them."""
        from firth.text.corpus.metadata import labels_of_files
        from firth.text.io.files import FileReader

        if saved := next(filter(is_saved, files), None):
            raise InvalidValueError(
                f"{saved} is a saved file, and this command needs the text itself"
            )
        self.check_lists()
        reader = FileReader(files, **self.reading, extra_columns=self.columns(None, [label]))
        texts = list(reader.texts())
        return Written(texts, reader.names() or range(len(texts)), labels_of_files(reader))

    def columns(self, given: list[str] | None, needed: Iterable[str | None]) -> tuple[Any, ...]:
        """Return ``--label-columns``, or else the columns of the labels that other options name."""
        if given is None and "column" in self.reading:
            implicit = ("folder", "document" if self.reading.get("unit") == "sentence" else None)
            given = [name for name in dict.fromkeys(needed) if name and name not in implicit]
        return tuple(map(self._column, given or ()))

    def lines(self, name: str, encoding: str | None = None) -> list[str]:
        """Read a list. ``encoding`` stands in for ``--encoding``."""
        self._has_lists = True
        encoding = self.list_encoding or encoding or self.reading.get("encoding", "utf-8-sig")
        return lines_of(name, encoding, self.reading.get("errors", "strict"))

    def words(self, name: str) -> list[str]:
        """Return the words of a saved file, or of a list of them, perhaps with their counts."""
        if is_saved(name):
            return list(firth.load(name, mmap=True).vocabulary)
        lines = list(map(str.strip, self.lines(name)))
        counted = [entry[1] for entry in map(_COUNTED.fullmatch, lines) if entry]
        return list(dict.fromkeys(counted if len(counted) == len(lines) else lines))

    def phrases(self, name: str) -> Sequence[str | tuple[str, ...]]:
        """Return a phrase a line, or the pairs of tokens that ``firth collocations`` wrote."""
        from firth.text.io.files import FileReader

        if Path(name).suffix.lower() not in (".csv", ".tsv", ".json"):
            return self.lines(name)
        sides = (
            FileReader(name, column=side, quoting=True).texts() for side in ("first", "second")
        )
        return [tuple(map(unguarded, pair)) for pair in zip(*sides, strict=True)]

    def check_lists(self) -> None:
        """Refuse ``--list-encoding`` if no list has been read."""
        if self.list_encoding and not self._has_lists:
            raise typer.BadParameter("--list-encoding has no effect without a list of words")

    def _column(self, text: str) -> str | int:
        from firth.text.io.columns import NameOrPosition

        if text.isdecimal() and len(text) < 10:
            return int(text) if self.no_header else NameOrPosition(text)
        if self.no_header:
            raise typer.BadParameter(f"--no-header takes columns as positions from 0, not {text!r}")
        return text


def lines_of(name: str, encoding: str = "utf-8-sig", errors: str = "strict") -> list[str]:
    """Return the lines of a file that are not blank."""
    from firth.text.io.files import FileReader

    if is_saved(name):
        raise InvalidValueError(f"{name} is a saved file, and not a list")
    lines = FileReader(name, unit="line", encoding=encoding, errors=errors).texts()
    return [line for line in lines if line.strip()]


class Kept(NamedTuple):
    """What a corpus keeps beside its words, as `Corpus.from_files` is told."""

    label_columns: Sequence[Any] = ()
    text: bool = False
    positions: bool | None = None


@dataclass
class CorpusSource:
    """The options for reading files and splitting them into words."""

    text: TextSource
    splitting: TokenizerOptions
    threads: Threads = None

    @property
    def given(self) -> list[str]:
        """The options that the user set."""
        return [
            *self.text.reading,
            *self.splitting,
            *["list_encoding"] * bool(self.text.list_encoding),
        ]

    def corpora(
        self,
        sides: Sequence[list[str]],
        kept: Kept = Kept(),  # noqa: B008
        site: Site = IN_MEMORY,
        like: "firth.DocumentSpace | None" = None,
    ) -> list["firth.Corpus"]:
        """Join each list of files into a corpus. Text is split as any saved corpus or model was."""
        names = [name for files in sides for name in files]
        saved = {name: self._load(name, site) for name in names if is_saved(name)}
        if saved.keys() == set(names):
            unused = ["label_columns"] * bool(kept.label_columns) + ["keep_text"] * kept.text
            refuse([*self.text.reading, *unused], "has no effect on a saved corpus")
        tokenizer = self._tokenizer(saved) if like is None else like.tokenizer
        self.text.check_lists()
        corpora = []
        for files in sides:
            own = self._keeping_text(kept, {name: saved[name] for name in files if name in saved})
            parts: list[firth.Corpus] = []
            for are_saved, run in groupby(files, saved.__contains__):
                names = list(run)
                if are_saved:
                    parts += [saved[name] for name in names]
                else:
                    parts.append(self._read(names, tokenizer, own, site))
            if len(parts) > 1:
                with site.scratch() as to:
                    parts = [firth.Corpus.concat(parts, to=to, threads=self.threads)]
            corpora += parts
        return corpora

    def _read(
        self, files: list[str], tokenizer: "firth.Tokenizer | None", kept: Kept, site: Site
    ) -> Any:
        with stage("Reading") as progress:
            if site.client is not None:
                from firth import dask

                return dask.Corpus.from_files(
                    site.client,
                    files,
                    **self.text.reading,
                    tokenizer=tokenizer,
                    keep_positions=bool(kept.positions),
                    progress=progress,
                )
            with site.scratch() as to:
                return firth.Corpus.from_files(
                    files,
                    **self.text.reading,
                    label_columns=kept.label_columns,
                    tokenizer=tokenizer,
                    keep_text=kept.text,
                    keep_positions=bool(kept.positions),
                    to=to,
                    threads=self.threads,
                    progress=progress,
                )

    def _load(self, name: str, site: Site) -> "firth.Corpus":
        if site.client is not None:
            raise InvalidValueError(
                f"{name} is a saved file, and --scheduler needs the text itself"
            )
        if not isinstance(
            corpus := firth.load(name, mmap=True, threads=self.threads), firth.Corpus
        ):
            raise InvalidValueError(
                f"{name} is a model, which holds no text; give the files it was made from"
            )
        return corpus

    def _keeping_text(self, kept: Kept, saved: dict[str, "firth.Corpus"]) -> Kept:
        """Keep the text of new files if a saved corpus beside them does, or it would be lost."""
        bare = [name for name, corpus in saved.items() if not keeps_text(corpus)]
        if kept.text and bare:
            raise InvalidValueError(
                f"--keep-text has no effect, since {bare[0]} has not kept its own"
            )
        return kept._replace(text=True) if saved and not bare else kept

    def _tokenizer(self, saved: dict[str, "firth.Corpus"]) -> "firth.Tokenizer":
        options = self.splitting.copy()
        if "stopwords" in options:
            options["stopwords"] = self._stop_words(options["stopwords"])
        tokenizer = firth.Tokenizer(**options)
        for name, corpus in saved.items():
            if options and corpus.tokenizer != tokenizer:
                raise InvalidValueError(
                    f"{name} is already split into words, in another way; "
                    f"leave out {', '.join(map(flag, options))}, or start from the text"
                )
        return next((corpus.tokenizer for corpus in saved.values() if corpus.tokenizer), tokenizer)

    def _stop_words(self, name: str) -> str | list[str]:
        """Return a language, or the lines of a file for `Tokenizer` to make sense of."""
        from firth.text.tokenizer.languages import named_stop_lists

        if name != "-" and not Path(name).exists() and name.isalpha():
            if name.lower() not in (languages := named_stop_lists()):
                raise InvalidValueError(
                    f"--stopwords {name} is neither a file nor one of {', '.join(languages)}"
                )
            return name
        if is_saved(name):
            return self.text.words(name)
        return [f"{line}\n" for line in self.text.lines(name)]


@dataclass
class Subset:
    """The calls of `Corpus.select`, `Corpus.merge_phrases` and `Corpus.group` on what is read."""

    source: CorpusSource
    label_columns: LabelColumns = None
    where: Where = None
    phrases: Annotated[
        str | None,
        label_option(
            "Merge these: one a line, or a table from 'firth collocations'.", metavar="FILE"
        ),
    ] = None
    group: Annotated[
        str | None, label_option("Join the documents that share this label.", metavar="LABEL")
    ] = None

    @property
    def lists(self) -> list[str | None]:
        """The files that the options name."""
        return [self.source.splitting.get("stopwords"), self.phrases]

    def corpora(
        self,
        *sides: list[str],
        labels: Iterable[str | None] | None = (),
        keep_text: bool = False,
        keep_positions: bool | None = None,
        site: Site = IN_MEMORY,
    ) -> list["firth.Corpus"]:
        """Read a corpus from each list of files.

        ``labels`` are those that the command itself looks at, or ``None`` if it keeps them all.
        """
        if site.client is not None:
            given = ("label_columns", "where", "phrases", "group")
            refuse((name for name in given if getattr(self, name)), "cannot go with --scheduler")
        needed = [*conditions(self.where), self.group, *(labels or ())]
        if labels is not None and self.label_columns and not any(needed):
            raise typer.BadParameter("--label-columns has no effect unless an option names a label")
        if any(is_saved(name) for files in sides for name in files):
            needed = []  # they may be the saved corpus's alone
        kept = Kept(self.source.text.columns(self.label_columns, needed), keep_text, keep_positions)
        phrases = None if self.phrases is None else self.source.text.phrases(self.phrases)
        corpora, threads = [], self.source.threads
        for files, corpus in zip(sides, self.source.corpora(sides, kept, site), strict=True):
            check_words(corpus, files)
            if self.where:
                corpus = corpus.select(matching(corpus, self.where), threads=threads)
            if phrases is not None:
                corpus = corpus.merge_phrases(phrases, threads=threads)
            corpora += [corpus if self.group is None else corpus.group(self.group, threads=threads)]
        return corpora


def check_words(corpus: "firth.Corpus", files: list[str]) -> None:
    """Refuse files in which nothing was found."""
    if not len(corpus.vocabulary):
        raise InvalidValueError(f"found no words in {title(files)}")


def pruned(
    corpus: "firth.Corpus",
    limits: PruningOptions,
    keep_positions: bool | None,
    site: Site,
    threads: int | None,
) -> "firth.Corpus":
    """Return the corpus without the words that the options leave out."""
    if not limits:
        return corpus
    if site.client is not None:
        corpus = corpus.prune(**limits, keep_positions=bool(keep_positions))
    else:
        with site.scratch() as to:
            corpus = corpus.prune(
                **limits, keep_positions=bool(keep_positions), to=to, threads=threads
            )
    if not len(corpus.vocabulary):
        spelled = " ".join(f"{flag(name)} {value}" for name, value in limits.items())
        raise InvalidValueError(f"no word is left by {spelled}")
    return corpus


def keeps_text(corpus: "firth.Corpus") -> bool:
    """Tell whether a corpus was read with ``keep_text``."""
    from firth.text.corpus.corpus_data import metadata_of

    return metadata_of(corpus).text is not None
