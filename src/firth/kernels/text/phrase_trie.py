"""Find phrases among token ids."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.jit import inline, kernel, unsigned


class Trie(NamedTuple):
    """Phrases, spelled in symbols. All the arrays are int64.

    A path starts at the node that has the number of its first symbol. The edges out of a node run
    from ``starts[node]`` to ``starts[node + 1]``, in the order of their ``symbols``, and lead to
    ``targets``. ``phrases[node]`` is the number of the phrase that ends there, or -1.
    """

    starts: Array
    symbols: Array
    targets: Array
    phrases: Array


@kernel
def mark_phrases(
    tokens: Array, offsets: Array, trie: Trie, symbols: Array, ids: Array, filler: int
) -> None:
    """Overwrite the longest phrase at each place with its id, and then ``filler`` for each word.

    ``symbols[token + 1]`` is the symbol of a token, or -1, and ``ids`` has the id of each phrase.
    """
    for document in range(len(offsets) - 1):
        at, end = offsets[document], offsets[document + 1]
        while at < end:
            node = symbols[unsigned(tokens[unsigned(at)] + 1)]
            phrase, last, reach = -1, at, at + 1
            while node >= 0 and reach < end:
                node = _child(trie, node, symbols[unsigned(tokens[unsigned(reach)] + 1)])
                if node >= 0 and trie.phrases[unsigned(node)] >= 0:
                    phrase, last = trie.phrases[unsigned(node)], reach
                reach += 1
            if phrase >= 0:
                tokens[at] = ids[phrase]
                for later in range(at + 1, last + 1):
                    tokens[later] = filler
            at = last + 1


@inline
def _child(trie: Trie, node: int, symbol: int) -> int:
    """Return where a symbol leads from a node, or -1."""
    low = trie.starts[unsigned(node)]
    size = trie.starts[unsigned(node + 1)] - low
    if symbol < 0 or size == 0:
        return -1
    while size > 1:  # a binary search without a branch on the data
        half = size >> 1
        low += half * (trie.symbols[unsigned(low + half)] <= symbol)
        size -= half
    return trie.targets[unsigned(low)] if trie.symbols[unsigned(low)] == symbol else -1
