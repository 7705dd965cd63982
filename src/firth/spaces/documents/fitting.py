"""What a `DocumentSpace` keeps of its fit, so as to weigh new texts and to be fitted again."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from firth.arrays import Array
from firth.engine.core.inputs import check_dense
from firth.engine.core.memory import Resources
from firth.errors import InvalidValueError
from firth.formats.archive import PIECE, Reader, Writer
from firth.spaces.documents.term_weights import TermWeights
from firth.spaces.space import check_shape
from firth.text.corpus.labels import Labels

_PARAMETERS = ("weighting", "tf", "k1", "b", "mean_length")


class KeptCounts(NamedTuple):
    """A count for each stored weight, in the narrowest type that holds them all."""

    data: Array
    pattern: tuple[Array, Array] | None = None
    """The counts' own ``indices`` and ``indptr``, if a weight of 0 has been left out."""

    def beside(self, vectors: csr_array) -> csr_array:
        """Return the counts as a matrix that shares their arrays."""
        pattern = self.pattern or (vectors.indices, vectors.indptr)
        return csr_array((self.data, *pattern), vectors.shape)


class Fitting(NamedTuple):
    """The weighting of a space, the counts that it weighed, and the documents' labels."""

    weights: TermWeights = TermWeights()
    counts: KeptCounts | None = None
    labels: Labels = Labels()
    basis: Array | None = None
    """Terms by dimensions, in a reduced space: what carries a text's weights into it."""

    def checked(self, n_terms: int, threads: int) -> Self:
        """Return the same in plain values, or raise if it does not fit so many terms."""
        basis = None if self.basis is None else check_dense("basis", self.basis, threads)
        if basis is not None:
            check_shape(basis, terms=n_terms, dimensions=basis.shape[1])
        return self._replace(weights=self.weights.checked(n_terms), basis=basis)

    def fit(
        self, counts: csr_array, resources: Resources, *, whole: bool, df: Array | None = None
    ) -> tuple[csr_array, Self]:
        """Weigh counts, which are used up, and keep a copy. With ``whole``, all are integers."""
        data = None if self.weights.weighting == "count" else counts.data
        if data is not None and resources.limit is None:  # on disk, weighing leaves them alone
            data = data.astype(_narrowest(data, whole))
        weights, vectors = self.weights.fit(counts, resources, df)
        if data is None:
            return vectors, self._replace(weights=weights)
        pattern = None if vectors.nnz == len(data) else (counts.indices, counts.indptr)
        return vectors, self._replace(weights=weights, counts=KeptCounts(data, pattern))

    @property
    def manifest(self) -> dict[str, object]:
        """What the manifest of a file says of the members that `write` adds."""
        kept = self.counts and ("shared" if self.counts.pattern is None else "own")
        return {name: getattr(self.weights, name) for name in (*_PARAMETERS, "idf_scheme")} | {
            "term_counts": kept,
            "columns": "terms" if self.basis is None else "dimensions",
        }

    def write(self, file: Writer) -> None:
        """Add the members that docs/formats.md lists."""
        if self.weights.idf is not None:
            file.array("idf", self.weights.idf)
        if self.counts is not None:
            _write_counts(file, self.counts)
        self.labels.write(file)
        if self.basis is not None:
            file.array("basis", self.basis)

    @classmethod
    def read(cls, file: Reader, vectors: Any) -> Self:
        """Return what a file holds beside these vectors."""
        saved = file.manifest
        weights = TermWeights(
            idf=None if saved["weighting"] == "count" else file.array("idf", "<f8"),
            idf_scheme=saved.get("idf_scheme"),
            **{name: saved[name] for name in _PARAMETERS},
        )
        labels = Labels.read(file, vectors.shape[0])
        if issparse(vectors):
            return cls(weights, _read_counts(file, vectors), labels)
        return cls(weights, None, labels, file.array("basis", vectors.dtype.str, ndim=2))


PLAIN_COUNTS = Fitting()


def _narrowest(values: Array, whole: bool) -> np.dtype[Any]:
    """Return the smallest type that holds some counts, which may be larger than memory."""
    largest, pieces = values.max(initial=0), np.array_split(values, len(values) // PIECE + 1)
    if largest < 2**24 and (whole or all((piece == np.floor(piece)).all() for piece in pieces)):
        return np.min_scalar_type(int(largest))
    return values.dtype


def _write_counts(file: Writer, counts: KeptCounts) -> None:
    """Add the members that docs/formats.md lists for the counts of a document space."""
    file.array("count_data", counts.data, _narrowest(counts.data, counts.data.dtype.kind == "u"))
    for name, array in zip(("count_indices", "count_indptr"), counts.pattern or (), strict=False):
        file.array(name, array, np.int32 if len(counts.data) < 2**31 else np.int64)


def _read_counts(file: Reader, vectors: csr_array) -> KeptCounts | None:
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
