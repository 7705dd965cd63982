"""What workers do to a shard or a block: plain functions, each on one thread.

An input may come from another worker, so its arrays are frozen again before a kernel sees them.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.matrices import csr_of
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Range
from firth.engine.count.row_plans import count_rows, plan_cooccurrence, plan_documents
from firth.engine.count.shards import plan_sum, undivided
from firth.engine.count.tokens import Decay, Tokens, WindowLike
from firth.engine.weight.fitted import Statistics, Weighting
from firth.engine.weight.transform import Counts
from firth.text.corpus import numbering, reading
from firth.text.corpus.contents import Contents, counted_words
from firth.text.corpus.reading import Described, Encoding
from firth.text.encode.renumbering import renumber
from firth.text.io.files import FileReader, Listing
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.vocabulary import Vocabulary


class Shard(NamedTuple):
    """Documents under a vocabulary of their own."""

    tokens: Tokens
    words: Vocabulary


def read_texts(texts: Iterable[str], rules: Tokenization) -> Shard:
    return _shard(reading.read_texts(texts, None, Described(), Encoding(rules, threads=1)))


def read_share(reader: FileReader, rules: Tokenization) -> tuple[Shard, Listing, Array | None]:
    """Return the documents, the texts that were read, and which of those each sentence is from."""
    reader = reader.over(reader.sources)  # a task may run again
    shard = _shard(reading.read_files(reader, Encoding(rules, threads=1)))
    return shard, reader.listing, None if reader.sentences is None else reader.sentences.parents


def _shard(contents: Contents) -> Shard:
    words = counted_words(contents, threads=1)
    return Shard(Tokens(contents.tokens, contents.offsets, len(words)), words)


def n_documents(shard: Shard) -> int:
    return len(shard.tokens.offsets) - 1


def merged(*vocabularies: Vocabulary) -> Vocabulary:
    return numbering.merged(list(vocabularies), threads=1)[1]


def recounted(words: Vocabulary, given: Vocabulary) -> Vocabulary:
    return numbering.under(words, given)[1]


def under(shard: Shard, words: Vocabulary, gaps: bool) -> Tokens:
    """Give a shard the ids of the whole corpus."""
    return renumbered(shard.tokens, numbering.ids_under(shard.words, words, gaps), len(words))


def renumbered(shard: Tokens, new_ids: Array, n_types: int, close_gaps: bool = False) -> Tokens:
    return Tokens(*renumber(shard.ids, shard.offsets, new_ids, 1, close_gaps=close_gaps), n_types)


def n_tokens(shard: Tokens) -> int:
    return len(shard.ids)


def count_terms(shard: Tokens, dtype: np.dtype[Any]) -> sparse.csr_array:
    return count_rows(plan_documents(_frozen(shard)), dtype, threads=1)


def _frozen(shard: Tokens) -> Tokens:
    return Tokens(frozen(shard.ids), frozen(shard.offsets), shard.n_types)


class RawSums(NamedTuple):
    """Rows of one shard's counts, still to be added to the others' and divided."""

    sums: sparse.csr_array
    ceiling: float
    divisor: float


def raw_sums(shard: Tokens, window: WindowLike, decay: Decay) -> RawSums:
    plan = plan_cooccurrence(_frozen(shard), window, decay, threads=1)
    return RawSums(count_rows(*undivided(plan), threads=1), plan.ceiling, plan.divisor)


def bounds(shard: RawSums) -> Array:
    return np.asarray(shard.sums.indptr, np.int64)


def rows(shard: RawSums, span: Range) -> RawSums:
    return shard._replace(sums=shard.sums[slice(*span)])


def add_up(*shards: RawSums, dtype: np.dtype[Any]) -> sparse.csr_array:
    stack = sparse.vstack([shard.sums for shard in shards], format="csr")
    ceiling = sum(shard.ceiling for shard in shards)
    plan = plan_sum(csr_of(stack, stack.dtype), shards[0].sums.shape, ceiling, shards[0].divisor)
    return count_rows(plan, dtype, threads=1)


def _counts(block: sparse.csr_array, weighting: Weighting) -> Counts:
    return Counts.check(block, Resources(threads=1), summed=weighting.uses_sums)


def statistics(block: sparse.csr_array, weighting: Weighting) -> Statistics:
    return weighting.statistics(_counts(block, weighting))


def weigh(block: sparse.csr_array, fitted: Weighting) -> sparse.csr_array:
    return fitted.apply(_counts(block, fitted))
