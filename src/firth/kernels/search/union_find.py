"""Union-find, in which the root of each set is its lowest member."""

from firth.arrays import Array
from firth.kernels.compiler.jit import inline, kernel, signed


@kernel
def unite(parents: Array, firsts: Array, seconds: Array) -> None:
    """Join the sets of each pair of members. ``parents`` starts as ``0, 1, 2, ...``."""
    for at in range(firsts.size):
        first, second = _root(parents, signed(firsts[at])), _root(parents, signed(seconds[at]))
        parents[max(first, second)] = min(first, second)


@kernel
def flatten(parents: Array) -> None:
    """Point every member at its root."""
    for member in range(parents.size):
        parents[member] = parents[parents[member]]


@inline
def _root(parents: Array, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]  # path halving
        member = parents[member]
    return member
