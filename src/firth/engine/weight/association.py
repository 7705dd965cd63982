"""How strongly two things go together: PMI, NPMI, t, Dice, log-likelihood and chi-squared."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from firth.engine.core.checks import choice, count_array, log_of_base
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.matrices import csr_of, without_zeros
from firth.engine.core.memory import Memory
from firth.engine.core.threads import run, split, split_evenly, thread_count
from firth.engine.weight.marginals import marginals
from firth.engine.weight.transform import apply_on_disk, check_counts
from firth.errors import InvalidValueError
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.weight.measures import MEASURES, score_cells, score_tables

WHOLE_TABLE_MEASURES = ("llr", "chi2")
"""The measures that also read the cases that hold neither member of a pair."""

_COST = 16  # of one score
_SLACK = 1e-6  # of a sum of counts, which may have been rounded to float32


def association(
    counts: MatrixLike, measure: str, *, memory: Memory | None = None, threads: int | None = None
) -> csr_array:
    """Score every pair that was seen, from the matrix's own row sums, column sums and total.

    With O the count of a cell and ``E = row sum * column sum / total``, ``measure`` is one of:

    - ``"pmi"``: ``log2(O / E)``
    - ``"npmi"``: PMI divided by ``-log2(O / total)``, from -1 to 1
    - ``"t"``: ``(O - E) / sqrt(O)``
    - ``"dice"``: ``2 * O / (row sum + column sum)``, from 0 to 1
    - ``"llr"``: G-squared, ``2 * sum(O * ln(O / E))`` over the cell's two-by-two table
    - ``"chi2"``: ``sum((O - E)**2 / E)`` over that table, without Yates's correction

    The last two have no sign: they are also large for pairs that avoid each other. The result
    stores a finite score for each count that is not zero. ``counts`` is not changed, and the call
    takes little memory beyond the result, which with ``memory`` goes to disk as in `ppmi`.

    >>> association([[3, 1], [0, 4]], "dice").toarray().round(3)
    array([[0.857, 0.222],
           [0.   , 0.889]])
    """
    threads = thread_count(threads)
    code = MEASURES.index(choice("measure", measure, MEASURES))
    matrix, threads = check_counts(counts, False, memory, threads)
    row_sums, column_sums, total = marginals(matrix, threads)
    margins = frozen(row_sums), frozen(column_sums), float(total)
    if memory is None:
        scores = without_zeros(matrix, threads)
    else:
        scores = apply_on_disk(lambda *_: None, matrix, threads, memory)
    rows = csr_of(scores, scores.dtype)
    tasks = split(rows.indptr, threads, weight=_COST)
    run(score_cells, [(rows, *task, margins, code, scores.data) for task in tasks], threads)
    return scores


def association_from_counts(
    together: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    total: ArrayLike,
    *,
    measure: str = "pmi",
    base: float = 2.0,
    threads: int | None = None,
) -> Array:
    """Score pairs from their count, the counts of their two members and the size of the sample.

    The arguments broadcast, and four numbers give a number. The measures are those of
    `association`; ``base`` is that of PMI's logarithm. A pair never seen has a PMI and a t of 0,
    as it does in a sparse matrix, and an NPMI of -1. Counts that contradict each other are refused.

    >>> round(float(association_from_counts(1159, 1938, 1311, 50_000_952, base=np.e)), 4)
    10.0349
    """
    threads = thread_count(threads)
    code = MEASURES.index(choice("measure", measure, MEASURES))
    bits = np.log(2) / log_of_base(base)
    tables = _read_tables(together=together, first=first, second=second, total=total)
    _check_tables(*tables, whole=measure in WHOLE_TABLE_MEASURES)
    columns = [frozen(table.ravel()) for table in tables]
    scores = np.empty(tables[0].size)

    def task(start: int, stop: int) -> None:
        both, one, other, size = (column[start:stop] for column in columns)
        score_tables(both, one, other, size, code, scores[start:stop])

    run(task, split_evenly(len(scores), threads, weight=_COST), threads)
    if measure == "pmi":
        scores *= bits
    return scores.reshape(tables[0].shape)[()]


def _read_tables(**counts: ArrayLike) -> tuple[Array, ...]:
    arrays = {name: count_array(name, values) for name, values in counts.items()}
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InvalidValueError(f"the shapes of the counts do not broadcast: {shapes}") from None


def _check_tables(*tables: Array, whole: bool) -> None:
    """Refuse parts above their sums and, if the ``whole`` table is used, a negative fourth cell."""
    together, first, second, total = tables
    rules = [
        ("together", together, "first", first),
        ("together", together, "second", second),
        ("first", first, "total", total),
        ("second", second, "total", total),
    ]
    if whole:
        rules.append(("first + second - together", first - together + second, "total", total))
    for part_name, part, sum_name, limit in rules:
        if (bad := part - limit > limit * _SLACK).any():
            raise InvalidValueError(
                f"{part_name} must not exceed {sum_name}, "
                f"but is {part[bad][0]:.15g} against {limit[bad][0]:.15g}"
            )
