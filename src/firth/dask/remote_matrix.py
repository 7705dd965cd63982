"""A matrix whose rows lie on the workers, and its weights."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from distributed import Client
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.dask import steps
from firth.dask.tasks import Future, check_client, finished, fold, part_bytes, submit
from firth.engine.core.checks import check_kind
from firth.engine.core.inputs import float_dtype
from firth.engine.core.memory import Memory, cells_of, spool_csr, spooled
from firth.engine.core.threads import Progress, Range, check_progress, split_at_most
from firth.engine.weight.fitted import Weighting, combined
from firth.engine.weight.schemes import Idf, Norm, Pmi, Tf, TfIdf
from firth.formats.atomic import PathLike, as_path
from firth.messages import counted
from firth.pickling import public
from firth.spaces.loading import load_rows, map_vectors


@public
@dataclass(frozen=True, eq=False)
class Matrix:
    """Blocks of whole rows on a cluster. A `Corpus` makes one, and so does `load`.

    Args:
        blocks: A future for each block, so that tasks of your own can take it. It holds a
            ``csr_array``, or an array if a dense space was loaded.
        offsets: Block ``i`` has the rows from ``offsets[i]`` to ``offsets[i + 1]``.
        n_columns: The width of every block.
        dtype: The type of the cells.

    >>> corpus.document_term().blocks[0].result().shape
    (1, 3)
    """

    blocks: list[Future]
    offsets: Array
    n_columns: int
    dtype: np.dtype[Any]

    @classmethod
    def load(cls, client: Client, path: PathLike, *, part_size: Memory | None = None) -> Self:
        """Have the workers read the vectors of a saved space.

        Args:
            path: A file that the driver and the workers see under the same path.
            part_size: About how many bytes go into a block; by default at most 128MB.

        Returns:
            The vectors, without their names.

        Raises:
            ValueError: The file is damaged, or holds no space.

        >>> import firth, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     firth.WordSpace([[1, 0]], ["wit"]).save(f"{folder}/words.npz")
        ...     Matrix.load(client, f"{folder}/words.npz")
        <Matrix of 1 row by 2 columns, in 1 block>
        """
        check_client(client)
        file = str(as_path(path).absolute())
        vectors = map_vectors(file)
        spans, offsets = _blocks_of(vectors, client, part_size)
        blocks = finished(client.map(partial(load_rows, path=file), spans, pure=False))
        return cls(blocks, offsets, vectors.shape[1], vectors.dtype)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return int(self.offsets[-1]), self.n_columns

    def gather(self) -> sparse.csr_array | Array:
        """Bring the blocks to the driver, one at a time.

        Returns:
            A ``csr_array``, or an array for dense blocks, memory-mapped on the driver's disk.

        Raises:
            OSError: There is no room for the temporary files.

        >>> corpus.document_term(dtype=int).gather().toarray().tolist()
        [[1, 0, 1], [1, 1, 0], [1, 1, 0]]
        """
        blocks = (block.result() for block in self.blocks)
        if submit(sparse.issparse, self.blocks[0]).result():
            return spool_csr((cells_of(block) for block in blocks), self.dtype, self.n_columns)
        return spooled(map(np.ravel, blocks), self.dtype).reshape(self.shape)

    def __repr__(self) -> str:
        rows, columns = counted(self.shape[0], "row"), counted(self.n_columns, "column")
        return f"<Matrix of {rows} by {columns}, in {counted(len(self.blocks), 'block')}>"


@public
def ppmi(
    counts: Matrix,
    *,
    alpha: float = 1.0,
    shift: float = 1.0,
    add_k: float = 0.0,
    base: float = 2.0,
    progress: Progress | None = None,
) -> Matrix:
    """Weigh each block where it lies. The arguments are those of `firth.ppmi`.

    Only the column sums travel.

    Returns:
        The weights, in the same blocks.

    >>> ppmi(corpus.cooccurrence(1)).gather().data.round(2).tolist()
    [1.0, 1.0, 1.0, 1.0]
    """
    return _weigh(Pmi(alpha, shift, add_k, base), counts, progress)


@public
def tfidf(
    counts: Matrix,
    *,
    tf: Tf = "log10",
    idf: Idf | ArrayLike = "log10",
    norm: Norm | None = None,
    progress: Progress | None = None,
) -> Matrix:
    """Weigh each block where it lies. The arguments are those of `firth.tfidf`.

    Only the frequencies travel.

    Returns:
        The weights, in the same blocks.

    >>> tfidf(corpus.document_term(), tf="raw", idf="log2").gather().toarray().round(1)
    array([[0. , 0. , 1.6],
           [0. , 0.6, 0. ],
           [0. , 0.6, 0. ]], dtype=float32)
    """
    return _weigh(TfIdf.of(tf, idf, norm), counts, progress)


def _weigh(weighting: Weighting, counts: Matrix, progress: Progress | None) -> Matrix:
    """Fit a weighting on the statistics of all the blocks, and apply it to each."""
    check_remote("counts", counts)
    check_progress(progress)
    measured = [submit(steps.statistics, block, weighting=weighting) for block in counts.blocks]
    fitted = submit(weighting.learn, fold(combined, measured))
    blocks = [submit(steps.weigh, block, fitted) for block in counts.blocks]
    return replace(counts, blocks=finished(blocks, progress), dtype=float_dtype(counts.dtype))


def check_remote(name: str, matrix: object) -> None:
    """Refuse an argument that is no `Matrix`."""
    advice = "; the function of the same name in firth takes a matrix on this machine"
    check_kind(name, matrix, Matrix, "a firth.dask.Matrix", advice)


def scattered(client: Client, x: sparse.csr_array) -> Matrix:
    """Send the rows of a matrix to the workers, a block at a time."""
    spans, offsets = _blocks_of(x, client, None)
    blocks = [client.scatter([x[slice(*span)]], hash=False)[0] for span in spans]
    return Matrix(blocks, offsets, x.shape[1], x.dtype)


def _blocks_of(x: Any, client: Client, part_size: Memory | None) -> tuple[list[Range], Array]:
    """Cut sparse or dense rows by their bytes. Return each block's span, and the offsets."""
    if sparse.issparse(x):
        bounds = x.indptr.astype(np.int64) * (x.dtype.itemsize + 4)
    else:
        bounds = np.arange(len(x) + 1) * x.shape[1] * x.dtype.itemsize
    spans = split_at_most(bounds, part_bytes(client, part_size, bounds[-1])) or [(0, 0)]
    return spans, np.array([0, *(stop for _, stop in spans)])
