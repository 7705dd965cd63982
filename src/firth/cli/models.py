"""Open saved models, and find the words, documents and labels that arguments spell."""

import unicodedata
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, TypeAlias

import typer

import firth
from firth.cli.terminal import stage
from firth.errors import InvalidValueError, UnknownNameError
from firth.results.display import spelled

if TYPE_CHECKING:
    from firth.text.name_lookup import Labels

AnySpace: TypeAlias = "firth.WordSpace | firth.DocumentSpace"

_KINDS = {
    "Corpus": "a corpus",
    "WordSpace": "a model of words",
    "DocumentSpace": "a model of documents",
}


def load(path: str, threads: int | None = None) -> "firth.Corpus | AnySpace":
    """Return whatever a file holds, memory-mapped, since it may be larger than memory."""
    with stage("Loading"):
        return firth.load(path, mmap=True, threads=threads)


def load_space(path: str, threads: int | None = None) -> AnySpace:
    """Return a model of words or of documents."""
    if isinstance(saved := load(path, threads), firth.Corpus):
        raise _wrong_kind(path, saved, "a model, from 'firth words' or 'firth index'")
    return saved


def load_words(path: str, threads: int | None = None) -> "firth.WordSpace":
    """Return a model of words."""
    if not isinstance(saved := load(path, threads), firth.WordSpace):
        raise _wrong_kind(path, saved, "a model of words, from 'firth words'")
    return saved


def load_documents(path: str, threads: int | None = None) -> "firth.DocumentSpace":
    """Return a model of documents."""
    return as_documents(load(path, threads), path)


def as_documents(saved: object, path: str) -> "firth.DocumentSpace":
    """Refuse anything but a model of documents."""
    if not isinstance(saved, firth.DocumentSpace):
        raise _wrong_kind(path, saved, "a model of documents, from 'firth index'")
    return saved


def _wrong_kind(path: str, saved: object, wanted: str) -> InvalidValueError:
    return InvalidValueError(
        f"{path} holds {_KINDS[type(saved).__name__]}, and this command needs {wanted}"
    )


def documents_for(option: str, space: AnySpace) -> "firth.DocumentSpace":
    """Refuse an option that a model of words has no use for."""
    if not isinstance(space, firth.DocumentSpace):
        raise InvalidValueError(f"{option} is for documents, and this is a model of words")
    return space


def position(typed: str) -> int | None:
    """Return the row or column number that an argument spells, if it could be one."""
    return int(typed) if typed.isdecimal() and len(typed) < 100 else None


def named(names: "Labels", typed: Iterable[str]) -> list[Hashable]:
    """Return names as a model holds them. One that is no string is typed as it is printed."""
    if isinstance(names.names, range):
        return [text if (row := position(text.strip())) is None else row for text in typed]
    printed = {spelled(name): name for name in names.names if not isinstance(name, str)}
    known = set(names.names)
    composed = (t if t in known else unicodedata.normalize("NFC", t.strip()) for t in typed)
    return [text if text in known else printed.get(text, text) for text in composed]


def chosen(space: AnySpace, typed: Iterable[str], by_row: bool) -> list[Hashable]:
    """Return the words or documents that arguments name, each of which must be one row."""
    from firth.text.name_lookup import Position

    typed = list(typed)
    if by_row:
        size = len(documents_for("--row", space))
        if not typed:
            raise typer.BadParameter("--row has no effect without a document")
        if bad := [text for text in typed if position(text) not in range(size)]:
            raise InvalidValueError(f"--row takes a number below {size}, not {bad[0]!r}")
        return [Position(int(text)) for text in typed]
    if isinstance(space, firth.WordSpace):
        return list(typed)
    found = named(space.row_names, typed)
    for name, text in zip(found, typed, strict=True):
        space.row_names.check_single(name, "use --row with")
        if name not in space:
            hint = "; --row takes row numbers" * (position(text) in range(len(space)))
            raise UnknownNameError(space.row_names.unknown(name) + hint)
    return found
