"""MurmurHash3 for 32 bits (Austin Appleby), by which scikit-learn hashes features."""

from firth.arrays import Array
from firth.kernels.compiler.jit import inline, kernel, signed, unsigned
from firth.kernels.text.hash_table import Spans, bounds_of

_LOW = 0xFFFFFFFF


@kernel
def murmur3(words: Spans, hashes: Array) -> None:
    """Write the hash of each word, under the seed 0, as a uint32."""
    for word in range(len(hashes)):
        start, stop = bounds_of(words, word)
        state = 0
        for at in range(start, stop, 4):
            block = 0
            for byte in range(min(4, stop - at)):
                block |= signed(words.text[unsigned(at + byte)]) << 8 * byte
            state ^= _rotated(block * 0xCC9E2D51 & _LOW, 15) * 0x1B873593 & _LOW
            if stop - at >= 4:
                state = (_rotated(state, 13) * 5 + 0xE6546B64) & _LOW
        state ^= (stop - start) & _LOW
        state = (state ^ state >> 16) * 0x85EBCA6B & _LOW
        state = (state ^ state >> 13) * 0xC2B2AE35 & _LOW
        hashes[word] = state ^ state >> 16


@inline
def _rotated(value: int, bits: int) -> int:
    return (value << bits | value >> 32 - bits) & _LOW
