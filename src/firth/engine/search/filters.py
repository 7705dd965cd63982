"""Check ``exclude`` and ``groups``, which say what pairs a search may compare."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import number_array
from firth.engine.core.columns import Column, group_ids
from firth.engine.core.inputs import MatrixLike, check_large, check_sparse
from firth.engine.core.matrices import to_csr
from firth.engine.core.rows import Rows
from firth.errors import Argument, InvalidValueError

_Groups: TypeAlias = Iterable[Hashable] | Column
GroupsLike: TypeAlias = _Groups | tuple[_Groups, _Groups]
"""A value for each row, or with ``y`` a pair of such sequences."""


class GroupIds(NamedTuple):
    """The number of each row's group, from 0, on both sides."""

    queries: Array
    candidates: Array


def check_exclude(
    exclude: MatrixLike | None, shape: tuple[int, int], on_disk: bool
) -> tuple[Array, sparse.csr_array | None]:
    """Return the ``own`` and the ``excluded`` of `SearchOptions`, for queries by candidates."""
    (n_queries, n_rows), none = shape, np.empty(0, np.int64)
    if exclude is None:
        return none, None
    if sparse.issparse(exclude):
        if exclude.shape != shape:
            raise InvalidValueError(
                f"exclude must have the shape {shape}, queries by rows searched, "
                f"not {exclude.shape}"
            )
        matrix = (check_large if on_disk else check_sparse)("exclude", exclude, 1)
        return none, to_csr(matrix.csr, n_rows)
    rows = exclude.numbers if isinstance(exclude, Rows) else number_array("exclude", exclude)
    if rows.ndim == 2:
        raise InvalidValueError("exclude, as a table, must be sparse: pass csr_array(exclude)")
    if rows.shape != (n_queries,) or (rows.size and rows.dtype.kind not in "iu"):
        raise InvalidValueError(
            f"exclude must list a row for each of {n_queries} queries, "
            f"or be a sparse matrix, not {rows}"
        )
    if (bad := rows[(rows < -1) | (rows >= n_rows)]).size:
        raise InvalidValueError(f"exclude must lie in [-1, {n_rows}), but holds {bad[0]}")
    return rows.astype(np.int64), None


def check_groups(groups: Any, n_queries: int, n_rows: int | None) -> GroupIds:
    """Number the groups. ``n_rows`` is ``None`` for a self-join."""
    if n_rows is None:
        [ids] = group_ids("groups", [Column.of("groups", groups, n_queries)])
        return GroupIds(ids, ids)
    if not (isinstance(groups, tuple | list) and len(groups) == 2 and all(map(_is_column, groups))):
        raise InvalidValueError(
            Argument("groups"),
            " must be a pair here: the groups of the queries, and those of the rows searched",
        )
    sides = (
        Column.of("groups", groups[0], n_queries, "query row"),
        Column.of("groups", groups[1], n_rows, "searched row"),
    )
    return GroupIds(*group_ids("groups", sides))


def _is_column(values: object) -> bool:
    return isinstance(values, Iterable | Column) and not isinstance(values, str | bytes)
