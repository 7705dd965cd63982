"""Get the counts for a space from a corpus: in memory, under a limit, or from a cluster."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import check_kind
from firth.engine.core.first_job import prepare_for_neighbors
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Progress
from firth.engine.count.counting import count_terms, count_windows
from firth.engine.count.tokens import Decay, WindowLike
from firth.text.corpus.corpus import Corpus
from firth.text.corpus.labels import Labels
from firth.text.corpus.storage import spool_segment
from firth.text.encode.renumbering import Segment, join
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.vocabulary import Vocabulary

_DTYPE = np.dtype(np.float32)


@runtime_checkable
class RemoteCorpus(Protocol):
    """A `firth.dask.Corpus`, which this layer may not import. Its counts must be gathered."""

    vocabulary: Vocabulary
    names: Sequence[Hashable]
    labels: Labels
    tokenization: Tokenization
    shards: Any

    def __len__(self) -> int: ...
    def document_term(self, *, progress: Progress | None) -> Any: ...


AnyCorpus: TypeAlias = Corpus | RemoteCorpus


class Numbering(NamedTuple):
    """The words that are counted, the new id of each word of a corpus, and whether its gaps go."""

    new_ids: Array
    words: Vocabulary
    close_gaps: bool


def check_corpus(corpus: object, argument: str = "corpus", *, remote: bool = False) -> None:
    """Check an argument that must be a corpus: on this machine, unless it may be ``remote``."""
    advice = "; make one with Corpus.from_texts, from_tokens or from_files"
    check_kind(argument, corpus, AnyCorpus if remote else Corpus, "a Corpus", advice)


def times_for(corpus: AnyCorpus, window: WindowLike) -> Array | None:
    """Return the times of the tokens, if a window is a span of time."""
    return corpus.contents.times_for(window) if isinstance(corpus, Corpus) else None


def window_counts(
    corpus: AnyCorpus,
    numbering: Numbering,
    window: WindowLike,
    decay: Decay,
    resources: Resources,
) -> csr_array:
    """Return the word-word counts of a corpus under new ids."""
    (new_ids, words, close_gaps), (threads, limit, progress) = numbering, resources
    if not isinstance(corpus, Corpus):
        shards = corpus.shards.renumbered(new_ids, len(words), close_gaps=close_gaps)
        return shards.cooccurrence(window, decay, _DTYPE, progress).gather()
    prepare_for_neighbors(len(corpus.tokens), resources)
    segment = Segment(corpus.tokens, corpus.contents.offsets_for(window), new_ids, close_gaps)
    ids, offsets = join([segment], threads) if limit is None else spool_segment(segment, threads)
    times = times_for(corpus, window)
    return count_windows(ids, offsets, len(words), window, decay, _DTYPE, resources, times)


def term_counts(corpus: AnyCorpus, resources: Resources) -> csr_array:
    """Return the document-term counts of a corpus."""
    if isinstance(corpus, Corpus):
        prepare_for_neighbors(len(corpus.tokens), resources)
        return count_terms(corpus.tokens, corpus.offsets, len(corpus.vocabulary), _DTYPE, resources)
    return corpus.document_term(progress=resources.progress).gather()
