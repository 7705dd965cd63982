"""A matrix whose rows lie on the workers, its weights and its neighbours."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from distributed import Client
from numpy.typing import ArrayLike
from scipy import sparse

from firth.dask import steps
from firth.dask.tasks import Future, check_client, finished, fold, part_bytes, submit
from firth.engine import search
from firth.engine.core import checks
from firth.engine.core.inputs import float_dtype
from firth.engine.core.memory import Memory, cells_of, spool_csr, spooled
from firth.engine.core.threads import Progress, check_progress, split_at_most
from firth.engine.search.blockwise import merged, search_block
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.request import check_threshold, check_widths
from firth.engine.weight.fitted import Weighting, combined
from firth.engine.weight.schemes import Idf, Norm, Pmi, Tf, TfIdf
from firth.errors import Argument, InvalidTypeError
from firth.formats.atomic import PathLike, as_path
from firth.kernels.compiler.jit import Array
from firth.spaces.saving import load_rows, map_vectors
from firth.text.display import counted


@dataclass(frozen=True, eq=False)
class Matrix:
    """Blocks of whole rows on a cluster.

    ``blocks[i]`` is the future of the rows from ``offsets[i]`` to ``offsets[i + 1]``, so that tasks
    of your own can take it. It holds a ``csr_array``, or an array if a dense space was loaded.
    """

    blocks: list[Future]
    offsets: Array
    n_columns: int
    dtype: np.dtype[Any]

    @classmethod
    def load(cls, client: Client, path: PathLike, *, part_size: Memory | None = None) -> Self:
        """Have the workers read the vectors of a saved space, about ``part_size`` to a block."""
        check_client(client)
        file = str(as_path(path).absolute())
        vectors = map_vectors(file)
        n_rows, n_columns = vectors.shape
        if sparse.issparse(vectors):
            bounds = vectors.indptr.astype(np.int64) * (vectors.dtype.itemsize + 4)
        else:
            bounds = np.arange(n_rows + 1) * n_columns * vectors.dtype.itemsize
        spans = split_at_most(bounds, part_bytes(client, part_size, bounds[-1])) or [(0, 0)]
        blocks = finished(client.map(partial(load_rows, path=file), spans, pure=False))
        return cls(blocks, np.array([0, *(stop for _, stop in spans)]), n_columns, vectors.dtype)

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.offsets[-1]), self.n_columns

    def gather(self) -> Any:
        """Bring the blocks, one at a time, into a matrix on the driver's disk, memory-mapped."""
        blocks = (block.result() for block in self.blocks)
        if submit(sparse.issparse, self.blocks[0]).result():
            return spool_csr((cells_of(block) for block in blocks), self.dtype, self.n_columns)
        return spooled(map(np.ravel, blocks), self.dtype).reshape(self.shape)

    def __repr__(self) -> str:
        rows, columns = counted(self.shape[0], "row"), counted(self.n_columns, "column")
        return f"<Matrix of {rows} by {columns}, in {counted(len(self.blocks), 'block')}>"


def ppmi(
    counts: Matrix,
    *,
    alpha: float = 1.0,
    shift: float = 1.0,
    add_k: float = 0.0,
    base: float = 2.0,
    progress: Progress | None = None,
) -> Matrix:
    """Weigh each block where it lies, as `firth.ppmi` does. Only the sums travel."""
    return _weigh(Pmi(alpha, shift, add_k, base), counts, progress)


def tfidf(
    counts: Matrix,
    *,
    tf: Tf = "log10",
    idf: Idf | ArrayLike = "log10",
    norm: Norm | None = None,
    progress: Progress | None = None,
) -> Matrix:
    """Weigh each block where it lies, as `firth.tfidf` does. Only the frequencies travel."""
    return _weigh(TfIdf.of(tf, idf, norm), counts, progress)


def _weigh(weighting: Weighting, counts: Matrix, progress: Progress | None) -> Matrix:
    """Fit a weighting on the statistics of all the blocks, and apply it to each."""
    _check_matrix("counts", counts)
    check_progress(progress)
    measured = [submit(steps.statistics, block, weighting=weighting) for block in counts.blocks]
    fitted = submit(weighting.learn, fold(combined, measured))
    blocks = [submit(steps.weigh, block, fitted) for block in counts.blocks]
    return replace(counts, blocks=finished(blocks, progress), dtype=float_dtype(counts.dtype))


def cosine_topk(
    x: Matrix,
    y: Matrix | None = None,
    *,
    k: int = 10,
    threshold: float | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Search each pair of blocks in a task of its own, as `firth.cosine_topk` does.

    Only the neighbours come to the driver.
    """
    database = x if y is None else y
    _check_matrix("x", x)
    _check_matrix("y", database)
    check_widths(x.n_columns, database.n_columns)
    k = checks.whole_number("k", k, minimum=1)
    threshold = None if threshold is None else check_threshold(threshold)
    checks.require_memory(32 * k * x.shape[0], Argument("k", k), f" for {x.shape[0]:,} rows")
    options = {"search": search.cosine_topk, "k": k, "threshold": threshold, "threads": 1}

    def search_pair(row: int, column: int) -> Future:
        other = [] if y is None and row == column else [database.blocks[column]]
        return submit(
            search_block, x.blocks[row], *other, first=database.offsets[column], **options
        )

    columns = range(len(database.blocks))
    best = [
        fold(merged, [search_pair(row, column) for column in columns])
        for row in range(len(x.blocks))
    ]
    indices, scores = zip(*best[0].client.gather(finished(best, progress)), strict=True)
    return Neighbors(np.concatenate(indices), np.concatenate(scores), database.shape[0])


def _check_matrix(name: str, matrix: object) -> None:
    if not isinstance(matrix, Matrix):
        raise InvalidTypeError(
            Argument(name),
            f" must be a firth.dask.Matrix, not {type(matrix).__name__}; the function of "
            "the same name in firth takes a matrix on this machine",
        )
