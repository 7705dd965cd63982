"""A corpus whose documents lie on the workers."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from dask import delayed
from distributed import Client
from numpy.typing import DTypeLike

from firth.dask import file_shares, steps
from firth.dask.remote_matrix import Matrix
from firth.dask.tasks import Future, check_client, finished, fold, part_bytes, submit, total
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress, split_into, stage
from firth.engine.count.counting import check_dtype
from firth.engine.count.tokens import Decay, WindowLike, window_reach
from firth.errors import InvalidTypeError
from firth.kernels.compiler.jit import Array
from firth.text import corpus as local
from firth.text.display import counted
from firth.text.encode import numbering
from firth.text.io.files import FileReader, Paths
from firth.text.names import checked_names
from firth.text.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary


class Corpus:
    """Documents in parts on a cluster, with the ids that `firth.Corpus` would give them.

    Make one with `from_files` or `from_texts`. `firth.WordSpace.fit` and `firth.DocumentSpace.fit`
    take it too. The driver holds only these attributes.

    Attributes:
        vocabulary: The words, and their counts in this corpus.
        names: One name a document; by default its row number.
        tokenizer: What split the texts.
    """

    def __init__(
        self,
        parts: list[Future],
        offsets: Array,
        vocabulary: Vocabulary,
        names: Sequence[Hashable] | None,
        tokenizer: Tokenizer,
    ) -> None:
        self._parts, self._offsets = finished(parts), offsets
        self._n_tokens: int = fold(total, [submit(steps.n_tokens, part) for part in parts]).result()
        self.vocabulary, self.tokenizer = vocabulary, tokenizer
        self.names = checked_names(names, len(self))

    @classmethod
    def from_files(
        cls,
        client: Client,
        paths: Paths,
        *,
        unit: str | None = None,
        column: str | None = None,
        name_column: str | None = None,
        delimiter: str | None = None,
        encoding: str = "utf-8-sig",
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_positions: bool = False,
        part_size: Memory | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Have the workers read files, which they and the driver must see under the same paths.

        The arguments are those of `firth.Corpus.from_files`, but ``progress`` counts parts.

        Args:
            part_size: About how many bytes of files one task reads; by default at most 128MB. Only
                plain UTF-8 files of lines or paragraphs can be cut into several parts.
        """
        check_client(client)
        tokenizer = as_tokenizer(tokenizer)
        given = None if vocabulary is None else as_vocabulary(vocabulary)
        reader = FileReader(paths, unit, column, name_column, delimiter, encoding)
        size = part_bytes(client, part_size, sum(map(file_shares.size_of, reader.sources)))
        shares = file_shares.shares_of(reader, size)
        read = partial(file_shares.read_share, tokenizer=tokenizer, keep_positions=keep_positions)
        readers = [reader.over(share) for share in shares]
        tasks = finished(client.map(read, readers, pure=False), progress)
        listings = client.gather([submit(steps.item, task, index=1) for task in tasks])
        names = file_shares.names_of(reader, shares, listings)
        parts = [submit(steps.item, task, index=0) for task in tasks]
        return cls._numbered(parts, names, tokenizer, given, keep_positions)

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
        """Tokenize a Dask bag or series of strings, a partition a part. See `from_files`."""
        check_client(client)
        tokenizer = as_tokenizer(tokenizer)
        given = None if vocabulary is None else as_vocabulary(vocabulary)
        if not hasattr(texts, "to_delayed"):
            raise InvalidTypeError(
                f"texts must be a Dask bag or series, not {type(texts).__name__}; "
                "make one with dask.bag.read_text or dask.bag.from_sequence"
            )
        options: dict[str, Any] = {"tokenizer": tokenizer, "keep_positions": keep_positions}
        encode = delayed(partial(local.Corpus.from_texts, threads=1, **options))
        parts = finished(client.compute([encode(part) for part in texts.to_delayed()]), progress)
        return cls._numbered(parts, None, tokenizer, given, keep_positions)

    @classmethod
    def _numbered(
        cls,
        parts: list[Future],
        names: Sequence[Hashable] | None,
        tokenizer: Tokenizer,
        given: Vocabulary | None,
        keep_positions: bool,
    ) -> Self:
        """Merge the vocabularies of the parts, and bring each part under the result."""
        client = parts[0].client
        words = fold(steps.merged, [submit(steps.words_of, part) for part in parts])
        if given is not None:
            words = submit(steps.recounted, words, given=given)
        numbered = [
            submit(steps.under, part, words, keep_positions=keep_positions) for part in parts
        ]
        offsets = offsets_of(client.gather([submit(len, part) for part in parts]))
        return cls(numbered, offsets, words.result(), names, tokenizer)

    def prune(
        self,
        *,
        min_count: int = 1,
        max_size: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        keep_positions: bool = False,
    ) -> Self:
        """Return a copy without the rare or the common words. See `firth.Corpus.prune`."""
        limits = numbering.Limits(min_count, max_size, min_df, max_df)
        chosen = numbering.pruned(self.vocabulary, len(self), limits, keep_positions, threads=1)
        return self._renumbered(*chosen)

    def _renumbered(self, new_ids: Array, words: Vocabulary) -> Self:
        table = self._parts[0].client.submit(np.asarray, new_ids, pure=False)
        parts = [submit(steps.renumbered, part, table, n_types=len(words)) for part in self._parts]
        return type(self)(parts, self._offsets, words, self.names, self.tokenizer)

    def cooccurrence(
        self,
        window: WindowLike = 5,
        *,
        decay: Decay = "flat",
        dtype: DTypeLike = np.float32,
        progress: Progress | None = None,
    ) -> Matrix:
        """Return the word-word counts, in as many blocks as there are parts.

        Each part is counted where it lies, and each block then adds up its rows from all the parts.
        See `firth.cooccurrence`.
        """
        window_reach(window, decay)
        cell_dtype, n_types = check_dtype(dtype), len(self.vocabulary)
        sums = [submit(steps.raw_sums, part, window=window, decay=decay) for part in self._parts]
        finished(sums, stage(progress, 0, 2))
        bounds = fold(total, [submit(steps.bounds, part) for part in sums]).result()
        spans = split_into(bounds, len(sums)) or [(0, 0)]
        blocks = [
            submit(
                steps.add_up,
                *(submit(steps.rows, part, span=span) for part in sums),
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
        """Return the counts of each word in each document, a block for each part."""
        cell_dtype = check_dtype(dtype)
        blocks = [submit(steps.count_terms, part, dtype=cell_dtype) for part in self._parts]
        return Matrix(finished(blocks, progress), self._offsets, len(self.vocabulary), cell_dtype)

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def __repr__(self) -> str:
        documents, tokens = counted(len(self), "document"), counted(self._n_tokens, "token")
        words, parts = counted(len(self.vocabulary), "word"), counted(len(self._parts), "part")
        return f"<Corpus of {documents}, {tokens} and {words}, in {parts}>"
