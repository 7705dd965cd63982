"""A corpus whose documents lie on the workers."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from dask import delayed
from distributed import Client
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.dask import file_shares, steps
from firth.dask.remote_matrix import Matrix
from firth.dask.tasks import Future, check_client, finished, fold, part_bytes, submit, total
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import Memory, Resources
from firth.engine.core.threads import Progress, check_progress, split_into, stage
from firth.engine.count.counting import check_dtype
from firth.engine.count.tokens import Decay, WindowLike, window_reach
from firth.errors import InvalidTypeError
from firth.messages import counted
from firth.spaces.corpus_counts import window_counts
from firth.text.corpus import corpus as local
from firth.text.corpus.corpus_data import metadata_of
from firth.text.corpus.given_words import checked_vocabulary
from firth.text.corpus.labels import NO_LABELS, DocumentLabels
from firth.text.corpus.metadata import NO_METADATA, Metadata
from firth.text.encode import numbering
from firth.text.io.columns import Column
from firth.text.io.files import FileReader, Paths, Unit
from firth.text.names import checked_names
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary


class Corpus:
    """Documents in shards on a cluster, with the ids that `firth.Corpus` would give them.

    Make one with `from_files` or `from_texts`. `firth.WordSpace.fit` and `firth.DocumentSpace.fit`
    take it too. The driver holds only its ``vocabulary``, ``names`` and ``tokenizer``.

    Args:
        parts: The futures of the shards.
        offsets: The first document of each shard, and then the number of documents.
        vocabulary: The words, and their counts in this corpus.
        names: One name a document; by default its row number.
        tokenizer: What split the texts.
        metadata: The labels, and how the corpus was read, which a fitted space keeps.

    >>> from dask.bag import from_sequence
    >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
    >>> corpus.vocabulary.words
    ['the', 'fool', 'wit']
    """

    def __init__(
        self,
        parts: list[Future],
        offsets: Array,
        vocabulary: Vocabulary,
        names: Sequence[Hashable] | None,
        tokenizer: Tokenizer,
        metadata: Metadata = NO_METADATA,
    ) -> None:
        self._parts, self._offsets = finished(parts), offsets
        self._n_tokens: int = fold(total, [submit(steps.n_tokens, part) for part in parts]).result()
        self.vocabulary, self.tokenizer = vocabulary, tokenizer
        self.names, self._metadata = checked_names(names, len(self)), metadata

    @classmethod
    def from_files(
        cls,
        client: Client,
        paths: Paths,
        *,
        unit: Unit | None = None,
        column: Column | Sequence[Column] | None = None,
        name_column: Column | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_positions: bool = False,
        part_size: Memory | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Have the workers read files, which they and the driver must see under the same paths.

        Args:
            client: A ``dask.distributed.Client``.
            paths: Files or folders, as for `firth.Corpus.from_files`.
            unit: ``"line"``, ``"paragraph"``, ``"sentence"`` or ``"file"``: what makes a document.
            column: Read tables, and take the text from this column, or from these.
            name_column: The column that names each document.
            delimiter: What separates the cells of a table.
            quoting: Whether quotes enclose cells, for a table that can be read both ways.
            encoding: The files' encoding.
            errors: As for ``open``: ``"replace"`` reads past bytes that do not decode.
            tokenizer: By default ``Tokenizer()``.
            vocabulary: A `firth.Vocabulary` or a list of words, whose ids are kept.
            keep_positions: Whether stop words and unknown words leave a gap, or close up.
            part_size: About how many bytes of files go into a shard; by default at most 128MB.
                Only plain UTF-8 files of lines or paragraphs can be cut into several.
            progress: Is told the tasks done, and their total.

        Returns:
            The corpus, once every file is read.

        Raises:
            ValueError: A file cannot be understood, or is a pipe that workers cannot open.
            OSError: A file cannot be read.

        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = (path := pathlib.Path(folder, "play.txt")).write_text("the fool")
        ...     Corpus.from_files(client, path)
        <Corpus of 1 document, 2 tokens and 2 words, in 1 part>
        """
        check_client(client)
        tokenizer = as_tokenizer(tokenizer)
        given = checked_vocabulary(vocabulary, tokenizer)
        reader = FileReader(paths, unit, column, name_column, delimiter, encoding, errors, quoting)
        size = part_bytes(client, part_size, sum(map(file_shares.size_of, reader.sources)))
        shares = file_shares.shares_of(reader, size)
        read = partial(file_shares.read_share, tokenizer=tokenizer, keep_positions=keep_positions)
        readers = [reader.over(share) for share in shares]
        tasks = finished(client.map(read, readers, pure=False), progress)
        listings = client.gather([submit(steps.item, task, index=1) for task in tasks])
        names = file_shares.names_of(reader, shares, listings)
        shards = [submit(steps.item, task, index=0) for task in tasks]
        labels = file_shares.labels_of(readers, listings) if unit != "sentence" else NO_LABELS
        return cls._numbered(shards, names, labels, tokenizer, given, keep_positions)

    @classmethod
    def from_texts(
        cls,
        client: Client,
        texts: Any,
        *,
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_positions: bool = False,
        progress: Progress | None = None,
    ) -> Self:
        """Tokenize strings where they lie.

        Args:
            client: A ``dask.distributed.Client``.
            texts: A Dask bag or series of strings. Each partition becomes a shard.
            tokenizer: By default ``Tokenizer()``.
            vocabulary: A `firth.Vocabulary` or a list of words, whose ids are kept.
            keep_positions: Whether stop words and unknown words leave a gap, or close up.
            progress: Is told the tasks done, and their total.

        Returns:
            A corpus with a document for each string.

        Raises:
            TypeError: ``texts`` is no Dask collection of strings.

        >>> from dask.bag import from_sequence
        >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
        >>> corpus
        <Corpus of 2 documents, 4 tokens and 3 words, in 2 parts>
        """
        check_client(client)
        tokenizer = as_tokenizer(tokenizer)
        given = checked_vocabulary(vocabulary, tokenizer)
        if not hasattr(texts, "to_delayed"):
            raise InvalidTypeError(
                f"texts must be a Dask bag or series, not {type(texts).__name__}; "
                "make one with dask.bag.read_text or dask.bag.from_sequence"
            )
        options: dict[str, Any] = {"tokenizer": tokenizer, "keep_positions": keep_positions}
        encode = delayed(partial(local.Corpus.from_texts, threads=1, **options))
        shards = finished(client.compute([encode(shard) for shard in texts.to_delayed()]), progress)
        return cls._numbered(shards, None, NO_LABELS, tokenizer, given, keep_positions)

    @classmethod
    def _numbered(
        cls,
        shards: list[Future],
        names: Sequence[Hashable] | None,
        labels: DocumentLabels,
        tokenizer: Tokenizer,
        given: Vocabulary | None,
        keep_positions: bool,
    ) -> Self:
        """Merge the vocabularies of the shards, and bring each shard under the result."""
        client = shards[0].client
        words = fold(steps.merged, [submit(steps.words_of, shard) for shard in shards])
        if given is not None:
            words = submit(steps.recounted, words, given=given)
        numbered = [
            submit(steps.under, shard, words, keep_positions=keep_positions) for shard in shards
        ]
        offsets = offsets_of(client.gather([submit(len, shard) for shard in shards]))
        metadata = Metadata(labels, None, keep_positions, given is not None)
        return cls(numbered, offsets, words.result(), names, tokenizer, metadata)

    def prune(
        self,
        *,
        min_count: int = 1,
        max_size: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        keep_positions: bool = False,
    ) -> Self:
        """Leave out the rare or the common words, as `firth.Corpus.prune` does.

        Args:
            min_count: The fewest occurrences of a word that is kept.
            max_size: Keep only so many of the commonest words.
            min_df: The fewest documents with the word: an integer, or a share as a float.
            max_df: The most documents with the word, likewise.
            keep_positions: Whether the other words leave a gap, or close up.

        Returns:
            A new corpus on the same cluster.

        Raises:
            ValueError: A limit is out of range.

        >>> from dask.bag import from_sequence
        >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
        >>> corpus.prune(min_count=2).vocabulary.words
        ['the']
        """
        limits = numbering.Limits(min_count, max_size, min_df, max_df)
        chosen = numbering.pruned(self.vocabulary, len(self), limits, keep_positions, threads=1)
        return self._renumbered(*chosen)

    def _renumbered(self, new_ids: Array, words: Vocabulary) -> Self:
        table = self._parts[0].client.submit(np.asarray, new_ids, pure=False)
        shards = [
            submit(steps.renumbered, shard, table, n_types=len(words)) for shard in self._parts
        ]
        closed = self._metadata.closed_vocabulary or len(words) < len(self.vocabulary)
        metadata = self._metadata._replace(closed_vocabulary=closed)
        return type(self)(shards, self._offsets, words, self.names, self.tokenizer, metadata)

    def cooccurrence(
        self,
        window: WindowLike = 5,
        *,
        decay: Decay = "flat",
        dtype: DTypeLike = np.float32,
        progress: Progress | None = None,
    ) -> Matrix:
        """Count the words around each word, as `firth.cooccurrence` does.

        Each shard is counted where it lies, and each block then adds up its rows from them all.

        Args:
            window: A radius, ``(left, right)``, or ``None`` for the whole document.
            decay: ``"flat"``, ``"harmonic"``, ``"linear"``, or a weight for each distance.
            dtype: The type of the cells. An integer type is exact or raises.
            progress: Is told the tasks done, and their total.

        Returns:
            The word-word counts, in as many blocks as there are shards.

        Raises:
            ValueError: The window or the decay is invalid, or a count does not fit ``dtype``.

        >>> from dask.bag import from_sequence
        >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
        >>> corpus.cooccurrence(1, dtype=int).gather().toarray().tolist()
        [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
        """
        window_reach(window, decay)
        progress = check_progress(progress)
        cell_dtype, n_types = check_dtype(dtype), len(self.vocabulary)
        sums = [submit(steps.raw_sums, shard, window=window, decay=decay) for shard in self._parts]
        finished(sums, stage(progress, 0, 2))
        bounds = fold(total, [submit(steps.bounds, shard) for shard in sums]).result()
        spans = split_into(bounds, len(sums)) or [(0, 0)]
        blocks = [
            submit(
                steps.add_up,
                *(submit(steps.rows, shard, span=span) for shard in sums),
                dtype=cell_dtype,
            )
            for span in spans
        ]
        del sums  # so that each is freed once it has been cut up
        offsets = np.array([0, *(stop for _, stop in spans)])
        return Matrix(finished(blocks, stage(progress, 1, 2)), offsets, n_types, cell_dtype)

    def document_term(
        self, *, dtype: DTypeLike = np.float32, progress: Progress | None = None
    ) -> Matrix:
        """Count each word in each document.

        Args:
            dtype: The type of the cells. An integer type is exact or raises.
            progress: Is told the tasks done, and their total.

        Returns:
            The counts, with a block of documents for each shard.

        Raises:
            ValueError: A count does not fit ``dtype``.

        >>> from dask.bag import from_sequence
        >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
        >>> corpus.document_term()
        <Matrix of 2 rows by 3 columns, in 2 blocks>
        """
        cell_dtype = check_dtype(dtype)
        blocks = [submit(steps.count_terms, shard, dtype=cell_dtype) for shard in self._parts]
        return Matrix(finished(blocks, progress), self._offsets, len(self.vocabulary), cell_dtype)

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def __repr__(self) -> str:
        documents, tokens = counted(len(self), "document"), counted(self._n_tokens, "token")
        words, shards = counted(len(self.vocabulary), "word"), counted(len(self._parts), "part")
        return f"<Corpus of {documents}, {tokens} and {words}, in {shards}>"


@local.n_tokens.register
def _n_tokens(corpus: Corpus) -> int:
    return corpus._n_tokens  # noqa: SLF001


@metadata_of.register
def _metadata_of(corpus: Corpus) -> Metadata:
    return corpus._metadata  # noqa: SLF001


@window_counts.register
def _window_counts(
    corpus: Corpus,
    new_ids: Array,
    words: Vocabulary,
    window: WindowLike,
    decay: Decay,
    resources: Resources,
) -> Any:
    renumbered = corpus._renumbered(new_ids, words)  # noqa: SLF001
    return renumbered.cooccurrence(window, decay=decay, progress=resources.progress).gather()
