"""Write the members of a space's file. docs/formats.md specifies them, and `saving` reads them."""

import numpy as np
from scipy import sparse

from firth.formats.archive import Writer
from firth.spaces.space import Space
from firth.text.corpus import storage

COUNTS = ("counts", "document_counts")
PARAMETERS = ("weighting", "tf", "k1", "b", "mean_length")


def write_shared(file: Writer, kind: str, space: Space, **settings: object) -> None:
    """Write the manifest, the vocabulary and the vectors."""
    vocabulary, vectors = space.vocabulary, space.vectors
    counted = {name: getattr(vocabulary, name) is not None for name in COUNTS}
    tokenizer = storage.settings_of(space.tokenizer)
    file.manifest(
        kind, tokenizer=tokenizer, shape=[*map(int, vectors.shape)], **counted, **settings
    )
    file.json("words", vocabulary.words)
    for name in filter(counted.get, COUNTS):
        file.array(name, getattr(vocabulary, name))
    if not sparse.issparse(vectors):
        file.array("vectors", vectors)
        return
    width = np.int32 if max(vectors.nnz, *vectors.shape) < 2**31 else np.int64
    file.array("indptr", vectors.indptr, width)
    file.array("indices", vectors.indices[: vectors.nnz], width)
    file.array("data", vectors.data[: vectors.nnz])
