"""The members that the files of both kinds of space have. docs/formats.md specifies them."""

from typing import Any

import numpy as np
from scipy import sparse

from firth.engine.core.checks import whole_number
from firth.errors import InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.spaces.space import Space
from firth.text.corpus.values import read_words, write_words
from firth.text.vocabulary import Vocabulary, recounted

_COUNTS = ("counts", "document_counts")
_FLOATS = ("<f4", "<f8")


def write_space(file: Writer, kind: str, space: Space, **settings: object) -> None:
    """Write the manifest, the vocabulary and the vectors."""
    vocabulary, vectors = space.vocabulary, space.vectors
    counted = {name: getattr(vocabulary, name) is not None for name in _COUNTS}
    rules = space.tokenization.manifest(file)
    file.manifest(kind, shape=[*map(int, vectors.shape)], **rules, **counted, **settings)
    write_words(file, vocabulary)
    for name in filter(counted.get, _COUNTS):
        file.array(name, getattr(vocabulary, name))
    if not sparse.issparse(vectors):
        file.array("vectors", vectors)
        return
    width = np.int32 if max(vectors.nnz, *vectors.shape) < 2**31 else np.int64
    file.array("indptr", vectors.indptr, width)
    file.array("indices", vectors.indices[: vectors.nnz], width)
    file.array("data", vectors.data[: vectors.nnz])


def read_vocabulary(file: Reader) -> Vocabulary:
    """Return the words or terms, with their counts."""
    counts = {name: file.array(name, "<i8") for name in _COUNTS if file.manifest[name]}
    words = read_words(file)
    for name, values in counts.items():
        if len(values) != len(words) or values.min(initial=0) < 0:
            raise InvalidValueError(f"{name}.npy must hold a count for each word, not negative")
    return recounted(words, **counts)


def read_vectors(file: Reader) -> Any:
    """Return a matrix whose cells the constructor of a space has still to check."""
    if file.manifest.get("columns") == "dimensions":
        return file.array("vectors", *_FLOATS, ndim=2)
    n_rows, n_columns = (whole_number("shape", size) for size in file.manifest["shape"])
    indptr, indices = (file.array(name, "<i4", "<i8") for name in ("indptr", "indices"))
    data = file.array("data", *_FLOATS)
    if len(indptr) != n_rows + 1 or not indptr[-1] == len(indices) == len(data):
        raise InvalidValueError(
            "the sizes of indptr, indices and data do not fit each other or the shape"
        )
    return sparse.csr_array((data, indices, indptr), (n_rows, n_columns))
