"""Load saved models of every kind. docs/formats.md specifies the files."""

from collections.abc import Callable, Iterable
from typing import Any

from scipy import sparse

from firth.engine.core.checks import choice
from firth.engine.core.inputs import check_dense
from firth.engine.core.threads import Range, thread_count
from firth.errors import InvalidValueError
from firth.formats import archive, stored
from firth.formats.archive import Opening
from firth.formats.atomic import PathLike
from firth.pickling import public
from firth.spaces.documents.document_space import DocumentSpace
from firth.spaces.members import read_vectors
from firth.spaces.space import check_csr
from firth.spaces.words.word_space import WordSpace
from firth.text.corpus.corpus import Corpus

_KINDS: dict[str, type[Corpus | WordSpace | DocumentSpace]] = {
    "corpus": Corpus,
    "word_space": WordSpace,
    "document_space": DocumentSpace,
}


@public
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
    with archive.reading(path, mapped=mmap, opening=Opening(stemmer, split, threads)) as file:
        with file.checking():
            kind = _KINDS[choice("kind", file.manifest["kind"], _KINDS)]
        return stored.read(kind, file)


def map_vectors(path: PathLike) -> Any:
    """Check and map only the vectors of a saved space, which need no stemmer."""
    with archive.reading(path, mapped=True) as file:
        if file.manifest.get("kind") == "corpus":
            raise InvalidValueError(f"{path} holds a corpus, not the vectors of a space")
        with file.checking():
            return _checked(read_vectors(file), thread_count(None))


def load_rows(span: Range, path: PathLike) -> Any:
    """Copy and check some of the rows that `map_vectors` has passed. No others are read."""
    first, stop = span
    with archive.reading(path, mapped=True, trusted=True) as file, file.checking():
        vectors = read_vectors(file)
        if not sparse.issparse(vectors):
            return _checked(vectors[first:stop], threads=1).copy()
        indptr = vectors.indptr[first : stop + 1]
        cells = slice(indptr[0], indptr[-1])  # SciPy's own slicing would trust these bounds
        arrays = vectors.data[cells].copy(), vectors.indices[cells].copy(), indptr - indptr[0]
        return _checked(sparse.csr_array(arrays, (stop - first, vectors.shape[1])), threads=1)


def _checked(vectors: Any, threads: int) -> Any:
    return (check_csr if sparse.issparse(vectors) else check_dense)("vectors", vectors, threads)
