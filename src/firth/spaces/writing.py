"""Write the members of a space's file. docs/formats.md specifies them, and `saving` reads them."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from firth.formats.archive import Writer
from firth.spaces.kept_counts import KeptCounts, counts_setting, write_counts
from firth.spaces.space import Space
from firth.spaces.term_weights import TermWeights
from firth.spaces.word_settings import WordSettings
from firth.text import storage
from firth.text.metadata import Metadata, write_metadata

COUNTS = ("counts", "document_counts")
PARAMETERS = ("weighting", "tf", "k1", "b", "mean_length")


def write_words(
    file: Writer,
    space: Space,
    contexts: Sequence[Hashable] | None,
    weighting: str | None,
    settings: WordSettings,
) -> None:
    """Write a `WordSpace`."""
    columns = "words" if contexts == space.vocabulary.words else "contexts"
    columns = "dimensions" if contexts is None else columns
    _write_shared(
        file, "word_space", space, weighting=weighting, columns=columns, settings=settings.written()
    )
    if contexts is not None and columns == "contexts":
        storage.write_names(file, "contexts", contexts)


def write_documents(
    file: Writer,
    space: Space,
    names: Sequence[Hashable],
    weights: TermWeights,
    counts: KeptCounts | None,
    metadata: Metadata,
) -> None:
    """Write a `DocumentSpace`."""
    parameters = {name: getattr(weights, name) for name in PARAMETERS}
    parameters |= {"idf_scheme": weights.idf_scheme, "term_counts": counts_setting(counts)}
    parameters["columns"] = "terms" if sparse.issparse(space.vectors) else "dimensions"
    _write_shared(file, "document_space", space, **parameters)
    storage.write_names(file, "names", names)
    if weights.idf is not None:
        file.array("idf", weights.idf)
    if counts is not None:
        write_counts(file, counts)
    write_metadata(file, metadata)


def _write_shared(file: Writer, kind: str, space: Space, **settings: object) -> None:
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
