"""Count the ids in a corpus, and give them new numbers.

A table with a row for each id has one more row at its start, for gaps.
"""

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, span, unsigned

GAP = -1  # as a new id: keep the position, but no word
DROP = -2  # as a new id: close up


@kernel
def tally(tokens: Array, offsets: Array, first: int, stop: int, table: Array) -> None:
    """Add to each id's row of ``table``: occurrences, documents, and 1 + its latest document."""
    for document in range(first, stop):
        for at in span(offsets[document], offsets[document + 1]):
            row = unsigned(tokens[at] + 1)
            table[row, 0] += 1
            table[row, 1] += table[row, 2] != document + 1
            table[row, 2] = document + 1


@kernel
def count_kept(tokens: Array, offsets: Array, new_ids: Array, sizes: Array) -> None:
    """Write how many tokens between each two offsets are not dropped."""
    for document in range(len(sizes)):
        size = 0
        for at in span(offsets[document], offsets[document + 1]):
            size += new_ids[unsigned(tokens[at] + 1)] != DROP
        sizes[document] = size


@kernel
def copy_renumbered(tokens: Array, new_ids: Array, out: Array) -> None:
    """Fill ``out`` with the new ids that are not dropped. It may be ``tokens`` itself."""
    if len(out) == len(tokens):
        for at in span(0, len(tokens)):
            out[at] = new_ids[unsigned(tokens[at] + 1)]
        return
    source = to = 0
    while to < len(out):  # writes every id and advances past the kept ones, to avoid a branch
        out[unsigned(to)] = new_id = new_ids[unsigned(tokens[unsigned(source)] + 1)]
        to += new_id != DROP
        source += 1


@kernel
def copy_ranges(values: Array, starts: Array, stops: Array, out: Array) -> None:
    """Fill ``out`` with ``values[starts[i] : stops[i]]`` for each ``i``, end to end."""
    to = 0
    for at in range(len(starts)):
        start, size = starts[at], stops[at] - starts[at]
        for step in span(0, size):
            out[unsigned(to) + step] = values[unsigned(start) + step]
        to += size
