"""The counts behind a document space's weights, which it keeps so as to be fitted again."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.errors import InvalidValueError
from firth.formats.archive import PIECE, Reader, Writer


class KeptCounts(NamedTuple):
    """A count for each stored weight, in the narrowest type that holds them all."""

    data: Array
    pattern: tuple[Array, Array] | None = None
    """The counts' own ``indices`` and ``indptr``, if a weight of 0 has been left out."""

    def beside(self, vectors: csr_array) -> csr_array:
        """Return the counts as a matrix that shares their arrays."""
        pattern = self.pattern or (vectors.indices, vectors.indptr)
        return csr_array((self.data, *pattern), vectors.shape)


def narrowest(values: Array, whole: bool) -> np.dtype[Any]:
    """Return the smallest type that holds some counts, which may be larger than memory."""
    largest, pieces = values.max(initial=0), np.array_split(values, len(values) // PIECE + 1)
    if largest < 2**24 and (whole or all((piece == np.floor(piece)).all() for piece in pieces)):
        return np.min_scalar_type(int(largest))
    return values.dtype


def write_counts(file: Writer, counts: KeptCounts) -> None:
    """Add the members that docs/formats.md lists for the counts of a document space."""
    file.array("count_data", counts.data, narrowest(counts.data, counts.data.dtype.kind == "u"))
    for name, array in zip(("count_indices", "count_indptr"), counts.pattern or (), strict=False):
        file.array(name, array, np.int32 if len(counts.data) < 2**31 else np.int64)


def read_counts(file: Reader, vectors: csr_array) -> KeptCounts | None:
    """Check and return the counts of a file, if it has any."""
    if (setting := file.manifest.get("term_counts")) is None:
        return None
    data, pattern = file.array("count_data", "|u1", "<u2", "<u4", "<f4", "<f8"), None
    if setting == "own":
        indices, indptr = (file.array(n, "<i4", "<i8") for n in ("count_indices", "count_indptr"))
        pattern = indices, indptr
    counts = KeptCounts(data, pattern)
    if len(data) != (vectors.nnz if pattern is None else len(pattern[0])):
        raise InvalidValueError("count_data.npy must hold a count for each cell")
    if pattern is not None:  # weighing trusts that the columns are in range and in order
        cells = counts.beside(vectors)
        cells.check_format(full_check=True)
        if not cells.has_canonical_format:
            raise InvalidValueError("count_indices.npy must rise within each row")
    if data.dtype.kind == "f" and not 0 <= data.min(initial=0) <= data.max(initial=0) < np.inf:
        raise InvalidValueError("count_data.npy must be finite and not negative")
    return counts
