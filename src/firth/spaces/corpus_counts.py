"""Get the counts for a space from a corpus: in memory, under a limit, or from a cluster."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

from firth.engine.core.memory import Memory, parse_memory
from firth.engine.core.threads import Progress
from firth.engine.count.counting import cooccurrence
from firth.engine.count.tokens import Decay, WindowLike
from firth.kernels.compiler.jit import Array
from firth.spaces.space import check_corpus
from firth.text.corpus import Corpus
from firth.text.encode.renumbering import Segment, join
from firth.text.storage import spool_segment
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary


@runtime_checkable
class RemoteCorpus(Protocol):
    """A `firth.dask.Corpus`, which this layer may not import. Its counts must be gathered."""

    vocabulary: Vocabulary
    names: Sequence[Hashable]
    tokenizer: Tokenizer

    def __len__(self) -> int: ...
    def _renumbered(self, new_ids: Array, words: Vocabulary) -> Self: ...
    def cooccurrence(
        self, window: WindowLike, *, decay: Decay, progress: Progress | None
    ) -> Any: ...
    def document_term(self, *, progress: Progress | None) -> Any: ...


AnyCorpus: TypeAlias = Corpus | RemoteCorpus


def check_source(corpus: object, memory: Memory | None) -> None:
    """Check the ``corpus`` and ``memory`` arguments of ``fit``."""
    if not isinstance(corpus, RemoteCorpus):
        check_corpus(corpus)
    if memory is not None:
        parse_memory(memory)


def count_windows(
    corpus: AnyCorpus,
    chosen: tuple[Array, Vocabulary],
    window: WindowLike,
    decay: Decay,
    memory: Memory | None,
    threads: int,
    progress: Progress | None,
) -> Any:
    """Return the word-word counts of a corpus under new ids and their words."""
    if not isinstance(corpus, Corpus):
        counts = corpus._renumbered(*chosen).cooccurrence(window, decay=decay, progress=progress)
        return counts.gather()
    segment = Segment(corpus.tokens, corpus.offsets, chosen[0])
    ids, offsets = join([segment], threads) if memory is None else spool_segment(segment, threads)
    options: dict[str, Any] = {"memory": memory, "threads": threads, "progress": progress}
    return cooccurrence(
        ids, window, offsets=offsets, n_types=len(chosen[1]), decay=decay, **options
    )


def count_terms(
    corpus: AnyCorpus, memory: Memory | None, threads: int, progress: Progress | None
) -> Any:
    """Return the document-term counts of a corpus."""
    if isinstance(corpus, Corpus):
        return corpus.document_term(memory=memory, threads=threads, progress=progress)
    return corpus.document_term(progress=progress).gather()
