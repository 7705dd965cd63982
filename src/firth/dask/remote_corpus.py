"""A corpus whose documents lie on the workers."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
from dask import delayed
from distributed import Client
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.dask import file_shares, steps
from firth.dask.remote_matrix import Matrix
from firth.dask.tasks import Future, check_client, finished, fold, part_bytes, submit, total
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import Memory
from firth.engine.core.rows import checked_names
from firth.engine.core.threads import Progress, check_progress, split_into, stage
from firth.engine.count.counting import check_dtype
from firth.engine.count.tokens import Decay, WindowLike, window_reach
from firth.errors import InvalidTypeError
from firth.messages import counted
from firth.pickling import public
from firth.text.corpus import numbering
from firth.text.corpus.labels import Labels, LabelsLike
from firth.text.corpus.reading import Encoding, tokenizer_for
from firth.text.io.files import FileReader
from firth.text.io.folders import Paths
from firth.text.io.options import ColumnKey, ReadOptions, Unit
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary


class Shards(NamedTuple):
    """The futures of some `Tokens`, all under the same ids."""

    parts: list[Future]
    offsets: Array
    """The first document of each shard, and then the number of documents."""
    n_types: int

    def renumbered(self, new_ids: Array, n_types: int, *, close_gaps: bool = False) -> "Shards":
        """Return the same documents under new ids."""
        table = self.parts[0].client.submit(np.asarray, new_ids, pure=False)
        renumber = partial(steps.renumbered, n_types=n_types, close_gaps=close_gaps)
        parts = [submit(renumber, part, table) for part in self.parts]
        return Shards(finished(parts), self.offsets, n_types)

    def cooccurrence(
        self, window: WindowLike, decay: Decay, dtype: DTypeLike, progress: Progress | None
    ) -> Matrix:
        """Count each shard where it lies, and have each block add up its rows from them all."""
        window_reach(window, decay)
        progress = check_progress(progress)
        cell_dtype, n_types = check_dtype(dtype), self.n_types
        sums = [submit(steps.raw_sums, shard, window=window, decay=decay) for shard in self.parts]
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


@public
class Corpus:
    """Documents in shards on a cluster, with the ids that `firth.Corpus` would give them.

    Make one with `from_files` or `from_texts`. `firth.WordSpace.fit` and `firth.DocumentSpace.fit`
    take it too. The driver holds only its ``vocabulary``, ``names`` and ``tokenizer``.

    Args:
        shards: The documents.
        vocabulary: The words, and their counts in this corpus.
        tokenization: How the texts became tokens.
        names: One name a document; by default its row number.
        labels: What is known of each document, which a fitted space keeps.

    >>> from dask.bag import from_sequence
    >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit", "wit, the"]))
    >>> corpus.vocabulary.words
    ['the', 'wit', 'fool']
    """

    def __init__(
        self,
        shards: Shards,
        vocabulary: Vocabulary,
        tokenization: Tokenization,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
    ) -> None:
        self.shards, self.vocabulary = shards, vocabulary
        self.tokenization, self.tokenizer = tokenization, tokenization.tokenizer
        self.names, self.labels = checked_names(names, len(self)), Labels.of(labels)
        sizes = [submit(steps.n_tokens, part) for part in shards.parts]
        self.n_tokens: int = fold(total, sizes).result()

    @classmethod
    def from_files(
        cls,
        client: Client,
        paths: Paths,
        *,
        unit: Unit | None = None,
        language: str | None = None,
        column: ColumnKey | Sequence[ColumnKey] | None = None,
        name_column: ColumnKey | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_positions: bool | None = None,
        part_size: Memory | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Have the workers read files, which they and the driver must see under the same paths.

        The other arguments are those of `firth.Corpus.from_files`.

        Args:
            part_size: About how many bytes of files go into a shard; by default at most 128MB.
                Only plain UTF-8 files of lines or paragraphs can be cut into several.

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
        options = ReadOptions(
            unit=unit,
            column=column,
            name_column=name_column,
            delimiter=delimiter,
            quoting=quoting,
            encoding=encoding,
            errors=errors,
            language=language,
        )
        reader = FileReader(paths, options, as_tokenizer(tokenizer))
        how = Encoding.of(tokenizer_for(reader, tokenizer), vocabulary, keep_positions, None, 1)
        size = part_bytes(client, part_size, sum(map(file_shares.size_of, reader.sources)))
        shares = file_shares.shares_of(reader, size)
        read = partial(steps.read_share, rules=how.tokenization)
        readers = [reader.over(share) for share in shares]
        tasks = finished(client.map(read, readers, pure=False), progress)
        listings = client.gather([submit(itemgetter(1, 2), task) for task in tasks])
        shards = [submit(itemgetter(0), task) for task in tasks]
        return cls._numbered(shards, how, *file_shares.described(reader, shares, listings))

    @classmethod
    def from_texts(
        cls,
        client: Client,
        texts: Any,
        *,
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_positions: bool | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Tokenize strings where they lie.

        The other arguments are those of `firth.Corpus.from_texts`.

        Args:
            texts: A Dask bag or series of strings. Each partition becomes a shard.

        Returns:
            A corpus with a document for each string.

        Raises:
            TypeError: ``texts`` is no Dask collection of strings.

        >>> from dask.bag import from_sequence
        >>> Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
        <Corpus of 2 documents, 4 tokens and 3 words, in 2 parts>
        """
        check_client(client)
        how = Encoding.of(as_tokenizer(tokenizer), vocabulary, keep_positions, None, threads=1)
        if not hasattr(texts, "to_delayed"):
            raise InvalidTypeError(
                f"texts must be a Dask bag or series, not {type(texts).__name__}; "
                "make one with dask.bag.read_text or dask.bag.from_sequence"
            )
        encode = delayed(partial(steps.read_texts, rules=how.tokenization))
        shards = finished(client.compute([encode(shard) for shard in texts.to_delayed()]), progress)
        return cls._numbered(shards, how)

    @classmethod
    def _numbered(
        cls,
        shards: list[Future],
        how: Encoding,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
    ) -> Self:
        """Merge the vocabularies of the shards, and bring each shard under the result."""
        words = fold(steps.merged, [submit(attrgetter("words"), shard) for shard in shards])
        if how.given is not None:
            words = submit(steps.recounted, words, given=how.given)
        parts = [submit(steps.under, shard, words, gaps=how.tokenization.gaps) for shard in shards]
        sizes = shards[0].client.gather([submit(steps.n_documents, shard) for shard in shards])
        vocabulary = words.result()
        numbered = Shards(finished(parts), offsets_of(sizes), len(vocabulary))
        return cls(numbered, vocabulary, how.tokenization, names, labels)

    def prune(
        self,
        *,
        min_count: int = 1,
        max_size: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        keep_positions: bool | None = None,
    ) -> Self:
        """Leave out the rare or the common words. The arguments are those of `firth.Corpus.prune`.

        Returns:
            A new corpus on the same cluster.

        >>> corpus.prune(min_count=2).vocabulary.words
        ['the', 'wit']
        """
        limits = numbering.Limits(min_count, max_size, min_df, max_df)
        ids, words, rules = numbering.pruned_by(
            self.tokenization, self.vocabulary, len(self), limits, keep_positions, threads=1
        )
        shards = self.shards.renumbered(ids, len(words))
        return type(self)(shards, words, rules, self.names, self.labels)

    def cooccurrence(
        self,
        window: WindowLike = 5,
        *,
        decay: Decay = "flat",
        dtype: DTypeLike = np.float32,
        progress: Progress | None = None,
    ) -> Matrix:
        """Count the words around each word. The arguments are those of `firth.cooccurrence`.

        Returns:
            The word-word counts, in as many blocks as there are shards.

        >>> corpus.cooccurrence(1, dtype=int).gather().toarray().tolist()
        [[0, 2, 1], [2, 0, 0], [1, 0, 0]]
        """
        self.tokenization.check_window(window)
        return self.shards.cooccurrence(window, decay, dtype, progress)

    def document_term(
        self, *, dtype: DTypeLike = np.float32, progress: Progress | None = None
    ) -> Matrix:
        """Count each word in each document. The arguments are those of `firth.document_term`.

        Returns:
            The counts, with a block of documents for each shard.

        >>> corpus.document_term()
        <Matrix of 3 rows by 3 columns, in 3 blocks>
        """
        cell_dtype = check_dtype(dtype)
        blocks = [submit(steps.count_terms, shard, dtype=cell_dtype) for shard in self.shards.parts]
        return Matrix(
            finished(blocks, progress), self.shards.offsets, len(self.vocabulary), cell_dtype
        )

    def __len__(self) -> int:
        return int(self.shards.offsets[-1])

    def __repr__(self) -> str:
        documents, tokens = counted(len(self), "document"), counted(self.n_tokens, "token")
        words, parts = counted(len(self.vocabulary), "word"), len(self.shards.parts)
        return f"<Corpus of {documents}, {tokens} and {words}, in {counted(parts, 'part')}>"
