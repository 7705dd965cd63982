"""Open word vectors that other tools made."""

from firth.engine.core.checks import whole_number
from firth.engine.core.threads import thread_count
from firth.formats.atomic import PathLike
from firth.pickling import public
from firth.spaces.words.word_space import WordSpace
from firth.text.io.word2vec import read_word2vec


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
