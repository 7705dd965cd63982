"""How strongly two things go together: PMI, NPMI, t, Dice, log-likelihood and chi-squared."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.checks import choice, count_array, log_of_base
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.memory import Memory, check_resources
from firth.engine.core.threads import run, split_evenly, thread_count
from firth.engine.weight.schemes import SCORE_COST, Association, Measure
from firth.engine.weight.transform import Counts
from firth.errors import Argument, InvalidValueError
from firth.kernels.weight.measures import MEASURES, score_tables
from firth.pickling import public

WHOLE_TABLE_MEASURES = ("llr", "chi2", "signed_llr")
"""The measures that also read the cases that hold neither member of a pair."""

_SLACK = 1e-6  # of a sum of counts, which may have been rounded to float32


@public
def association(
    counts: MatrixLike,
    measure: Measure,
    *,
    memory: Memory | None = None,
    threads: int | None = None,
) -> csr_array:
    """Score every pair that was seen, from the matrix's own row sums, column sums and total.

    With O the count of a cell and ``E = row sum * column sum / total``, ``measure`` is one of:

    - ``"pmi"``: ``log2(O / E)``
    - ``"npmi"``: PMI divided by ``-log2(O / total)``, from -1 to 1
    - ``"t"``: ``(O - E) / sqrt(O)``
    - ``"dice"``: ``2 * O / (row sum + column sum)``, from 0 to 1
    - ``"logdice"``: ``14 + log2(Dice)``, at most 14
    - ``"llr"``: G-squared, ``2 * sum(O * ln(O / E))`` over the cell's two-by-two table
    - ``"signed_llr"``: the same, but negative where O is below E
    - ``"chi2"``: ``sum((O - E)**2 / E)`` over that table, without Yates's correction

    ``"llr"`` and ``"chi2"`` have no sign: they are also large for pairs that avoid each other.

    Args:
        counts: A table of counts, which is not changed.
        measure: One of the names above.

    Returns:
        A ``csr_array`` with a finite score for each count that is not zero.

    Raises:
        ValueError: A count is negative or not finite, or the measure is unknown.

    >>> association([[3, 1], [0, 4]], "dice").toarray().round(3)
    array([[0.857, 0.222],
           [0.   , 0.889]])
    """
    weighting = Association(measure)
    checked = Counts.check(counts, check_resources(threads, memory), summed=True)
    return weighting.fit(checked).apply(checked)


@public
def association_from_counts(
    together: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    total: ArrayLike,
    *,
    measure: Measure = "pmi",
    base: float = 2.0,
    threads: int | None = None,
) -> Array:
    """Score pairs from their count, the counts of their two members and the size of the sample.

    A pair never seen has a PMI, a t and a logDice of 0, as in a sparse matrix, and an NPMI of -1.

    Args:
        together: How often each pair occurs. The four counts broadcast against each other.
        first: How often its first member occurs.
        second: How often its second member occurs.
        total: The size of the sample.
        measure: One of the measures of `association`.
        base: The base of the logarithm of ``"pmi"``.

    Returns:
        A score for each pair, in float64. Four numbers give a number.

    Raises:
        ValueError: The counts are negative, contradict each other or do not broadcast.

    >>> round(float(association_from_counts(1159, 1938, 1311, 50_000_952, base=np.e)), 4)
    10.0349
    """
    threads = thread_count(threads)
    code = MEASURES.index(choice("measure", measure, MEASURES))
    bits = np.log(2) / log_of_base(base)
    if base != 2 and measure != "pmi":
        raise InvalidValueError(Argument("base"), " needs ", Argument("measure", "pmi"))
    tables = _broadcast(together=together, first=first, second=second, total=total)
    _check_tables(*tables, whole=measure in WHOLE_TABLE_MEASURES)
    columns = [frozen(table.ravel()) for table in tables]
    scores = np.empty(tables[0].size)

    def task(start: int, stop: int) -> None:
        both, one, other, size = (column[start:stop] for column in columns)
        score_tables(both, one, other, size, code, scores[start:stop])

    run(task, split_evenly(len(scores), threads, weight=SCORE_COST), threads)
    if measure == "pmi":
        scores *= bits
    return scores.reshape(tables[0].shape)[()]


def _broadcast(**counts: ArrayLike) -> tuple[Array, ...]:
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
