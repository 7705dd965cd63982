"""Keep a corpus in a model file, and the names and words that spaces share with it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.engine.core.memory import Spool, spooled
from firth.errors import InvalidTypeError, InvalidValueError
from firth.formats import archive
from firth.formats.archive import Reader, Writer
from firth.formats.atomic import PathLike, check_destination
from firth.messages import excerpt
from firth.text.encode.renumbering import Segment, renumber, size_after
from firth.text.tokenizer.saved import read_tokenizer as read_tokenizer
from firth.text.tokenizer.saved import settings_of as settings_of
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary

_PLAIN = {str, int, float, bool, type(None)}


def _beside(path: PathLike, dtype: DTypeLike) -> Spool:
    """Return scratch on the disk that is to hold a file, since ``/tmp`` is often in memory."""
    return Spool(dtype, check_destination(path).parent)


def write_corpus(
    path: PathLike,
    segments: list[Segment],
    vocabulary: Vocabulary,
    names: Sequence[Hashable],
    tokenizer: Tokenizer | None,
    threads: int,
    write_rest: Callable[[Writer], None],
) -> None:
    """Save segments as one corpus, and renumber them on the way."""
    with archive.writing(path) as file, _beside(path, np.int64) as offsets:
        file.manifest("corpus", tokenizer=settings_of(tokenizer))
        file.json("words", vocabulary.words)
        write_names(file, "names", names)
        write_rest(file)
        size = sum(size_after(segment, threads) for segment in segments)
        file.pieces("tokens", _renumbered(segments, offsets, threads), (size,), np.int32)
        file.array("offsets", offsets.mapped())


def spool_segment(segment: Segment, threads: int) -> tuple[Array, Array]:
    """Return the tokens and offsets of a segment, renumbered, in temporary files."""
    with Spool(np.int64) as offsets:
        return spooled(_renumbered([segment], offsets, threads), np.int32), offsets.mapped()


def _renumbered(segments: list[Segment], offsets_out: Spool, threads: int) -> Iterator[Array]:
    """Yield the final tokens in pieces, and append the final offsets as they go by."""
    offsets_out.append(np.zeros(1))
    written = 0
    for tokens, offsets, new_ids in segments:
        at, document = 0, 1
        while document < len(offsets):
            ends = offsets[document : document + archive.PIECE // 8]
            stop = min(at + archive.PIECE, int(ends[-1]))
            ends = ends[: np.searchsorted(ends, stop, "right")] - at
            piece = tokens[at:stop]
            if new_ids is not None:
                piece, ends = renumber(piece, ends, new_ids, threads)
            offsets_out.append(ends + written)
            yield piece
            at, document, written = stop, document + len(ends), written + len(piece)


def read_ids(file: Reader) -> tuple[Array, Array]:
    """Return the tokens and offsets of a saved corpus, not yet checked against each other."""
    return file.array("tokens", "<i4"), file.array("offsets", "<i8")


def map_ids(path: PathLike) -> tuple[Array, Array]:
    """Map the tokens and offsets that `write_corpus` has just written."""
    with archive.reading(path, mapped=True, trusted=True) as file:
        return read_ids(file)


def read_words(file: Reader) -> list[str]:
    """Return the words of a model, not yet checked as a vocabulary."""
    words = file.json("words")
    if not isinstance(words, list):
        raise InvalidValueError("words.json must hold a list")
    return words


def write_names(file: Writer, member: str, names: Sequence[Hashable], what: str = "name") -> None:
    """Save names, which must be of the types that come back from JSON as they went in."""
    if isinstance(names, range):
        file.json(member, {"start": names.start, "stop": names.stop, "step": names.step})
    else:
        file.json(member, names if _are_plain(names) else [_plain(name, what) for name in names])


def read_names(file: Reader, member: str, size: int) -> Sequence[Hashable]:
    """Return what `write_names` saved, which must be ``size`` names."""
    names = file.json(member)
    if isinstance(names, dict):
        names = range(names["start"], names["stop"], names["step"])
    if not (isinstance(names, list | range) and len(names) == size):
        raise InvalidValueError(f"{member}.json must hold {size:,} names")
    if isinstance(names, range) or _are_plain(names):
        return names
    return list(map(_plain, _tuples(names)))


def _are_plain(names: Sequence[object]) -> bool:
    return set(map(type, names)) <= _PLAIN


def _plain(name: object, what: str = "name") -> Hashable:
    if isinstance(name, tuple):
        return tuple(_plain(part, what) for part in name)
    if isinstance(name, np.integer | np.floating | np.bool):
        return name.item()
    if not isinstance(name, str | int | float | None):
        raise InvalidTypeError(
            f"a saved {what} must be a string, a number, None or a tuple of those, not the "
            f"{type(name).__name__} {excerpt(name)}; convert the {what.split()[0]}s with str"
        )
    return name


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
