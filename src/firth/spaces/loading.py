"""Open saved models of every kind, and other tools' vectors. docs/formats.md has the formats."""

from collections.abc import Callable, Iterable
from typing import Any

from scipy import sparse

from firth.engine.core.checks import choice, whole_number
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
from firth.text.io.exchange.word2vec import read_word2vec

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


@public
def load_word2vec(
    path: PathLike,
    *,
    binary: bool = False,
    max_size: int | None = None,
    encoding: str = "utf-8-sig",
    errors: str = "strict",
    threads: int | None = None,
) -> WordSpace:
    """Read word2vec's text or binary form, fastText's ``.vec``, or GloVe's text without a header.

    Only a space or a tab ends a word. Of a word that is listed twice the first vector is kept, with
    a warning.

    Args:
        path: The file, which may be compressed.
        binary: Whether it is in word2vec's binary form.
        max_size: Read only so many of the first entries, which by custom are the commonest words.
        encoding: That of the text, or in a binary file that of the words.
        errors: As for ``open``: ``"replace"`` reads a word that was cut inside a character.

    Returns:
        A dense space of float32, with the words as the file spells them and in its order.

    Raises:
        ValueError: A row is malformed or the file is cut short. The message names the place.
        OSError: The file cannot be read.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "v.txt")).write_text("wit 0.5 2\\nfool 1 -1\\n")
    ...     load_word2vec(path).vector("wit")
    array([0.5, 2. ], dtype=float32)
    """
    threads = thread_count(threads)
    size = None if max_size is None else whole_number("max_size", max_size, minimum=1)
    words, vectors = read_word2vec(path, binary, size, encoding, errors, threads)
    return WordSpace(vectors, words, threads=threads)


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
