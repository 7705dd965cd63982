"""Greedy bipartite matching."""

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel


@kernel
def match_greedily(queries: Array, rows: Array, chosen: Array, taken: Array) -> None:
    """Go through some pairs in order, and give each query the first of its own whose row is free.

    ``chosen`` has a -1 for each query, and gets the position of that pair. ``taken`` has a
    ``False`` for each row.
    """
    for at in range(len(queries)):
        if chosen[queries[at]] < 0 and not taken[rows[at]]:
            chosen[queries[at]], taken[rows[at]] = at, True
