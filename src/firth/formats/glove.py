"""GloVe's file of co-occurrences: records of two ids, counted from 1, and a weight."""

from typing import BinaryIO

import numpy as np
from scipy import sparse

from firth.engine.core.matrices import Matrix
from firth.errors import InvalidValueError
from firth.formats import archive
from firth.formats.atomic import PathLike, as_path

RECORD = np.dtype([("row", "<i4"), ("column", "<i4"), ("value", "<f8")])


def write_records(file: BinaryIO, counts: Matrix) -> None:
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


def read_records(path: PathLike, n_words: int) -> sparse.csr_array:
    """Return the sum of the records, which may be shuffled, as a float64 matrix."""
    contents = as_path(path).read_bytes()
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
