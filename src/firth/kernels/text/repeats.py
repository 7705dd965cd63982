"""Find the n-grams that a text of word ids repeats, in a hash table of their positions.

The hashes are cut into parts, so that threads share no table and each table is small. A slot is -1,
or holds 23 bits of an n-gram's hash, its size in 8 bits, and its first position in 32.
"""

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.jit import kernel, signed, span, subroutine, unsigned

QUEUE = 128
"""N-grams whose slots are fetched together."""
_ODD = 0x2545F4914F6CDD1D
_OTHER_ODD = 0x5851F42D4C957F2D
_POSITION = 0xFFFFFFFF


@kernel
def link_repeats(
    tokens: Array,
    offsets: Array,
    size: int,
    part: int,
    n_parts: int,
    slots: Array,
    queue: Array,
    firsts: Array,
) -> int:
    """Write, wherever a repeated n-gram of one part starts, the position at which it first does.

    A document of under ``size`` words is one n-gram. ``slots`` is int64, a power of two long, and
    has more free slots than the documents have tokens. ``queue`` is scratch for ``2 * QUEUE``
    int64. Returns how many slots were taken.
    """
    waiting = taken = 0
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        width, rolling, power = min(size, stop - start), 0, 1
        for at in range(start, start + width - 1):
            rolling, power = rolling * _ODD + signed(tokens[unsigned(at)]) + 1, power * _ODD
        for at in range(start, min(stop - width + 1, stop)):
            rolling = rolling * _ODD + signed(tokens[unsigned(at + width - 1)]) + 1
            mixed = (rolling ^ rolling >> 32) * _OTHER_ODD
            rolling -= (signed(tokens[unsigned(at)]) + 1) * power
            queue[unsigned(2 * waiting)], queue[unsigned(2 * waiting + 1)] = mixed, width << 32 | at
            waiting += (mixed >> 48 & 0xFFFF) * n_parts >> 16 == part  # kept without a branch
            if waiting == QUEUE:
                taken += _look_up(tokens, queue, waiting, slots, firsts)
                waiting = 0
    return taken + _look_up(tokens, queue, waiting, slots, firsts)


@subroutine
def _look_up(tokens: Array, queue: Array, waiting: int, slots: Array, firsts: Array) -> int:
    mask, taken = len(slots) - 1, 0
    for item in range(waiting):
        prefetch(slots, queue[unsigned(2 * item)] >> 16 & mask)
    for item in range(waiting):
        mixed = queue[unsigned(2 * item)]
        entry, slot = (mixed & 0x7FFFFF) << 40 | queue[unsigned(2 * item + 1)], mixed >> 16 & mask
        at, width = entry & _POSITION, entry >> 32 & 0xFF
        while slots[unsigned(slot)] >= 0:
            if slots[unsigned(slot)] >> 32 == entry >> 32:
                first, differences = slots[unsigned(slot)] & _POSITION, 0
                for step in span(0, width):
                    differences |= tokens[unsigned(at) + step] ^ tokens[unsigned(first) + step]
                if not differences:
                    firsts[unsigned(at)] = firsts[unsigned(first)] = first
                    break
            slot = (slot + 1) & mask
        if slots[unsigned(slot)] < 0:
            slots[unsigned(slot)] = entry
            taken += 1
    return taken
