"""Open saved models, and find the words, documents and labels that arguments spell."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from typing import TypeAlias, TypeVar, cast

import typer

import firth
from firth.cli.terminal import stage
from firth.errors import InvalidValueError, UnknownNameError
from firth.messages import excerpts
from firth.results.display import spelled

AnySpace: TypeAlias = "firth.WordSpace | firth.DocumentSpace"
Saved = TypeVar("Saved")

_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d[:.\d]*")
_KINDS = {
    "Corpus": ("a corpus", ", since a model holds no text; give its files instead"),
    "WordSpace": ("a model of words", ", from 'firth words'"),
    "DocumentSpace": ("a model of documents", ", from 'firth index'"),
    "Space": ("a model", ", from 'firth words' or 'firth index'"),
}


def load(path: str, threads: int | None = None) -> "firth.Corpus | AnySpace":
    """Return whatever a file holds, memory-mapped, since it may be larger than memory."""
    with stage("Loading"):
        return firth.load(path, mmap=True, threads=threads)


def load_as(kind: type[Saved], path: str, threads: int | None = None) -> Saved:
    """Return a saved corpus or model of one kind."""
    return as_kind(kind, load(path, threads), path)


def load_space(path: str, threads: int | None = None) -> AnySpace:
    """Return a model of words or of documents."""
    from firth.spaces.space import Space

    return cast(AnySpace, load_as(Space, path, threads))


def as_kind(kind: type[Saved], saved: object, path: str) -> Saved:
    """Refuse what a file holds, unless it is of one kind."""
    if not isinstance(saved, kind):
        held, wanted = _KINDS[type(saved).__name__][0], "".join(_KINDS[kind.__name__])
        raise InvalidValueError(f"{path} holds {held}, and this command needs {wanted}")
    return saved


def documents_for(option: str, space: AnySpace) -> "firth.DocumentSpace":
    """Refuse an option that a model of words has no use for."""
    if not isinstance(space, firth.DocumentSpace):
        raise InvalidValueError(f"{option} is for documents, and this is a model of words")
    return space


def position(typed: str) -> int | None:
    """Return the row or column number that an argument spells, if it could be one."""
    return int(typed) if typed.isdecimal() and len(typed) < 100 else None


def meant(values: Iterable[Hashable], typed: Iterable[str]) -> list[Hashable]:
    """Return the name or label that each text spells, which may be a number or a date."""
    if isinstance(values, range):
        return [text if (row := position(text.strip())) is None else row for text in typed]
    known = set(values)
    others = {_key(spelled(value)): value for value in known if not isinstance(value, str | None)}
    texts = (t if t in known else unicodedata.normalize("NFC", t.strip()) for t in typed)
    return [text if text in known else others.get(_key(text), text) for text in texts]


def _key(text: str) -> str:
    """Take off the zeros that a number or a time may or may not be written with."""
    if _TIME.fullmatch(text):
        return text.replace(" ", "T").rstrip("0:.").removesuffix("T")
    return text.removesuffix(".0")


def chosen(space: "AnySpace | firth.Corpus", typed: Iterable[str], by_row: bool) -> list[Hashable]:
    """Return the words or documents that arguments name, each of which must be one row."""
    typed, names = list(typed), space.row_names
    if by_row:
        if isinstance(space, firth.WordSpace) or not typed:
            raise typer.BadParameter("--row is for documents, and none is named")
        if bad := [text for text in typed if position(text) not in range(len(names))]:
            raise InvalidValueError(f"--row takes a number below {len(names)}, not {bad[0]!r}")
        return [firth.Rows([int(text)]) for text in typed]
    if isinstance(space, firth.WordSpace):
        return list(typed)
    found = meant(names.names, typed)
    for name, text in zip(found, typed, strict=True):
        if len(rows := names.find(name)) > 1:
            raise UnknownNameError(
                f"{len(rows)} documents are named {text!r}; use --row with: {excerpts(rows)}"
            )
        if not rows:
            hint = "; --row takes row numbers" * (position(text) in range(len(names)))
            raise UnknownNameError(names.unknown(name) + hint)
    return found
