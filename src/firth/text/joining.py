"""Work out what several corpora become when they are joined."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from firth.errors import InvalidValueError
from firth.text.encode import numbering
from firth.text.encode.renumbering import Segment
from firth.text.names import joined_names
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from firth.text.corpus import Corpus


def plan_join(
    parts: "list[Corpus]", threads: int
) -> tuple[list[Segment], Vocabulary, list[Hashable] | None, Tokenizer | None]:
    """Return the segments, words, names and tokenizer of the whole."""
    if not parts:
        raise InvalidValueError("corpora must hold at least one corpus")
    tokenizer = next((part.tokenizer for part in parts if part.tokenizer), None)
    for other in (part.tokenizer for part in parts):
        if other not in (None, tokenizer):
            raise InvalidValueError(
                f"corpora must share a tokenizer, but use {tokenizer} and {other}"
            )
    words = parts[0]._words._with_counts(None, None)
    segments = [Segment(part.tokens, part.offsets, None) for part in parts]
    if any(part._words != words for part in parts):
        tables, words = numbering.merged([part.vocabulary for part in parts], threads)
        segments = [old._replace(new_ids=ids) for old, ids in zip(segments, tables, strict=True)]
    return segments, words, joined_names([part.names for part in parts]), tokenizer
