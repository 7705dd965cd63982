"""The public searches: check the arguments, state the request, and have it answered."""

from typing import Any

from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.memory import Memory, Resources, check_resources
from firth.engine.core.threads import Progress
from firth.engine.search.blocks import out_of_core
from firth.engine.search.blocks.row_blocks import check_side
from firth.engine.search.criteria import Criteria, join_criteria, state_request, top_criteria
from firth.engine.search.filters import Groups, GroupsLike, check_among, check_groups
from firth.engine.search.joins import find_clusters, find_pairs
from firth.engine.search.metrics import MetricName
from firth.engine.search.nearest import find_neighbors
from firth.engine.search.request import Request
from firth.engine.search.results import Neighbors


def topk(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    k: int = 10,
    metric: MetricName = "cosine",
    shrink: float = 0.0,
    threshold: float | None = None,
    among: ArrayLike | None = None,
    exclude: MatrixLike | None = None,
    groups: GroupsLike | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find, for each row of ``x``, the ``k`` rows of ``y`` with the highest score. It is exact.

    A zero row has no neighbours and is no one's. Filters apply before the choice, so all ``k``
    slots are filled if enough rows count. Beyond the result, the call takes about twice the input,
    and 18 k + 200 bytes a row.

    Args:
        x: Sparse or dense rows, signed or not.
        y: The rows to search. By default those of ``x``, and then no row is its own neighbour.
        k: How many rows to find for each.
        metric: ``"cosine"`` is ``x . y / (|x| |y| + shrink)``, and ``"dot"`` is ``x . y``.
            ``"jaccard"`` is ``shared / (union + shrink)``, counting the columns that are not zero.
        shrink: Makes rows with little evidence score less, as recommenders do.
        threshold: The lowest score that counts, with slack for rounding: 1 finds equal rows, and
            -1 admits every cosine. By default only positive scores count.
        among: A mask, or the numbers, of the rows of ``y`` that may be found.
        exclude: One row of ``y`` to leave out for each query, or -1 for none; or a sparse matrix,
            queries by rows of ``y``, whose stored cells are left out.
        groups: A label for each row, or with ``y`` a pair of such sequences, for ``x`` and ``y``.
            Only rows with equal labels are compared.
        memory: The most that the call may allocate, as for `cooccurrence`. The rows are then
            searched block against block, and may be memory-mapped.
        threads: How many threads to use; by default all cores.
        progress: Is called as ``progress(done, total)`` while the work runs.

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
    criteria = top_criteria(metric, shrink, threshold, k)
    resources = check_resources(threads, memory, progress)
    if memory is not None:
        plan = _schedule(x, y, criteria, resources, among=among, exclude=exclude, groups=groups)
        return out_of_core.top_in_blocks(plan)
    request = state_request(x, y, criteria._replace(exclude=exclude), resources)
    return find_neighbors(
        request, check_among(among, request.candidates.n_rows), _groups(groups, request)
    )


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
        threshold: The lowest score that counts, with slack for rounding.
        metric: ``"cosine"``, ``"dot"`` or ``"jaccard"``, as for `topk`.
        shrink: Is added to the denominator of a cosine or a Jaccard.
        groups: A label for each row, or with ``y`` a pair of such sequences. Only rows with equal
            labels are compared.
        memory: The most that the call may allocate, as for `topk`. The result then stays on disk,
            memory-mapped.
        threads: How many threads to use; by default all cores.
        progress: Is called as ``progress(done, total)`` while the work runs.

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
    criteria = join_criteria(metric, shrink, threshold)
    resources = check_resources(threads, memory, progress)
    if memory is not None:
        return out_of_core.pairs_in_blocks(_schedule(x, y, criteria, resources, groups=groups))
    request = state_request(x, y, criteria, resources)
    return find_pairs(request, _groups(groups, request))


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
        threshold: The lowest score that links two rows, with slack for rounding.
        metric: ``"cosine"``, ``"dot"`` or ``"jaccard"``, as for `topk`.
        groups: A label for each row. Only rows with equal labels are compared.
        memory: The most that the call may allocate, as for `topk`.
        threads: How many threads to use; by default all cores.
        progress: Is called as ``progress(done, total)`` while the work runs.

    Returns:
        For each row, as int64, the lowest row of its cluster. A zero row stands alone. So the rows
        that equal their own label are one of each cluster.

    Raises:
        ValueError: A value is not finite, a label is missing, or an option is out of range.
        MemoryError: The threshold lets in every pair of very many rows.

    >>> clusters([[1, 0], [0, 1], [2, 0], [0, 3], [1, 1]], threshold=0.9)
    array([0, 1, 0, 1, 4])
    """
    criteria = join_criteria(metric, 0.0, threshold)
    resources = check_resources(threads, memory, progress)
    if memory is not None:
        plan = _schedule(x, None, criteria, resources, groups=groups)
        return out_of_core.clusters_in_blocks(plan)
    request = state_request(x, None, criteria, resources)
    return find_clusters(request, _groups(groups, request))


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
    """Find, for each row of ``x``, the ``k`` rows of ``y`` with the highest cosine, by `topk`.

    Args:
        x: Sparse or dense rows, signed or not.
        y: The rows to search. By default those of ``x``, and then no row is its own neighbour.
        k: How many rows to find for each.
        threshold: The lowest cosine that counts. By default only positive ones do.
        memory: The most that the call may allocate, as for `cooccurrence`.
        threads: How many threads to use; by default all cores.
        progress: Is called as ``progress(done, total)`` while the work runs.

    Returns:
        Each query's rows and cosines, best first, and equal cosines by lower row.

    Raises:
        ValueError: The widths differ, a value is not finite, or an option is out of range.
        MemoryError: The result cannot fit.

    >>> cosine_topk([[1, 0], [1, 1], [0, 1]], k=2).indices
    array([[ 1, -1],
           [ 0,  2],
           [ 1, -1]])
    """
    return topk(x, y, k=k, threshold=threshold, memory=memory, threads=threads, progress=progress)


def cosine_pairs(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    threshold: float,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> sparse.csr_array:
    """Find every pair of rows whose cosine reaches ``threshold``, by `pairs`.

    Args:
        x: Sparse or dense rows, signed or not.
        y: The rows to pair them with. By default those of ``x``.
        threshold: The lowest cosine that counts, with slack for rounding.
        memory: The most that the call may allocate, as for `pairs`.
        threads: How many threads to use; by default all cores.
        progress: Is called as ``progress(done, total)`` while the work runs.

    Returns:
        The cosines, rows of ``x`` by rows of ``y``. Without ``y``, both triangles and no diagonal.

    Raises:
        ValueError: The widths differ, a value is not finite, or an option is out of range.
        MemoryError: The threshold lets in more pairs than can fit.

    >>> cosine_pairs([[1, 0], [2, 0], [1, 1]], threshold=0.9).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    return pairs(x, y, threshold=threshold, memory=memory, threads=threads, progress=progress)


def _schedule(
    x: MatrixLike, y: MatrixLike | None, criteria: Criteria, resources: Resources, **filters: Any
) -> out_of_core.Schedule:
    asking = check_side("x", x, resources.threads)
    offered = None if y is None else check_side("y", y, resources.threads)
    n_rows = None if offered is None else offered.shape[0]
    criteria = criteria.filtered(asking.shape[0], n_rows, **filters)
    return out_of_core.schedule(asking, offered, criteria, resources)


def _groups(groups: GroupsLike | None, request: Request) -> Groups | None:
    n_rows = None if request.self_join else request.candidates.n_rows
    return check_groups(groups, request.queries.n_rows, n_rows)
