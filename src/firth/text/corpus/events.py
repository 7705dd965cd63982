"""A corpus from a log of events: a document for each user, basket or patient."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.columns import Column, Factor, as_list
from firth.engine.core.matrices import offsets_of
from firth.engine.count.times import as_times, stored_dtype
from firth.errors import InvalidTypeError, InvalidValueError
from firth.messages import excerpt
from firth.text.corpus import numbering
from firth.text.corpus.contents import Contents, Draft
from firth.text.corpus.labels import Labels
from firth.text.corpus.storage import assembled
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.streams import Encoded
from firth.text.io.options import ColumnKey, checked_key
from firth.text.io.tables.columns import read_columns
from firth.text.tokenizer.tokenization import Tokenization


def read_events(
    given: Any,
    document: ColumnKey,
    item: ColumnKey,
    time: ColumnKey | None,
    threads: int,
) -> Contents:
    """Gather the items of each document, by time or else in the table's order."""
    keys = {"document": document, "item": item} | ({} if time is None else {"time": time})
    table = read_columns(given, {name: checked_key(name, key) for name, key in keys.items()})
    documents, items = (_complete(key, table[key]) for key in (document, item))
    times = None if time is None else _times(time, table[time])
    if times is None:
        order = np.argsort(documents.codes, kind="stable")
    else:
        order = np.lexsort((times, documents.codes))
    words, lexicon = [_word(item, value) for value in items.values], Lexicon(len(items.values))
    tokens = lexicon.add(spans_of(words))[items.codes[order]]
    offsets = offsets_of(np.bincount(documents.codes.astype(np.int64)))
    ids, vocabulary = numbering.of_encoded(Encoded(tokens, offsets, lexicon), None, True, threads)
    rules = Tokenization(integers=all(word.removeprefix("-").isdecimal() for word in words))
    contents = Contents(tokens, offsets, vocabulary, rules, list(documents.values), Labels())
    contents = contents._replace(times=None if times is None else frozen(times[order]))
    return assembled(Draft.renumbering(contents, ids), None, threads)


def _complete(key: ColumnKey, values: Any) -> Factor:
    column = Column.of(f"the column {key!r}", values).factorized
    if (missing := column.missing).any():
        raise InvalidValueError(
            f"the column {key!r} is empty in {missing.sum():,} of its rows, first in row "
            f"{missing.argmax():,}, counted from 0; drop those rows or fill them"
        )
    return column


def _word(key: ColumnKey, item: Any) -> str:
    if isinstance(item, float) and item.is_integer() and abs(item) < 2**53:
        item = int(item)  # pandas makes floats of integers that once had a missing one among them
    if isinstance(item, bool) or not isinstance(item, str | int):
        raise InvalidTypeError(
            f"the column {key!r} must hold strings or integers, not {excerpt(item)}"
        )
    return str(item)


def _times(key: ColumnKey, values: Any) -> Array:
    """Return numbers or dates, which a text file spells as decimals or by ISO 8601."""
    name = f"the column {key!r}"
    if any(isinstance(value, str) for value in as_list(values[:1])):
        spelled = _complete(key, values)
        times = as_times(name, _parsed(name, spelled))[spelled.codes]
    else:
        times = as_times(name, values)
    return times.astype(stored_dtype(times.dtype), copy=False)


def _parsed(name: str, spelled: Factor) -> list[Any]:
    parsers: list[Callable[[Any], Any]] = [int, float, datetime.datetime.fromisoformat]
    furthest = 0
    for parse in parsers:
        parsed: list[Any] = []
        try:
            parsed.extend(map(parse, spelled.values))
        except (ValueError, TypeError):
            furthest = max(furthest, len(parsed))
            continue
        if len({getattr(time, "tzinfo", None) is None for time in parsed}) > 1:
            raise InvalidValueError(f"{name} has times both with and without a zone")
        return parsed
    raise InvalidValueError(
        f"{name} must hold numbers, or dates such as 2024-05-31 or 2024-05-31T14:00, but row "
        f"{np.argmax(spelled.codes == furthest):,}, counted from 0, has "
        f"{excerpt(spelled.values[furthest])}; parse it in a data frame, and pass that"
    )
