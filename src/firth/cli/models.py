"""Open saved models, and find words and documents in them."""

import unicodedata
from collections.abc import Hashable
from typing import TYPE_CHECKING, TypeAlias

import firth
from firth.cli.terminal import stage
from firth.errors import InvalidValueError, UnknownNameError

if TYPE_CHECKING:
    from firth.text.name_lookup import Labels

Space: TypeAlias = "firth.WordSpace | firth.DocumentSpace"

_KINDS = {
    "Corpus": "a corpus",
    "WordSpace": "a model of words",
    "DocumentSpace": "a model of documents",
}


def load(path: str, threads: int | None = None) -> "firth.Corpus | Space":
    """Return whatever a file holds, memory-mapped, since it may be larger than memory."""
    with stage("Loading"):
        return firth.load(path, mmap=True, threads=threads)


def load_space(path: str, threads: int | None = None) -> Space:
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
    if not isinstance(saved := load(path, threads), firth.DocumentSpace):
        raise _wrong_kind(path, saved, "a model of documents, from 'firth index'")
    return saved


def _wrong_kind(path: str, saved: object, wanted: str) -> InvalidValueError:
    return InvalidValueError(
        f"{path} holds {_KINDS[type(saved).__name__]}, and this command needs {wanted}"
    )


def rows(space: Space) -> "Labels":
    """Return the words or the documents of a model."""
    from firth.spaces.space import row_labels

    return row_labels(space)


def columns(space: Space) -> "Labels":
    """Return the contexts, terms or dimensions of a model."""
    from firth.spaces.space import column_labels

    return column_labels(space)


def position(typed: str) -> int | None:
    """Return the row or column number that an argument spells, if it could be one."""
    return int(typed) if typed.isdecimal() and len(typed) < 100 else None


def row_name(space: Space, typed: str, by_row: bool) -> Hashable:
    """Return a word or a document as the space knows it, given that all arguments are text."""
    from firth.text.name_lookup import Position

    if isinstance(space, firth.WordSpace):
        if by_row:
            raise InvalidValueError("--row is for documents, and this is a model of words")
        return typed
    row = position(typed)
    if by_row and (row is None or row >= len(space)):
        raise InvalidValueError(f"--row takes a number below {len(space)}, not {typed!r}")
    if row is not None and row < len(space) and (by_row or space.names[row] == row):
        return Position(row)
    name = typed if typed in space else unicodedata.normalize("NFC", typed)
    rows(space).check_single(name, "use --row with")
    if name not in space:
        hint = "; --row takes row numbers" * (row is not None and row < len(space))
        raise UnknownNameError(rows(space).unknown(name) + hint)
    return name
