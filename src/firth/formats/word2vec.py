"""Write dense vectors in the text and binary formats of the word2vec tool."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
from xopen import xopen

from firth.arrays import Array
from firth.errors import InvalidValueError
from firth.formats.atomic import PathLike, atomic_write, compression_of
from firth.formats.spelling import unbroken


def write_word2vec(path: PathLike, words: Sequence[str], vectors: Array, binary: bool) -> None:
    """Write a line of sizes, and then each word with its vector as float32."""
    spelled, packed = unbroken(words), compression_of(path)
    largest = max(vectors.max(initial=0), -vectors.min(initial=0))
    if largest > np.finfo(np.float32).max:
        raise InvalidValueError(f"word2vec files hold float32, for which {largest} is too large")
    numbers = b" ".join([b"%.9g"] * vectors.shape[1])  # nine digits give back every float32
    with (
        atomic_write(path) as raw,
        xopen(raw, "wb", threads=0, format=packed) if packed else nullcontext(raw) as file,
    ):
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(spelled, vectors, strict=True):
            single = vector.astype("<f4")
            values = single.tobytes() if binary else numbers % tuple(single.tolist())
            file.write(b"%b %b\n" % (word, values))
