"""Open saved models, and find words and documents in them."""

import unicodedata
from typing import Any, TypeAlias, cast

import firth
from firth.cli.terminal import stage
from firth.errors import InvalidValueError, UnknownNameError

Space: TypeAlias = "firth.WordSpace | firth.DocumentSpace"

_KINDS = {
    "Corpus": "a corpus",
    "WordSpace": "a model of words",
    "DocumentSpace": "a model of documents",
}


def load(path: str) -> "firth.Corpus | Space":
    """Return whatever a file holds, memory-mapped, since it may be larger than memory."""
    with stage("Loading"):
        return cast("firth.Corpus | Space", firth.load(path, mmap=True))


def load_space(path: str) -> Space:
    """Return a model of words or of documents."""
    if isinstance(saved := load(path), firth.Corpus):
        raise _wrong_kind(path, saved, "a model, from 'firth words' or 'firth index'")
    return saved


def load_words(path: str) -> "firth.WordSpace":
    """Return a model of words."""
    if not isinstance(saved := load(path), firth.WordSpace):
        raise _wrong_kind(path, saved, "a model of words, from 'firth words'")
    return saved


def load_documents(path: str) -> "firth.DocumentSpace":
    """Return a model of documents."""
    if not isinstance(saved := load(path), firth.DocumentSpace):
        raise _wrong_kind(path, saved, "a model of documents, from 'firth index'")
    return saved


def _wrong_kind(path: str, saved: object, wanted: str) -> InvalidValueError:
    return InvalidValueError(
        f"{path} holds {_KINDS[type(saved).__name__]}, and this command needs {wanted}"
    )


def row_name(space: Space, typed: str, by_row: bool) -> Any:
    """Return a word or a document as the space knows it, given that all arguments are text."""
    if isinstance(space, firth.WordSpace):
        if by_row:
            raise InvalidValueError("--row is for documents, and this is a model of words")
        return typed
    row = int(typed) if typed.isdecimal() else None
    if by_row and (row is None or row >= len(space)):
        raise InvalidValueError(f"--row takes a number below {len(space)}, not {typed!r}")
    if row is not None and row < len(space) and (by_row or space.names[row] == row):
        return row if row in space else space.names[row]
    name = typed if typed in space else unicodedata.normalize("NFC", typed)
    space._rows.check_single(name, "use --row with")
    if name not in space:
        hint = "; --row takes row numbers" * (row is not None and row < len(space))
        raise UnknownNameError(space._rows.unknown(name) + hint)
    return name
