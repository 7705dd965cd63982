"""Work out what several corpora become when they are joined."""

from collections.abc import Sequence

from firth.errors import InvalidValueError
from firth.text.corpus.corpus_data import CorpusData, Parts, metadata_of, words_of
from firth.text.corpus.metadata import joined_metadata
from firth.text.encode import numbering
from firth.text.encode.renumbering import Segment
from firth.text.names import joined_names
from firth.text.vocabulary import recounted


def plan_join(corpora: Sequence[CorpusData], threads: int) -> Parts:
    """Return the parts of the whole."""
    if not corpora:
        raise InvalidValueError("corpora must hold at least one corpus")
    tokenizer = next((corpus.tokenizer for corpus in corpora if corpus.tokenizer), None)
    for other in (corpus.tokenizer for corpus in corpora):
        if other not in (None, tokenizer):
            raise InvalidValueError(
                f"corpora must share a tokenizer, but use {tokenizer} and {other}"
            )
    words = recounted(words_of(corpora[0]))
    segments = [Segment(corpus.tokens, corpus.offsets, None) for corpus in corpora]
    if any(words_of(corpus) != words for corpus in corpora):
        tables, words = numbering.merged([corpus.vocabulary for corpus in corpora], threads)
        segments = [old._replace(new_ids=ids) for old, ids in zip(segments, tables, strict=True)]
    names = joined_names([corpus.names for corpus in corpora])
    metadata = joined_metadata([(metadata_of(corpus), len(corpus)) for corpus in corpora])
    return Parts(segments, words, names, tokenizer, metadata)
