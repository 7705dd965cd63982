"""Count ids, where the documents that hold them do not matter."""

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, span, unsigned


@kernel
def count_tokens(tokens: Array, first: int, stop: int, counts: Array) -> None:
    """Raise ``counts[token + 1]`` for each token, so that gaps count in the first."""
    for at in span(first, stop):
        counts[unsigned(tokens[at] + 1)] += 1
