"""Number tokens that are already split, just as they are."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.engine.core.columns import as_list
from firth.engine.core.threads import map_ahead
from firth.errors import InvalidTypeError, InvalidValueError
from firth.kernels.text.hash_table import Spans
from firth.messages import excerpt
from firth.text.encode import blocks
from firth.text.encode.interning import SharedLexicon
from firth.text.encode.lexicon import spans_of
from firth.text.encode.scanning import utf8
from firth.text.encode.streams import Encoded, Reading, collect


def encode_tokens(token_lists: Iterable[Iterable[str]], reading: Reading) -> Encoded:
    """Number the tokens of one list a document."""
    shared = SharedLexicon()
    chunks = map_ahead(lambda job: shared.encode(*job), _token_spans(token_lists), reading.threads)
    return Encoded(*collect(chunks, reading), shared.lexicon)


def _token_spans(token_lists: Iterable[Iterable[str]]) -> Iterator[tuple[Spans, Array]]:
    """Yield the tokens of whole documents, about a block of them at a time."""
    tokens: list[str] = []
    ends: list[int] = []
    for position, document in enumerate(token_lists):
        if type(document) is not list:
            document = _listed(position, document)
        tokens.extend(document)
        ends.append(len(tokens))
        if 8 * (len(tokens) + len(ends)) >= blocks.BLOCK_SIZE:
            yield _checked_spans(tokens, ends, position + 1)
            tokens, ends = [], []
    if ends:
        yield _checked_spans(tokens, ends, position + 1)


def _listed(position: int, document: Any) -> list[Any]:
    document = document.as_py() if hasattr(document, "as_py") else document  # Arrow's scalar
    if isinstance(document, str):
        raise InvalidTypeError(
            f"token_lists must hold lists of tokens, but position {position} holds the string "
            f"{excerpt(document)}; write [text.split() for text in texts], or use Corpus.from_texts"
        )
    check_iterable(f"position {position} of token_lists", document, "tokens")
    return as_list(document)


def _checked_spans(tokens: list[str], ends: list[int], stop: int) -> tuple[Spans, Array]:
    try:
        return spans_of(tokens, "strict"), np.array(ends, np.int64)
    except (TypeError, UnicodeEncodeError):
        at = next(at for at, token in enumerate(tokens) if not _is_text(token))
    position = stop - len(ends) + np.searchsorted(ends, at, "right")
    raise (InvalidValueError if isinstance(tokens[at], str) else InvalidTypeError)(
        f"token_lists must hold strings of valid Unicode, but the list at position {position} "
        f"holds {excerpt(tokens[at])}"
    )


def _is_text(token: object) -> bool:
    return isinstance(token, str) and utf8(token).decode() == token
