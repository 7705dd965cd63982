"""Tell Dask how large firth's objects are, since it places tasks and spills to disk by size.

Dask finds `register` through an entry point, so a worker knows before its first task.
Every program that uses Dask imports this module, which therefore imports nothing until it must.
"""

from typing import Any

BYTES_PER_WORD = 150  # a string, its place in a list and a dictionary, and its counts


def register(sizeof: Any) -> None:
    """Add the sizes to ``dask.sizeof.sizeof`` when it first meets an object of firth's."""

    def add_sizes() -> None:
        from firth import Corpus, Vocabulary

        sizeof.register(Vocabulary, lambda words: BYTES_PER_WORD * len(words))
        sizeof.register(Corpus, lambda part: sizeof((part.tokens, part.offsets, part.vocabulary)))

    sizeof.register_lazy("firth", add_sizes)
