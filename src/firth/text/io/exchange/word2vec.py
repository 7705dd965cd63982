"""Read the word vectors of word2vec, fastText and GloVe, and write those of word2vec."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, count
from typing import BinaryIO, NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.threads import map_ahead
from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path
from firth.kernels.text.decimals import POWERS_OF_TEN, parse_rows
from firth.messages import counted, excerpt, excerpts, warn
from firth.text.io.decoding import check_encoding, packing, unpacked
from firth.text.io.exchange.spelling import unbroken
from firth.text.io.folders import Source

_HEADER = re.compile(rb"[ \t]*(\d{1,18})[ \t]+(\d{1,9})[ \t\r]*\n")
_FIELD = re.compile(rb"[^ \t\n]+")
_DECIMAL = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_TEXT_ROW = re.compile(rb"[^ ]* [-+.\deE ]{16}")
_LONGEST_WORD = 1 << 16  # bytes; more without a space means that the file is something else
_SINGLE = np.dtype("<f4")


class _Lines(NamedTuple):
    """Whole lines of UTF-8, and the start and the number of each that is not blank."""

    text: bytes
    starts: list[int]
    numbers: list[int]


class _Entries(NamedTuple):
    """Words, and their vectors as the bytes of little-endian float32."""

    words: list[str]
    values: bytes | memoryview


def read_word2vec(
    path: PathLike, binary: bool, max_size: int | None, encoding: str, errors: str, threads: int
) -> tuple[list[str], Array]:
    """Return the distinct words among the first ``max_size`` of a file, and their vectors."""
    check_encoding(encoding, errors)
    source = Source(as_path(path), "file").checked()
    words, values, label = list[str](), bytearray(), str(path)
    with source.open() as raw:
        if binary:
            blocks = _binary_rows(unpacked(raw, label), label, max_size, encoding, errors)
        else:
            blocks = _text_rows(_text_of(source, raw, encoding, errors), label, max_size, threads)
        for rows in blocks:
            words += rows.words
            values += rows.values  # grows in place, so the vectors are held once
    if not values:
        raise InvalidValueError(f"{label} holds no vectors")
    return _without_repeats(words, np.frombuffer(values, _SINGLE).reshape(len(words), -1), label)


def _without_repeats(words: list[str], vectors: Array, label: str) -> tuple[list[str], Array]:
    firsts: dict[str, int] = {}
    repeats = [row for row, word in enumerate(words) if firsts.setdefault(word, row) != row]
    if not repeats:
        return words, vectors
    shown = excerpts(list(dict.fromkeys(words[row] for row in repeats)))
    warn(f"{label} lists {shown} more than once; the first vector of each word is kept")
    return list(firsts), np.delete(vectors, repeats, axis=0)


def _text_of(source: Source, raw: BinaryIO, encoding: str, errors: str) -> Iterator[bytes]:
    """Yield a file as UTF-8. A refusal also offers the binary form."""
    try:
        yield from source.utf8(raw, encoding, errors)
    except InvalidValueError as error:
        if Argument("encoding") not in error.parts:
            raise
        raise InvalidValueError(
            *error.parts, ". For word2vec's binary form, pass ", Argument("binary", True)
        ) from None


def _text_rows(
    pieces: Iterable[bytes], label: str, max_size: int | None, threads: int
) -> Iterator[_Entries]:
    blocks = _whole_lines(pieces)
    if (head := next(blocks, None)) is None:
        return
    text, starts, numbers = head
    if header := _HEADER.match(text, starts[0]):
        stated, dim = map(int, header.groups())
        head = _Lines(text, starts[1:], numbers[1:])
    else:
        stated, dim = None, len(_fields(text, starts[0])) - 1
    if not dim:
        raise InvalidValueError(
            f"{label}, line {numbers[0]} must hold two sizes, or a word and its numbers with "
            f"spaces between them, but is {excerpt(text[starts[0] :].splitlines()[0].decode())}"
        )
    wanted = _wanted_lines(chain([head], blocks), label, stated, max_size, numbers[0])
    with closing(map_ahead(partial(_parse, dim=dim, label=label), wanted, threads)) as parsed:
        yield from parsed


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[_Lines]:
    """Join and cut pieces of text into blocks that each have a line that is not blank."""
    rest, number = b"", 1
    for piece in chain(pieces, [b"\n"]):
        text, start = rest + piece, 0
        lines = _Lines(text, [], [])
        while (end := text.find(b"\n", start)) >= 0:
            if word := _FIELD.search(text, start, end):
                lines.starts.append(word.start())
                lines.numbers.append(number)
            start, number = end + 1, number + 1
        rest = text[start:]
        if lines.starts:
            yield lines


def _wanted_lines(
    blocks: Iterable[_Lines], label: str, stated: int | None, max_size: int | None, last: int
) -> Iterator[_Lines]:
    """Stop after ``max_size`` lines, and else check that there are as many as were ``stated``."""
    seen = 0
    for text, starts, numbers in blocks:
        size = len(starts) if max_size is None else min(len(starts), max_size - seen)
        if stated is not None and seen + size > stated:
            raise InvalidValueError(
                f"{label}, line {numbers[stated - seen]} lies past the "
                f"{counted(stated, 'word')} that the file's first line announces"
            )
        if size:
            yield _Lines(text, starts[:size], numbers[:size])
            seen, last = seen + size, numbers[size - 1]
        if seen == max_size:
            return
    if stated is not None and seen < stated:
        raise InvalidValueError(
            f"{label} is cut short: it ends at line {last}, after {seen:,} of the "
            f"{counted(stated, 'word')} that its first line announces"
        )


def _parse(lines: _Lines, dim: int, label: str) -> _Entries:
    text, starts, numbers = lines
    if 2 * dim * len(starts) > len(text):  # some line is short, and ``dim`` may be absurd
        for start, number in zip(starts, numbers, strict=True):
            _parse_slowly(_fields(text, start), dim, f"{label}, line {number}")
    vectors, ends = np.empty((len(starts), dim), np.float32), np.empty(len(starts), np.int64)
    positions, powers = frozen(np.array(starts, np.int64)), frozen(POWERS_OF_TEN)
    parse_rows(np.frombuffer(text, np.uint8), positions, powers, vectors, ends)
    for row in np.flatnonzero(ends < 0).tolist():
        fields = _fields(text, starts[row])
        vectors[row] = _parse_slowly(fields, dim, f"{label}, line {numbers[row]}")
        ends[row] = starts[row] + len(fields[0])
    words = [text[start:end].decode() for start, end in zip(starts, ends.tolist(), strict=True)]
    return _Entries(words, vectors.astype(_SINGLE, copy=False).data)


def _fields(text: bytes, start: int) -> list[bytes]:
    return _FIELD.findall(text, start, text.index(b"\n", start))


def _parse_slowly(fields: list[bytes], dim: int, place: str) -> Array:
    """Return the vector on a line that the kernel left, or say what is wrong with it."""
    word, numbers = excerpt(fields[0].decode()), fields[1:]
    if len(numbers) != dim:
        cause = "the line is cut short" if len(numbers) < dim else "a word cannot hold a space"
        raise InvalidValueError(
            f"{place} has {counted(len(numbers), 'value')} after {word}, where the first line "
            f"calls for {dim:,}; {cause}, or that line is wrong"
        )
    with np.errstate(over="ignore"):
        vector = np.array([float(n) if _DECIMAL.fullmatch(n) else np.nan for n in numbers], _SINGLE)
    if not (finite := np.isfinite(vector)).all():
        raise InvalidValueError(
            f"{place} has {excerpt(numbers[finite.argmin()].decode())} after {word}, which is no "
            "number such as -0.25 or 1e-3 that float32 can hold"
        )
    return vector


def _binary_rows(
    pieces: Iterator[bytes], label: str, max_size: int | None, encoding: str, errors: str
) -> Iterator[_Entries]:
    if codecs.lookup(encoding).name == "utf-8-sig":
        encoding = "utf-8"  # U+FEFF at the start of a word is a part of it
    data, (stated, dim) = _binary_header(next(pieces, b""), label)
    size, entries = min(stated, max_size or stated), count(1)
    done, width = 0, dim * _SINGLE.itemsize
    for piece in chain([b""], pieces):
        data, at, words, vectors = data + piece, 0, list[str](), []
        while done + len(words) < size and 0 <= (end := data.find(b" ", at)) < len(data) - width:
            words.append(
                _decoded(data[at:end].lstrip(b"\r\n"), encoding, errors, label, next(entries))
            )
            at = end + 1 + width
            vectors.append(data[end + 1 : at])
        yield _finite(_Entries(words, b"".join(vectors)), dim, label)
        data, done = data[at:], done + len(words)
        if done == max_size:
            return
        if (done == stated and data.strip()) or len(data) > _LONGEST_WORD + width:
            raise InvalidValueError(
                f"{label} is damaged, or is not word2vec's binary form: what follows entry "
                f"{done:,} does not fit the sizes in its first line, {stated} and {dim}"
            )
    if done < stated:
        raise InvalidValueError(f"{label} is cut short, in entry {done + 1:,} of {stated:,}")


def _binary_header(data: bytes, label: str) -> tuple[bytes, tuple[int, int]]:
    """Return what follows the first line, and the sizes on that line."""
    header = _HEADER.match(data)
    if header is None or _TEXT_ROW.match(data, header.end()):
        raise InvalidValueError(
            f"{label} is not in word2vec's binary form, a line of two sizes and then raw float32. "
            "If it is text, leave out ",
            Argument("binary", True),
        )
    return data[header.end() :], (int(header[1]), int(header[2]))


def _decoded(word: bytes, encoding: str, errors: str, label: str, entry: int) -> str:
    try:
        return word.decode(encoding, errors)
    except UnicodeError:
        raise InvalidValueError(
            f"{label}, entry {entry:,} has the word {excerpt(word)}, which is not {encoding}; ",
            Argument("errors", "replace"),
            " reads a word that was cut inside a character, and ",
            Argument("encoding", "latin-1"),
            " reads any bytes",
        ) from None


def _finite(rows: _Entries, dim: int, label: str) -> _Entries:
    if not (finite := np.isfinite(np.frombuffer(rows.values, _SINGLE))).all():
        word = excerpt(rows.words[finite.argmin() // dim])
        raise InvalidValueError(f"{label} has a value that is not finite in the vector of {word}")
    return rows


def write_word2vec(path: PathLike, words: Sequence[str], vectors: Array, binary: bool) -> None:
    """Write a line of sizes, and then each word with its vector as float32."""
    spelled = unbroken(words)
    largest = max(vectors.max(initial=0), -vectors.min(initial=0))
    if largest > np.finfo(np.float32).max:
        raise InvalidValueError(f"word2vec files hold float32, for which {largest} is too large")
    numbers = b" ".join([b"%.9g"] * vectors.shape[1])  # nine digits give back every float32
    with packing(path) as file:
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(spelled, vectors, strict=True):
            single = vector.astype("<f4")
            values = single.tobytes() if binary else numbers % tuple(single.tolist())
            file.write(b"%b %b\n" % (word, values))
