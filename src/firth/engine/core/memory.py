"""Work under a memory limit: share it out, and keep what does not fit in temporary files.

The files have no names, so the system frees them when their arrays go, however the process ends.
"""

import mmap
import re
import tempfile
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import positive_number
from firth.engine.core.matrices import index_dtype, to_csr
from firth.engine.core.threads import Progress, Report, check_progress, thread_count
from firth.errors import Argument, InvalidValueError
from firth.kernels.csr import Csr

Memory: TypeAlias = float | str
"""A number of bytes, or a size such as ``"500MB"`` or ``"2GiB"``."""

PIECE = 1 << 20  # items written at a time; a write ignores Ctrl-C
CONVERTED_PIECE = 1 << 14  # if they must be copied first, since the copy counts against the limit
_MOST_SET_ASIDE = 1 << 30  # bytes
LEAST_SPARE = 1 << 16
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?)b?|b)\s*", re.IGNORECASE)


def parse_memory(memory: Memory, name: str = "memory") -> int:
    """Return a size in bytes."""
    if not isinstance(memory, str):
        return int(positive_number(name, memory))
    if not (size := _SIZE.fullmatch(memory)):
        raise InvalidValueError(
            Argument(name), f" must be a size with a unit, such as '500MB', not {memory!r}"
        )
    number, prefix, binary = size.groups("")
    return int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix.lower()))


class Budget(NamedTuple):
    """How many threads a memory limit allows, and the bytes that it leaves for blocks."""

    threads: int
    spare: int


class Limit(NamedTuple):
    """A ``memory`` argument in bytes, and as it was written."""

    size: int
    written: Memory

    def share_out(self, threads: int, shared: int, per_thread: int, what: str) -> Budget:
        """Set aside the bytes of the tables that a job needs, however small its blocks."""
        least = shared + 2 * per_thread + LEAST_SPARE
        if self.size < least:
            raise InvalidValueError(
                Argument("memory", self.written),
                f" is too little for {what}; allow at least {-(-least // 10**6):,}MB",
            )
        threads = min(threads, (self.size - shared) // (2 * per_thread + 1))
        return Budget(threads, self.size - shared - threads * per_thread)


class Resources(NamedTuple):
    """What a call may use. A public function checks them once, and hands them down as one."""

    threads: int
    limit: Limit | None = None
    progress: Report | None = None


def check_resources(
    threads: int | None, memory: Memory | None = None, progress: Progress | None = None
) -> Resources:
    """Check the arguments that every heavy call takes."""
    progress = check_progress(progress)
    limit = None if memory is None else Limit(parse_memory(memory), memory)
    return Resources(thread_count(threads), limit, progress)


def is_mapped(array: Any) -> bool:
    """Tell whether an array lies in a memory-mapped file."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, mmap.mmap)


class Spool:
    """A vector that grows in a temporary file, for use in a ``with`` block."""

    def __init__(self, dtype: DTypeLike, folder: Path | None = None) -> None:
        self._folder = folder
        self._begin(dtype)

    def _begin(self, dtype: DTypeLike) -> None:
        self.dtype, self.size = np.dtype(dtype), 0
        self._file = tempfile.TemporaryFile(dir=self._folder, prefix=".firth-")  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):  # after a failed write, closing fails in the same way
            self._file.close()

    def append(self, values: Array) -> None:
        """Write the values, converted to the spool's type."""
        step = (
            PIECE if values.dtype == self.dtype and values.flags.c_contiguous else CONVERTED_PIECE
        )
        try:
            for first in range(0, len(values), step):
                piece = np.ascontiguousarray(values[first : first + step], self.dtype)
                self._file.write(piece.view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            problem = f"{error.strerror} for temporary files"
            hint = "" if self._folder else "; make room, or set TMPDIR to another folder"
            folder = str(self._folder or tempfile.gettempdir())
            raise OSError(error.errno, problem + hint, folder) from None
        self.size += len(values)

    def widen(self, dtype: DTypeLike) -> None:
        """Rewrite what is there, if need be, in a type that also holds ``dtype``."""
        if (wider := np.promote_types(self.dtype, dtype)) != self.dtype:
            values = self.mapped()
            with self._file:
                self._begin(wider)
            self.append(values)

    def mapped(self) -> Array:
        """Return the values so far as a writable array, which outlives the spool."""
        if not self.size:
            return np.empty(0, self.dtype)
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0), self.dtype)


class Buffer(AbstractContextManager["Buffer"]):
    """Like a `Spool`, in memory. It sets far more aside than it holds, and so is seldom copied.

    Pages that are never written take no memory. Unlike a bytearray, it gets huge pages.
    """

    def __init__(self, dtype: DTypeLike) -> None:
        self._values, self.size = np.empty(0, dtype), 0

    def __exit__(self, *error: object) -> None:
        pass

    def append(self, values: Array) -> None:
        """Add the values, converted to the buffer's type."""
        start, self.size = self.size, self.size + len(values)
        if self.size > len(self._values):
            held, most = self._values[:start], _MOST_SET_ASIDE // self._values.itemsize
            self._values = np.empty(max(2 * self.size, min(128 * self.size, most)), held.dtype)
            self._values[:start] = held
        self._values[start : self.size] = values

    def mapped(self) -> Array:
        """Return the values, once all are there."""
        self._values.resize(self.size, refcheck=False)
        return self._values


def growing(dtype: DTypeLike, folder: Path | None) -> Buffer | Spool:
    """Return a vector to append to in a ``with`` block: in a folder, or without one in memory."""
    return Buffer(dtype) if folder is None else Spool(dtype, folder)


def spooled(pieces: Iterable[Array], dtype: DTypeLike) -> Array:
    """Join arrays on disk."""
    with Spool(dtype) as spool:
        for piece in pieces:
            spool.append(piece)
        return spool.mapped()


class Cells(NamedTuple):
    """Finished rows: how many cells each has, and the cells back to back."""

    sizes: Array
    indices: Array
    data: Array


Blocks: TypeAlias = Generator[Cells, None, None]
"""Closed by whoever draws them, so that an error there also stops the threads that make them."""


def cells_of(csr: csr_array) -> Cells:
    """View a valid matrix as finished rows."""
    return Cells(np.diff(csr.indptr), csr.indices, csr.data)


def spool_rows(blocks: Blocks, dtype: DTypeLike, n_columns: int) -> Csr:
    """Stack blocks of rows on disk. The values widen from ``dtype`` to hold every block."""
    with (
        closing(blocks),
        Spool(np.int64) as indptr,
        Spool(index_dtype(n_columns)) as indices,
        Spool(dtype) as data,
    ):
        indptr.append(np.zeros(1))
        for block in blocks:
            indptr.append(np.cumsum(block.sizes, dtype=np.int64) + data.size)
            data.widen(block.data.dtype)
            data.append(block.data)
            indices.append(block.indices.view(f"u{block.indices.itemsize}"))
        return Csr(indptr.mapped(), indices.mapped(), data.mapped())


def spool_csr(blocks: Blocks, dtype: DTypeLike, n_columns: int) -> csr_array:
    """Stack blocks of canonical rows into a matrix on disk."""
    return mapped_csr(spool_rows(blocks, dtype, n_columns), n_columns)


def mapped_csr(rows: Csr, n_columns: int) -> csr_array:
    """Hand rows on disk to SciPy. Indices that must widen do so there, and not in memory."""
    wanted = index_dtype(rows.data.size, len(rows.indptr) - 1, n_columns)
    if rows.indices.dtype != wanted:
        rows = rows._replace(indices=spooled([rows.indices], wanted))
    return to_csr(rows, n_columns)
