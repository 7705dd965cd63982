"""Exchange a vocabulary and its co-occurrence counts with the GloVe tools."""

import re
from typing import BinaryIO

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from firth.engine.core.inputs import MatrixLike, check_sparse
from firth.engine.core.matrices import CheckedCsr
from firth.engine.core.threads import thread_count
from firth.errors import InvalidTypeError, InvalidValueError
from firth.formats import archive
from firth.formats.atomic import PathLike, as_path, compression_of
from firth.messages import excerpt
from firth.pickling import public
from firth.text.io.decoding import packing, unpacked
from firth.text.io.exchange.spelling import unbroken
from firth.text.io.tables.lists import read_lines
from firth.text.vocabulary import Vocabulary

_ENTRY = re.compile(r"[ \t]*([^ \t]+)[ \t]+(\d{1,18})\s*", re.ASCII)  # a word may hold a form feed
_LONGEST_WORD = 999  # in bytes; GloVe would read the rest of a longer one as its count

RECORD = np.dtype([("row", "<i4"), ("column", "<i4"), ("value", "<f8")])


@public
def save_glove(
    vocabulary: Vocabulary,
    counts: MatrixLike,
    vocab_path: PathLike,
    cooccurrence_path: PathLike,
    *,
    threads: int | None = None,
) -> None:
    """Write the two files that GloVe's ``vocab_count`` and ``cooccur`` would.

    White space in a word becomes ``_``. The files are replaced only once both are written.

    Args:
        vocabulary: A corpus's vocabulary, which has counts.
        counts: Its word-word matrix. GloVe's own is ``corpus.cooccurrence(15, decay="harmonic")``.
        vocab_path: Where to write the words and their counts.
        cooccurrence_path: Where to write the cells.
        threads: How many threads check the matrix; by default all cores.

    Raises:
        ValueError: The matrix does not fit the vocabulary, or GloVe cannot take a word.
        TypeError: The vocabulary has no counts.
        OSError: A file cannot be written.

    >>> import firth, os, tempfile
    >>> corpus = firth.Corpus.from_texts(["the fool"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     paths = f"{folder}/vocab.txt", f"{folder}/cooccurrence.bin"
    ...     save_glove(corpus.vocabulary, corpus.cooccurrence(), *paths)
    ...     os.path.getsize(paths[1])
    32
    """
    if not isinstance(vocabulary, Vocabulary) or vocabulary.counts is None:
        raise InvalidTypeError(
            "vocabulary must be a Vocabulary with counts, such as corpus.vocabulary"
        )
    matrix = check_sparse("counts", counts, thread_count(threads), counts=True)
    if matrix.shape != (len(vocabulary),) * 2:
        raise InvalidValueError(
            f"counts must have a row and a column for each of the {len(vocabulary):,} words, "
            f"not shape {matrix.shape}"
        )
    if as_path(vocab_path).resolve() == as_path(cooccurrence_path).resolve():
        raise InvalidValueError(f"vocab_path and cooccurrence_path are the same file, {vocab_path}")
    words = unbroken(vocabulary.words)
    for word in words:
        if word == b"<unk>" or len(word) > _LONGEST_WORD:
            raise InvalidValueError(
                f"GloVe cannot take the word {excerpt(word.decode())}: it reserves <unk>, and "
                f"reads at most {_LONGEST_WORD} bytes of a word; rename it or prune it"
            )
    with packing(vocab_path) as vocab_file:
        entries = zip(words, vocabulary.counts.tolist(), strict=True)
        vocab_file.writelines(b"%b %d\n" % entry for entry in entries)
        vocab_file.flush()
        with packing(cooccurrence_path) as cooccurrence_file:
            _write_records(cooccurrence_file, matrix)


@public
def load_glove(
    vocab_path: PathLike, cooccurrence_path: PathLike, *, encoding: str = "utf-8-sig"
) -> tuple[Vocabulary, csr_array]:
    """Return the vocabulary and the float64 word-word counts in GloVe's two files.

    The records may be shuffled. At its peak the call holds about three times their bytes.

    Args:
        vocab_path: A line for each word: the word, a space and its count.
        cooccurrence_path: The records of GloVe's ``cooccur`` or ``shuffle``.
        encoding: That of the words.

    Returns:
        The `Vocabulary`, with counts, and a ``csr_array`` of words by words.

    Raises:
        ValueError: A line or a record is malformed, or the files do not belong together.
        OSError: A file cannot be read.

    >>> import firth, tempfile
    >>> corpus = firth.Corpus.from_texts(["the fool"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     paths = f"{folder}/vocab.txt", f"{folder}/cooccurrence.bin"
    ...     save_glove(corpus.vocabulary, corpus.cooccurrence(), *paths)
    ...     load_glove(*paths)[1].toarray().tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    counts: dict[str, int] = {}
    for number, line in enumerate(read_lines(vocab_path, encoding), 1):
        if not line.strip():
            continue
        place = f"{vocab_path}, line {number}"
        if not (entry := _ENTRY.fullmatch(line)):
            raise InvalidValueError(
                f"{place} must hold a word, a space and a count, not {excerpt(line)}"
            )
        if entry[1] in counts:
            raise InvalidValueError(f"{place} repeats the word {excerpt(entry[1])}")
        counts[entry[1]] = int(entry[2])
    if not counts and as_path(cooccurrence_path).stat().st_size:
        raise InvalidValueError(f"{vocab_path} holds no words")
    vocabulary = Vocabulary(list(counts), counts=list(counts.values()))
    return vocabulary, _read_records(cooccurrence_path, len(vocabulary))


def _write_records(file: BinaryIO, counts: CheckedCsr) -> None:
    """Write the cells in order, but no zero, since GloVe takes the logarithm of each."""
    indptr, indices, data = counts.csr
    step = archive.PIECE // 4
    for first in range(0, len(data), step):
        stop = min(first + step, len(data))
        low, high = np.searchsorted(indptr, [first, stop - 1], "right")
        sizes = np.diff(indptr[low - 1 : high + 1].clip(first, stop))
        records = np.empty(stop - first, RECORD)
        records["row"] = np.arange(low, high + 1).repeat(sizes)
        records["column"], records["value"] = indices[first:stop] + 1, data[first:stop]
        file.write((records if data[first:stop].all() else records[records["value"] != 0]).data)


def _read_records(path: PathLike, n_words: int) -> sparse.csr_array:
    """Return the sum of the records, which may be shuffled, as a float64 matrix."""
    with as_path(path).open("rb") as raw:  # an id may look like the start of a compressed file
        contents = b"".join(unpacked(raw, str(path))) if compression_of(path) else raw.read()
    if len(contents) % RECORD.itemsize:
        raise InvalidValueError(
            f"{path} is cut short, or is not GloVe's file of co-occurrences: its "
            f"{len(contents):,} bytes are not whole records of {RECORD.itemsize}"
        )
    rows, columns, values = (np.frombuffer(contents, RECORD)[part] for part in RECORD.names or ())
    valid = np.isfinite(values) & (values >= 0)
    for ids in (rows, columns):
        valid &= (ids >= 1) & (ids <= n_words)
    if not valid.all():
        at = valid.argmin()
        raise InvalidValueError(
            f"{path}, record {at + 1:,} holds ({rows[at]}, {columns[at]}, {values[at]}), not two "
            f"ids from 1 to {n_words:,} and a count; it is damaged, or has another vocabulary"
        )
    return sparse.csr_array((values, (rows - 1, columns - 1)), (n_words, n_words))
