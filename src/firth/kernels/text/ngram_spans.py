"""N-grams as spans of a text whose units, words or characters, follow one another."""

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, unsigned


@kernel
def ngram_edges(
    starts: Array, firsts: Array, stops: Array, least: Array, most: int, between: int, edges: Array
) -> None:
    """Write the start and stop of every n-gram: by document, then by size, then by position.

    Document ``i`` has the units from ``firsts[i]`` to ``stops[i]``, and n-grams of ``least[i]`` to
    ``most`` of them. Each unit runs from its entry in ``starts`` to ``between`` bytes before the
    next.
    """
    to = 0
    for document in range(len(firsts)):
        first, stop = firsts[document], stops[document]
        for size in range(least[document], min(most, stop - first) + 1):
            for unit in range(first, stop - size + 1):
                edges[unsigned(to)] = starts[unsigned(unit)]
                edges[unsigned(to + 1)] = starts[unsigned(unit + size)] - between
                to += 2
