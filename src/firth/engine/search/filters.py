"""Check the arguments that say which pairs a search may compare."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import number_array
from firth.engine.core.inputs import MatrixLike, check_sparse
from firth.errors import Argument, InvalidTypeError, InvalidValueError

Labels: TypeAlias = Iterable[Hashable]
GroupsLike: TypeAlias = Labels | tuple[Labels, Labels]
"""A label for each row, or with ``y`` a pair of such sequences."""


class Groups(NamedTuple):
    """The number of each row's group, from 0, on both sides. A self-join has one array twice."""

    queries: Array
    candidates: Array


def check_among(among: ArrayLike | None, n_rows: int) -> Array | None:
    """Return a mask of the rows that may be found."""
    if among is None:
        return None
    rows = number_array("among", list(among) if isinstance(among, set | frozenset) else among)
    if rows.dtype == bool:
        if rows.shape != (n_rows,):
            raise InvalidValueError(
                Argument("among"),
                f", as a mask, needs an entry for each of {n_rows:,} rows, "
                f"but has shape {rows.shape}",
            )
        return rows
    if rows.ndim != 1 or (rows.size and rows.dtype.kind == "f"):
        raise InvalidTypeError(
            Argument("among"), f" must be a mask or a list of row numbers, not {rows}"
        )
    if len(rows) == n_rows > 2 and rows.min() >= 0 and rows.max() <= 1:
        raise InvalidValueError(
            Argument("among"),
            " has a 0 or a 1 for each row; as a mask, it must hold True and False",
        )
    if (bad := rows[(rows < 0) | (rows >= n_rows)]).size:
        raise InvalidValueError(
            Argument("among"), f" must lie in [0, {n_rows}), but holds {bad[0]}"
        )
    mask = np.zeros(n_rows, bool)
    mask[rows.astype(np.int64)] = True
    return mask


def check_exclude(
    exclude: MatrixLike | None, shape: tuple[int, int], self_join: bool
) -> tuple[Array, sparse.csr_array | None]:
    """Return the ``own`` and the ``excluded`` of a `Request` for queries by candidates."""
    n_queries, n_rows = shape
    own = np.arange(n_queries) if self_join else np.full(n_queries, -1)
    if exclude is None:
        return own, None
    if sparse.issparse(exclude):
        if exclude.shape != shape:
            raise InvalidValueError(
                f"exclude must have the shape {shape}, queries by rows searched, "
                f"not {exclude.shape}"
            )
        indptr, indices, _ = check_sparse("exclude", exclude, 1).csr
        return own, _pattern(indptr, indices, shape)
    rows = number_array("exclude", exclude)
    if rows.ndim == 2:
        raise InvalidValueError("exclude, as a table, must be sparse: pass csr_array(exclude)")
    if rows.shape != (n_queries,) or (rows.size and rows.dtype.kind not in "iu"):
        raise InvalidValueError(
            f"exclude must list a row for each of {n_queries} queries, "
            f"or be a sparse matrix, not {rows}"
        )
    if (bad := rows[(rows < -1) | (rows >= n_rows)]).size:
        raise InvalidValueError(f"exclude must lie in [-1, {n_rows}), but holds {bad[0]}")
    if not self_join:
        return rows.astype(np.int64), None
    return own, _pattern(np.append(0, np.cumsum(rows >= 0)), rows[rows >= 0], shape)


def _pattern(indptr: Array, indices: Array, shape: tuple[int, int]) -> sparse.csr_array:
    cells = np.ones(len(indices), bool), indices.astype(np.int64), indptr.astype(np.int64)
    return sparse.csr_array(cells, shape)


def check_groups(groups: GroupsLike | None, n_queries: int, n_rows: int | None) -> Groups | None:
    """Number the labels. ``n_rows`` is ``None`` for a self-join."""
    if groups is None:
        return None
    if n_rows is None:
        numbers = _numbered([_labels(groups, n_queries, "rows")])
        return Groups(numbers, numbers)
    if not (
        isinstance(groups, tuple | list) and len(groups) == 2 and all(map(_is_sequence, groups))
    ):
        raise InvalidValueError(
            Argument("groups"),
            " must be a pair here: the labels of the queries, and those of the rows searched",
        )
    sides = [_labels(groups[0], n_queries, "queries"), _labels(groups[1], n_rows, "rows searched")]
    numbers, texts = (
        _numbered(sides),
        [{isinstance(label, str) for label in side[:100]} for side in sides],
    )
    if all(texts) and not texts[0] & texts[1]:
        raise InvalidValueError(
            Argument("groups"),
            f" holds {sides[0][0]!r} for the queries and {sides[1][0]!r} for the rows searched, "
            "and text never equals a number; give both sides labels of one type",
        )
    return Groups(numbers[:n_queries], numbers[n_queries:])


def _is_sequence(labels: object) -> bool:
    return isinstance(labels, Iterable) and not isinstance(labels, str | bytes | dict | set)


def _labels(labels: Any, size: int, what: str) -> Array | list[Any]:
    if not _is_sequence(labels):
        raise InvalidTypeError(
            Argument("groups"), f" must be a sequence of labels, not a {type(labels).__name__}"
        )
    listed: Array | list[Any]
    if hasattr(labels, "__array__"):
        array = np.asarray(labels)
        listed = array if array.ndim == 1 and array.dtype.kind in "biu" else array.tolist()
    else:
        listed = list(labels)
    if len(listed) != size:
        raise InvalidValueError(
            Argument("groups"), f" has {len(listed):,} labels for {size:,} {what}"
        )
    return listed


def _numbered(sides: list[Array | list[Any]]) -> Array:
    if all(isinstance(side, np.ndarray) for side in sides) and np.result_type(*sides).kind != "f":
        return np.unique(np.concatenate(sides), return_inverse=True)[1]
    numbers: dict[Any, int] = {}
    try:
        numbered = [numbers.setdefault(label, len(numbers)) for side in sides for label in side]
    except TypeError as error:
        raise InvalidTypeError(
            Argument("groups"), f" must hold one label for each row: {error}"
        ) from None
    for label, number in numbers.items():
        if label is None or not _equals_itself(label):
            position = numbered.index(number)
            position -= len(sides[0]) * (position >= len(sides[0]))
            raise InvalidValueError(
                Argument("groups"), f" holds {label} at position {position}; give every row a label"
            )
    return np.array(numbered, np.int64)


def _equals_itself(label: object) -> bool:
    """NaN does not, and pandas's NA does not say."""
    same = label == label
    return isinstance(same, bool | np.bool_) and bool(same)
