"""The public searches: check the options and the rows, and hand both to the planner."""

from scipy import sparse

from firth.arrays import Array
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.memory import Memory
from firth.engine.core.rows import Selection
from firth.engine.core.threads import Progress
from firth.engine.search import planner
from firth.engine.search.blocks import out_of_core
from firth.engine.search.filters import GroupsLike
from firth.engine.search.metrics import MetricName
from firth.engine.search.operands import check_sides
from firth.engine.search.options import check_options
from firth.engine.search.results import Neighbors
from firth.pickling import public


@public
def topk(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    k: int = 10,
    metric: MetricName = "cosine",
    shrink: float = 0.0,
    threshold: float | None = None,
    among: Selection | None = None,
    exclude: MatrixLike | None = None,
    groups: GroupsLike | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find, for each row of ``x``, the ``k`` rows of ``y`` with the highest score. It is exact.

    A zero row has no neighbours and is no one's, except by distance. Filters apply before the
    choice, so all ``k`` slots are filled if enough rows count. Beyond the result, the call takes
    about twice the input, and 18 k + 200 bytes a row.

    Args:
        x: Sparse or dense rows, signed or not.
        y: The rows to search. By default those of ``x``, and then no row is its own neighbour.
        k: How many rows to find for each.
        metric: ``"cosine"`` is ``x . y / (|x| |y| + shrink)``, and ``"dot"`` is ``x . y``.
            ``"jaccard"`` is ``shared / (union + shrink)``, counting the columns that are not zero,
            and ``"containment"`` is ``shared / (those of x + shrink)``. ``"euclidean"`` is
            ``|x - y|``, and there the lowest is best.
        shrink: Makes rows with little evidence score less, as recommenders do.
        threshold: The lowest score that counts, with slack for rounding: 1 finds equal rows, and
            ``-inf`` admits all. By default only positive scores count. For a distance it is the
            greatest, and by default there is none.
        among: A mask, row numbers or `Rows`: the rows of ``y`` that may be found.
        exclude: One row of ``y`` to leave out for each query, or -1 for none; or a sparse matrix,
            queries by rows of ``y``, whose stored cells are left out.
        groups: A label for each row, or with ``y`` a pair of such sequences, for ``x`` and ``y``.
            Only rows with equal labels are compared.
        memory: Under it, the rows are searched block against block, and may be memory-mapped.

    Returns:
        Each query's rows and scores, best first, and equal scores by lower row.

    Raises:
        ValueError: A shape does not fit, a value is not finite, a label is missing, or an option is
            out of range.
        MemoryError: The result cannot fit.

    >>> baskets = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1]]
    >>> topk(baskets, k=1, metric="jaccard", among=[0, 2]).indices.ravel()
    array([2, 0, 0])
    """
    options = check_options(
        k=k,
        metric=metric,
        shrink=shrink,
        threshold=threshold,
        memory=memory,
        threads=threads,
        progress=progress,
    )
    x, y = check_sides(x, y, options)
    options = options.filtered(
        x.shape[0], None if y is None else y.shape[0], among, exclude, groups
    )
    if memory is not None:
        return out_of_core.find_top(x, y, options)
    return planner.find_top(x, y, options)


@public
def pairs(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    threshold: float,
    metric: MetricName = "cosine",
    shrink: float = 0.0,
    groups: GroupsLike | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> sparse.csr_array:
    """Find every pair of rows whose score reaches ``threshold``, with no k to guess. It is exact.

    Memory follows the input and the result. For sparse rows and a high threshold on a cosine or a
    Jaccard, most pairs are never visited.

    Args:
        x: Sparse or dense rows, signed or not.
        y: The rows to pair them with. By default those of ``x``.
        memory: Under it, the result stays on disk, memory-mapped.

    Returns:
        The scores, rows of ``x`` by rows of ``y``. Without ``y``, both triangles and no diagonal.
        A pair that counts is stored even if it scores 0.

    Raises:
        ValueError: A shape does not fit, a value is not finite, a label is missing, or an option is
            out of range.
        MemoryError: The threshold lets in more pairs than can fit.

    >>> pairs([[1, 1, 0], [5, 2, 0], [0, 1, 1]], threshold=0.5, metric="jaccard").toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    options = check_options(
        metric=metric,
        shrink=shrink,
        threshold=threshold,
        memory=memory,
        threads=threads,
        progress=progress,
    )
    x, y = check_sides(x, y, options)
    options = options.filtered(x.shape[0], None if y is None else y.shape[0], groups=groups)
    if memory is not None:
        return out_of_core.find_pairs(x, y, options)
    return planner.find_pairs(x, y, options)


@public
def clusters(
    x: MatrixLike,
    *,
    threshold: float,
    metric: MetricName = "cosine",
    groups: GroupsLike | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """Find the clusters of rows that chains of `pairs` link, without ever holding the pairs.

    Args:
        x: Sparse or dense rows, signed or not.

    Returns:
        For each row, as int64, the lowest row of its cluster. A zero row stands alone. So the rows
        that equal their own entry are one of each cluster.

    Raises:
        ValueError: A value is not finite, a label is missing, or an option is out of range.
        MemoryError: The threshold lets in every pair of very many rows.

    >>> clusters([[1, 0], [0, 1], [2, 0], [0, 3], [1, 1]], threshold=0.9)
    array([0, 1, 0, 1, 4])
    """
    options = check_options(
        metric=metric, threshold=threshold, memory=memory, threads=threads, progress=progress
    )
    x, _ = check_sides(x, None, options)
    options = options.filtered(x.shape[0], None, groups=groups)
    if memory is not None:
        return out_of_core.find_clusters(x, None, options)
    return planner.find_clusters(x, None, options)


@public
def cosine_topk(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    k: int = 10,
    threshold: float | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Call `topk` with ``metric="cosine"``. The other arguments are those of `firth.topk`.

    >>> cosine_topk([[1, 0], [1, 1], [0, 1]], k=2).indices
    array([[ 1, -1],
           [ 0,  2],
           [ 1, -1]])
    """
    return topk(x, y, k=k, threshold=threshold, memory=memory, threads=threads, progress=progress)


@public
def cosine_pairs(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    threshold: float,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> sparse.csr_array:
    """Call `pairs` with ``metric="cosine"``. The other arguments are those of `firth.pairs`.

    >>> cosine_pairs([[1, 0], [2, 0], [1, 1]], threshold=0.9).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    return pairs(x, y, threshold=threshold, memory=memory, threads=threads, progress=progress)
