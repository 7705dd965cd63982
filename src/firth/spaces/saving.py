"""Load saved models of every kind. docs/formats.md specifies the files."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from scipy import sparse

from firth.engine.core.checks import choice, whole_number
from firth.engine.core.inputs import check_dense
from firth.engine.core.threads import Range, thread_count
from firth.errors import InvalidValueError
from firth.formats import archive
from firth.formats.archive import Reader
from firth.formats.atomic import PathLike
from firth.spaces.documents.document_space import DocumentSpace, with_basis, with_weights
from firth.spaces.documents.kept_counts import read_counts
from firth.spaces.documents.term_weights import TermWeights
from firth.spaces.space import check_csr
from firth.spaces.words.settings import WordSettings
from firth.spaces.words.word_space import WordSpace, with_settings
from firth.spaces.writing import COUNTS, PARAMETERS
from firth.text.corpus import storage
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.corpus_data import read_corpus
from firth.text.corpus.metadata import read_metadata
from firth.text.tokenizer.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary

_FLOATS = ("<f4", "<f8")


def load(
    path: PathLike,
    *,
    stemmer: str | Callable[[str], str] | None = None,
    split: Callable[[str], Iterable[str]] | None = None,
    mmap: bool = False,
    threads: int | None = None,
) -> Corpus | WordSpace | DocumentSpace:
    """Open a saved corpus or space. The whole file is checked, and nothing in it is run.

    Args:
        path: A file that ``save`` or the ``firth`` command wrote.
        stemmer: The stemmer that the model was made with, if that was a function, since a file
            holds no code. One that was named by its language needs nothing.
        split: The ``split`` function of its tokenizer, likewise.
        mmap: Leave the tokens or vectors on disk, memory-mapped and read-only. Saving to the same
            path is safe meanwhile, but no other program may overwrite the file in place.
        threads: How many threads to use; by default all cores.

    Returns:
        The `Corpus`, `WordSpace` or `DocumentSpace` that the file holds.

    Raises:
        ValueError: The file is cut short, damaged, no model or from a newer firth, or was made
            with another stemmer or ``split``.
        OSError: The file cannot be read.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Corpus.from_texts(["a fool"]).save(f"{folder}/corpus.npz")
    ...     load(f"{folder}/corpus.npz")
    <Corpus of 1 document, 2 tokens and 2 words>
    """
    threads = thread_count(threads)
    with archive.reading(path, mapped=mmap) as file:
        tokenizer = storage.read_tokenizer(file, path, stemmer, split)
        with file.checking():
            return _READERS[choice("kind", file.manifest["kind"], _READERS)](
                file, tokenizer, threads
            )


def map_vectors(path: PathLike) -> Any:
    """Check and map only the vectors of a saved space, which need no stemmer."""
    with archive.reading(path, mapped=True) as file:
        if file.manifest.get("kind") == "corpus":
            raise InvalidValueError(f"{path} holds a corpus, not the vectors of a space")
        with file.checking():
            return _checked(_read_vectors(file), thread_count(None))


def load_rows(span: Range, path: PathLike) -> Any:
    """Copy and check some of the rows that `map_vectors` has passed. No others are read."""
    first, stop = span
    with archive.reading(path, mapped=True, trusted=True) as file, file.checking():
        vectors = _read_vectors(file)
        if not sparse.issparse(vectors):
            return _checked(vectors[first:stop], threads=1).copy()
        indptr = vectors.indptr[first : stop + 1]
        cells = slice(indptr[0], indptr[-1])  # SciPy's own slicing would trust these bounds
        arrays = vectors.data[cells].copy(), vectors.indices[cells].copy(), indptr - indptr[0]
        return _checked(sparse.csr_array(arrays, (stop - first, vectors.shape[1])), threads=1)


def _checked(vectors: Any, threads: int) -> Any:
    return (check_csr if sparse.issparse(vectors) else check_dense)("vectors", vectors, threads)


def _read_words(file: Reader, tokenizer: Tokenizer | None, threads: int) -> WordSpace:
    columns = choice("columns", file.manifest["columns"], ("words", "contexts", "dimensions"))
    vocabulary, weighting = _read_vocabulary(file), file.manifest["weighting"]
    vectors = _read_vectors(file)
    contexts: Sequence[Hashable] | None = vocabulary.words if columns == "words" else None
    if columns == "contexts":
        contexts = storage.read_names(file, columns, vectors.shape[1])
    words = WordSpace(
        vectors, vocabulary, contexts, tokenizer=tokenizer, weighting=weighting, threads=threads
    )
    return with_settings(words, WordSettings.read(file.manifest.get("settings", {})))


def _read_documents(file: Reader, tokenizer: Tokenizer | None, threads: int) -> DocumentSpace:
    parameters = {name: file.manifest[name] for name in PARAMETERS}
    parameters["idf_scheme"] = file.manifest.get("idf_scheme")
    idf = None if parameters["weighting"] == "count" else file.array("idf", "<f8")
    vectors, weights = _read_vectors(file), TermWeights(idf=idf, **parameters)
    names, terms = storage.read_names(file, "names", vectors.shape[0]), _read_vocabulary(file)
    is_sparse = sparse.issparse(vectors)
    rows = vectors if is_sparse else sparse.csr_array((len(vectors), len(terms)))
    space = DocumentSpace(rows, terms, names, tokenizer=tokenizer, threads=threads)
    with_weights(space, weights, read_counts(file, space.vectors), read_metadata(file, len(space)))
    if is_sparse:
        return space
    return with_basis(space, vectors, file.array("basis", vectors.dtype.str, ndim=2), threads)


def _read_vocabulary(file: Reader) -> Vocabulary:
    counts = {name: file.array(name, "<i8") for name in COUNTS if file.manifest[name]}
    return Vocabulary(storage.read_words(file), **counts)


def _read_vectors(file: Reader) -> Any:
    dense = file.manifest.get("columns") == "dimensions"
    return file.array("vectors", *_FLOATS, ndim=2) if dense else _read_sparse(file)


def _read_sparse(file: Reader) -> sparse.csr_array:
    """Return a matrix whose cells the constructor of a space has still to check."""
    n_rows, n_columns = (whole_number("shape", size) for size in file.manifest["shape"])
    indptr, indices = (file.array(name, "<i4", "<i8") for name in ("indptr", "indices"))
    data = file.array("data", *_FLOATS)
    if len(indptr) != n_rows + 1 or not indptr[-1] == len(indices) == len(data):
        raise InvalidValueError(
            "the sizes of indptr, indices and data do not fit each other or the shape"
        )
    return sparse.csr_array((data, indices, indptr), (n_rows, n_columns))


_READERS: dict[
    str, Callable[[Reader, Tokenizer | None, int], Corpus | WordSpace | DocumentSpace]
] = {
    "corpus": partial(read_corpus, Corpus),
    "word_space": _read_words,
    "document_space": _read_documents,
}
