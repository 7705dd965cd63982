"""Turn whatever matrix a caller passes into checked arrays that kernels may trust."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.checks import number_array
from firth.engine.core.matrices import CheckedCsr, csr_of, freeze, matrix_of
from firth.engine.core.memory import cells_of, spool_rows, spooled
from firth.engine.core.threads import per_thread, run, split, split_at_most, split_evenly
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.csr import Csr, Findings, has_duplicates, validate
from firth.kernels.row_sorting import DIGITS, RadixScratch, sort_rows

PIECE = 1 << 14  # cells that are worked on at a time, where memory may be short
FEWEST_SORTED = 1 << 20  # cells; SciPy sorts fewer sooner than the kernel is compiled or loaded
MOST_DIGIT_BITS = 12  # so that the counts of a digit fit the nearest cache

MatrixLike: TypeAlias = Any
"""Any SciPy sparse array or matrix, a dense array, or nested lists."""
Scan: TypeAlias = Callable[[CheckedCsr, int], list[Findings]]
"""Surveys every cell of a matrix that is not yet checked, on so many threads."""


class _Validity(NamedTuple):
    ordered: bool
    finite: bool
    signed: bool


def float_dtype(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """Return the dtype of results: float32 if every input is float32, and otherwise float64."""
    single = all(dtype.type is np.float32 for dtype in dtypes)
    return np.dtype(np.float32 if single else np.float64)


def is_narrow(x: Any) -> bool:
    """Tell whether rows are dense, and of a small type that a search reads as it is."""
    return isinstance(x, np.ndarray) and x.dtype.type in (np.float16, np.int8, np.uint8)


def score_dtype(*sides: Any) -> np.dtype[Any]:
    """Return the dtype of the scores between some matrices."""
    return float_dtype(*(side.dtype for side in sides if not is_narrow(side)))


def check_sparse(
    name: str, x: MatrixLike, threads: int, *, counts: bool = False, scan: Scan | None = None
) -> CheckedCsr:
    """Return finite floats in canonical rows, sharing the caller's arrays where it can.

    Stored zeros may remain. With ``counts``, negative values are refused.
    """
    csr = _as_csr(name, x, threads)
    matrix = matrix_of(csr, float_dtype(csr.dtype))
    found = _validate(name, matrix, threads, scan)
    if not found.ordered and matrix.csr.indices.dtype == np.uint32 and csr.nnz >= FEWEST_SORTED:
        found = _validate(name, matrix := sorted_rows(matrix, threads), threads, scan)
    if not found.ordered:  # SciPy also adds up the cells that are stored twice
        matrix = matrix_of(_canonical(csr, matrix.dtype), matrix.dtype)
        found = _validate(name, matrix, threads, scan)
    return _with_valid_values(name, matrix, found, counts)


def sorted_rows(matrix: CheckedCsr, threads: int) -> CheckedCsr:
    """Return a copy of rows with valid uint32 columns, each in order."""
    rows, needed = matrix.csr, max(matrix.n_columns - 1, 1).bit_length()
    n_digits = -(-needed // MOST_DIGIT_BITS)
    bits = -(-needed // n_digits)
    out = Csr(rows.indptr, np.empty_like(rows.indices), np.empty_like(rows.data))
    costs = rows.indptr + np.arange(len(rows.indptr))

    def sort(first: int, stop: int) -> None:
        spans = np.add(split_at_most(costs[first : stop + 1], PIECE // 2), first)
        room = max(int(np.diff(costs[spans]).max()), DIGITS << bits)
        scratch = RadixScratch(*(np.empty(room, code) for code in ("u8", "u8", "u4", "i8")))
        for span in spans.tolist():
            sort_rows(rows, span[0], span[1], n_digits, bits, scratch, out)

    run(sort, split(rows.indptr, threads, weight=8), threads)
    return matrix._replace(csr=freeze(out))


def check_large(name: str, x: MatrixLike, threads: int, *, counts: bool = False) -> CheckedCsr:
    """Like `check_sparse`, but a CSR matrix that must be converted or sorted is so on disk."""
    if not (sparse.issparse(x) and x.format == "csr"):
        return check_sparse(name, x, threads, counts=counts)
    floats, dtype = copy(_as_csr(name, x, threads)), float_dtype(x.dtype)
    if x.dtype != dtype or not x.data.flags.c_contiguous:
        floats.data = spooled([x.data], dtype)
    found = _validate(name, matrix := matrix_of(floats, dtype), threads)
    if not found.ordered:
        spans = split_at_most(matrix.csr.indptr, PIECE)
        blocks = (cells_of(_canonical(x[first:stop], dtype)) for first, stop in spans)
        matrix = CheckedCsr(freeze(spool_rows(blocks, dtype, x.shape[1])), x.shape[1])
        found = _validate(name, matrix, threads)
    return _with_valid_values(name, matrix, found, counts)


def _canonical(csr: Any, dtype: np.dtype[Any]) -> Any:
    """Return a copy with sorted rows, in which cells that were stored twice are added up."""
    csr = csr.astype(bool if csr.dtype == bool else dtype, copy=True)
    csr.has_canonical_format = csr.has_sorted_indices = False  # SciPy's flags go stale
    csr.sum_duplicates()
    return csr.astype(dtype, copy=False)


def check_inplace(
    name: str, x: MatrixLike, threads: int, *, counts: bool = False, scan: Scan | None = None
) -> CheckedCsr:
    """Return a view of a CSR matrix whose ``data`` can be overwritten. Columns may be unsorted."""
    if not (sparse.issparse(x) and x.format == "csr" and x.ndim == 2):
        raise InvalidTypeError(
            f"inplace=True needs {name} to be a CSR matrix, not {type(x).__name__}"
        )
    check_writable(name, x.data)
    _check_layout(name, x, x.shape[0])
    matrix = matrix_of(x, x.dtype)
    found = _validate(name, matrix, threads, scan)
    if not found.ordered:
        last_row = per_thread(lambda: np.full(matrix.n_columns, -1))

        def search(first: int, stop: int) -> bool:
            return has_duplicates(matrix.csr, first, stop, last_row())

        if any(run(search, split(matrix.csr.indptr, threads), threads)):
            raise InvalidValueError(
                f"inplace=True cannot merge the duplicate entries in {name}; "
                f"call {name}.sum_duplicates() first"
            )
    return _with_valid_values(name, matrix, found, counts)


def check_writable(name: str, values: Array) -> None:
    """Refuse an array that a kernel cannot overwrite with floats."""
    if values.dtype not in (np.float32, np.float64):
        raise InvalidTypeError(
            f"inplace=True needs {name} to be float32 or float64, not {values.dtype}"
        )
    if not values.flags.writeable:
        raise InvalidValueError(f"inplace=True cannot write to {name}, which is read-only")
    if not (values.flags.c_contiguous and values.flags.aligned):
        raise InvalidValueError(f"inplace=True needs the values of {name} to be C-contiguous")


def check_dense(name: str, x: MatrixLike, threads: int, *, narrow: bool = False) -> Array:
    """Return a read-only, C-ordered table of finite floats, sharing the caller's where it can.

    With ``narrow``, a table that `is_narrow` keeps its type.
    """
    array = _two_dimensional(name, number_array(name, x))
    dtype = array.dtype.type if narrow and is_narrow(array) else float_dtype(array.dtype)
    table = frozen(np.asarray(array, dtype, order="C"))
    return _finite(name, table, threads) if table.dtype.kind == "f" else table


def check_large_dense(name: str, x: MatrixLike, threads: int) -> Array:
    """Like `check_dense`, but leave the type and the order as they are, and so copy nothing."""
    table = _two_dimensional(name, number_array(name, x))
    return _finite(name, table, threads) if table.dtype.kind == "f" else table


def _finite(name: str, table: Array, threads: int) -> Array:
    if table.size <= 4 * PIECE and np.isfinite(table).all():
        return table
    step = 4 * PIECE // (table.shape[1] + 1) + 1

    def first_bad(first: int, stop: int) -> Array | None:
        for start in range(first, stop, step):
            if not (finite := np.isfinite(table[start : min(start + step, stop)])).all():
                return np.add(np.argwhere(~finite)[0], (start, 0))  # type: ignore[no-any-return]
        return None

    for cell in run(
        first_bad, split_evenly(len(table), threads, weight=table.shape[1] / 4), threads
    ):
        if cell is not None:
            raise InvalidValueError(
                Argument(name), f" must be finite, but holds {table[*cell]} at {cell.tolist()}"
            )
    return table


def as_rows(name: str, x: MatrixLike) -> MatrixLike:
    """Return a vector as a matrix of one row, and a matrix as it is."""
    x = x if sparse.issparse(x) else number_array(name, x)
    return x.reshape(1, -1) if x.ndim == 1 else x


def _two_dimensional(name: str, x: Any) -> Any:
    if x.ndim != 2:
        raise InvalidValueError(Argument(name), f" must have two dimensions, not shape {x.shape}")
    return x


def _as_csr(name: str, x: MatrixLike, threads: int) -> Any:
    """Convert to CSR, first checking whatever SciPy's compiled conversions would trust."""
    if not sparse.issparse(x):
        array = _two_dimensional(name, number_array(name, x))
        return sparse.csr_array(array.astype(float_dtype(array.dtype), copy=False))
    number_array(name, np.empty(0, _two_dimensional(name, x).dtype))
    if x.format == "csr":
        _check_layout(name, x, x.shape[0])
        return x
    if x.format == "csc":
        _check_layout(name, x, x.shape[1])
        _validate(name, CheckedCsr(csr_of(x, float_dtype(x.dtype)), x.shape[0]), threads)
        return x.tocsr()
    try:
        if x.format == "dia":
            x = sparse.dia_array((x.data, x.offsets), x.shape)  # the constructor checks them
        elif x.format == "lil" and [*map(len, x.rows)] != [*map(len, x.data)]:
            raise InvalidValueError("its rows and data differ in length")
        coo = x.tocoo()
        data = coo.data if coo.dtype == bool else coo.data.astype(float_dtype(coo.dtype))
        return sparse.coo_array((data, coo.coords), x.shape).tocsr()
    except ValueError as error:
        raise InvalidValueError(f"{name} is not a valid sparse matrix: {error}") from None


def _check_layout(name: str, x: Any, n_rows: int) -> None:
    indptr, indices = x.indptr, x.indices
    for part, array in (("indptr", indptr), ("indices", indices)):
        if array.dtype.kind not in "iu":
            raise InvalidTypeError(f"{name}.{part} must hold integers, not {array.dtype}")
    if indptr.shape != (n_rows + 1,) or indices.ndim != 1 or indices.shape != x.data.shape:
        raise InvalidValueError(
            f"{name} has shape {x.shape}, which does not fit the shapes of its indptr "
            f"{indptr.shape}, indices {indices.shape} and data {x.data.shape}"
        )
    if indptr[0] != 0 or indptr[-1] > indices.size or (indptr[1:] < indptr[:-1]).any():
        raise InvalidValueError(
            f"{name}.indptr must run from 0 to at most {indices.size} without decreasing, "
            f"but is {np.array2string(indptr, threshold=10)}"
        )


def _scan(matrix: CheckedCsr, threads: int) -> list[Findings]:
    rows, indptr = matrix.csr, matrix.csr.indptr
    jobs = [job for job in split(indptr, threads, weight=0.5) if indptr[job[0]] < indptr[job[1]]]
    return run(lambda *job: validate(rows, *job), jobs, threads)


def _validate(name: str, matrix: CheckedCsr, threads: int, scan: Scan | None = None) -> _Validity:
    rows, found = matrix.csr, (scan or _scan)(matrix, threads)
    largest, unordered, infinite, negative = map(max, zip((-1, 0, 0, 0), *found, strict=True))
    if largest >= matrix.n_columns:
        index = rows.indices[rows.indices >= matrix.n_columns].view(f"i{rows.indices.itemsize}")[0]
        raise InvalidValueError(
            f"{name}.indices must lie in [0, {matrix.n_columns}), but holds {index}"
        )
    return _Validity(not unordered, not infinite, bool(negative))


def _with_valid_values(name: str, matrix: CheckedCsr, found: _Validity, counts: bool) -> CheckedCsr:
    if not found.finite:
        _refuse_cell(f"{name} must be finite", matrix, ~np.isfinite(matrix.csr.data))
    if counts and found.signed:
        _refuse_cell(f"{name} must not be negative", matrix, matrix.csr.data < 0)
    return matrix._replace(signed=found.signed)


def _refuse_cell(rule: str, matrix: CheckedCsr, bad: Array) -> NoReturn:
    indptr, indices, data = matrix.csr
    at = bad.argmax()
    row = np.searchsorted(indptr, at, side="right") - 1
    raise InvalidValueError(f"{rule}, but holds {data[at]} at [{row}, {indices[at]}]")
