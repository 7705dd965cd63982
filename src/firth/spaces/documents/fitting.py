"""What a `DocumentSpace` keeps of its fit, so as to weigh new texts and to be fitted again."""

from typing import Any, NamedTuple, Self

from scipy.sparse import csr_array, issparse

from firth.arrays import Array
from firth.engine.core.inputs import check_dense
from firth.engine.core.memory import Resources
from firth.formats.archive import Reader, Writer
from firth.spaces.documents import kept_counts
from firth.spaces.documents.kept_counts import KeptCounts
from firth.spaces.documents.term_weights import TermWeights
from firth.spaces.space import check_shape
from firth.text.corpus.labels import Labels

_PARAMETERS = ("weighting", "tf", "k1", "b", "mean_length")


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
            kept_counts.write_counts(file, self.counts)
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
            return cls(weights, kept_counts.read_counts(file, vectors), labels)
        return cls(weights, None, labels, file.array("basis", vectors.dtype.str, ndim=2))


PLAIN_COUNTS = Fitting()


def weigh_and_keep(
    fitting: Fitting,
    counts: csr_array,
    resources: Resources,
    *,
    whole: bool,
    df: Array | None = None,
) -> tuple[csr_array, Fitting]:
    """Fit a weighting on counts, which are used up. ``whole`` says that they are whole numbers."""
    data = None if fitting.weights.weighting == "count" else counts.data
    if data is not None and resources.limit is None:  # on disk, weighing leaves them as they are
        data = data.astype(kept_counts.narrowest(data, whole))
    weights, vectors = fitting.weights.fit(counts, resources, df)
    if data is None:
        return vectors, fitting._replace(weights=weights)
    pattern = None if vectors.nnz == len(data) else (counts.indices, counts.indptr)
    return vectors, fitting._replace(weights=weights, counts=KeptCounts(data, pattern))
