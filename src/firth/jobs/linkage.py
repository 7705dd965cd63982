"""Match the records of one table with those of another."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import pairwise, starmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import flag, positive_number
from firth.engine.core.columns import Column, check_comparable
from firth.engine.core.threads import Progress
from firth.engine.search.api import topk
from firth.engine.search.options import check_options
from firth.engine.search.results import Neighbors, used_slots
from firth.engine.weight.weighting import normalize, tfidf
from firth.errors import Argument, InvalidValueError
from firth.messages import excerpt, warn
from firth.pickling import public
from firth.results.ranking import Ranking, best_first, named, ranking_of
from firth.text.corpus.corpus import Corpus
from firth.text.io.options import ColumnKey, checked_key, checked_keys
from firth.text.io.tables.columns import read_columns, trimmed
from firth.text.tokenizer.tokenizer import Tokenizer

Fields: TypeAlias = ColumnKey | Sequence[ColumnKey] | Mapping[ColumnKey, float]
Columns: TypeAlias = dict[ColumnKey, Any]
Search: TypeAlias = Callable[..., Neighbors]

_TRIGRAMS = Tokenizer(analyzer="char", ngrams=(3, 3), strip_accents=True)
_INSIDE_A_WORD = re.compile(r"[-./'’_‐‑](?<=\w.)(?=\w)")  # so that KX-TG1032 is KXTG1032
_FIRST_K, _MOST_SLOTS = 8, 1 << 23  # for all the rows that are still without a partner


@public
class Link(NamedTuple):
    """Two records that probably describe one thing.

    Attributes:
        left: The name of the record in the left table, or its row number.
        right: Likewise, in the right table.
        score: The cosine of their weighted trigrams.
    """

    left: Hashable
    right: Hashable
    score: float


@public
def link(
    left: Any,
    right: Any,
    *,
    on: Fields,
    name_column: ColumnKey | None = None,
    k: int = 1,
    threshold: float | None = None,
    groups: ColumnKey | None = None,
    one_to_one: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Ranking[Link]:
    """Find, for each record of one table, the records of another that are most like it.

    Each field becomes its set of character trigrams, weighed by one idf over both tables, and
    without case, accents or the punctuation inside words. The fields are added up at the lengths
    of their weights, so a model number still meets itself in another field.

    Args:
        left: A data frame, or one or more CSV, TSV, JSON or Parquet files.
        right: Another, with the same columns.
        on: The column to compare, a list of them, or a mapping from columns to their weights.
        name_column: The column that names each record; by default records go by their row numbers.
        k: How many records to find for each of ``left``.
        threshold: The lowest score to report. By default any shared trigram will do.
        groups: A column in which two records must agree, unless either leaves it blank.
        one_to_one: Use no record twice. The best pair is taken first, then the best of those that
            are left, and so on.

    Returns:
        ``(left, right, score)`` for each pair, best first.

    Raises:
        InvalidValueError: A column is missing, an option is out of range, or the two tables hold
            their groups in different types.

    >>> import pandas
    >>> typed = pandas.DataFrame({"firm": ["Millar Brothers", "Muller and Sons"]})
    >>> register = pandas.DataFrame({"firm": ["Müller & Sons Ltd", "Miller Brothers Ltd"]})
    >>> [pair[:2] for pair in link(typed, register, on="firm")]
    [(0, 1), (1, 0)]
    """
    search = check_options(k=k, threshold=threshold, threads=threads, progress=progress)
    if flag("one_to_one", one_to_one) and search.k > 1:
        raise InvalidValueError(Argument("k", k), " cannot go with ", Argument("one_to_one", True))
    weights, others = _weights(on), {"name_column": name_column, "groups": groups}
    keys = {name: checked_key(name, key) for name, key in others.items() if key is not None}
    tables = [read_columns(table, {"on": list(weights), **keys}) for table in (left, right)]

    sides = _sides(tables, weights, groups, search.threads)
    nearest = partial(topk, threshold=threshold, threads=search.threads, progress=progress)
    if one_to_one:
        rows, partners, scores = _assigned(*sides, nearest)
    else:
        most = min(search.k, max(len(sides[1].groups), 1))
        rows, partners, scores = used_slots(_nearest(*sides, most, nearest))
    order = best_first(scores, None)
    left_names, right_names = (
        range(len(side.groups)) if name_column is None else _column(table, name_column).listed
        for table, side in zip(tables, sides, strict=True)
    )
    names = named(left_names, rows[order]), named(right_names, partners[order])
    return ranking_of(Link, *names, scores[order].tolist())


def _weights(on: Fields) -> dict[ColumnKey, float]:
    keys = checked_keys("on", list(on) if isinstance(on, Mapping) else on)
    if not keys or len(set(keys)) < len(keys):
        raise InvalidValueError(Argument("on"), " must name at least one column, and each once")
    return {
        key: positive_number(f"the weight of {key!r}", on[key]) if isinstance(on, Mapping) else 1.0
        for key in keys
    }


class _Side(NamedTuple):
    vectors: csr_array
    groups: Array
    """The number of each record's group, or -1 if it may be in any."""

    def take(self, rows: Array) -> "_Side":
        return (
            self if len(rows) == len(self.groups) else _Side(self.vectors[rows], self.groups[rows])
        )


def _column(table: Columns, key: ColumnKey) -> Column:
    return Column.of(f"the column {key!r}", table[key])


def _sides(
    tables: list[Columns], weights: dict[ColumnKey, float], groups: ColumnKey | None, threads: int
) -> tuple[_Side, _Side]:
    vectors, size = _vectors(tables, weights, threads), len(tables[0][next(iter(weights))])
    ids = np.full(vectors.shape[0], -1)
    if groups is not None:
        values = [_column(table, groups).factorized for table in tables]
        check_comparable(f"the column {groups!r}", *values)
        both = Column.joined(values)
        both = Column([_tidy(value) for value in both.values], both.codes).factorized
        ids = np.where(both.missing, -1, both.codes.astype(np.int64))
        ours, theirs = (side[side >= 0] for side in np.split(ids, [size]))
        if len(ours) and len(theirs) and not np.isin(ours, theirs).any():
            first, second = (excerpt(both.values[side[0]]) for side in (ours, theirs))
            warn(f"the tables share no {groups!r}: one has {first}, and the other {second}")
    return _Side(vectors[:size], ids[:size]), _Side(vectors[size:], ids[size:])


def _vectors(tables: list[Columns], weights: dict[ColumnKey, float], threads: int) -> csr_array:
    """Return a row for each record of both tables."""
    columns = (_column(table, key) for key in weights for table in tables)
    cells = [_text(value) for column in columns for value in column.listed]
    counts = Corpus.from_texts(cells, tokenizer=_TRIGRAMS, threads=threads).document_term()
    weighed = tfidf(counts, tf="binary", idf="smooth", inplace=True, threads=threads)
    unit: csr_array = normalize(weighed, inplace=True, threads=threads)
    if len(weights) == 1:
        return unit
    size, heaviest = len(cells) // len(weights), max(weights.values())
    fields = enumerate(weights.values())
    return sum(unit[at * size : (at + 1) * size] * (weight / heaviest) for at, weight in fields)


def _text(value: object) -> str:
    """Spell a cell as a file would. pandas holds days as times."""
    text = "" if value is None else str(value).removesuffix(" 00:00:00")
    return _INSIDE_A_WORD.sub("", _whole(text))


def _tidy(group: Hashable) -> Hashable:
    return _whole(trimmed(group)) if isinstance(group, str) else group


def _whole(text: str) -> str:
    """Undo what pandas does to a column of integers in which some are missing."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def _nearest(left: _Side, right: _Side, k: int, search: Search) -> Neighbors:
    """Search within the groups, and apart from that among the records that have none."""
    blank, any_group = left.groups < 0, right.groups < 0
    indices, scores = np.full((len(blank), 2 * k), -1), np.full((len(blank), 2 * k), -np.inf, "f4")
    searches = [(blank, any_group | True, 0), (~blank, any_group, 0), (~blank, ~any_group, 1)]
    for queries, candidates, by_group in searches:
        rows, others = np.flatnonzero(queries), np.flatnonzero(candidates)
        if len(rows) and len(others):
            x, y = left.take(rows), right.take(others)
            groups = (x.groups, y.groups) if by_group else None
            found = search(x.vectors, y.vectors, k=k, groups=groups)
            slots = rows, slice(by_group * k, (by_group + 1) * k)
            indices[slots], scores[slots] = np.append(others, -1)[found.indices], found.scores
    if blank.all():
        return Neighbors(indices[:, :k], scores[:, :k], len(any_group))
    best = np.lexsort((indices, -scores))[:, :k]
    indices, scores = (np.take_along_axis(table, best, 1) for table in (indices, scores))
    return Neighbors(indices, scores, len(any_group))


def _in_turns(left: _Side, right: _Side, k: int, search: Search) -> Neighbors:
    """Like `_nearest`, but a row's nth copy skips n places, which will be taken before it."""
    x, copies = left.vectors, dict[Hashable, list[int]]()
    for row, span in enumerate(starmap(slice, pairwise(x.indptr))):
        key = left.groups[row], x.indices[span].tobytes(), x.data[span].tobytes()
        copies.setdefault(key, []).append(row)
    by_size: dict[int, list[list[int]]] = {}  # so that few lists are far longer than they need be
    for rows in copies.values():
        by_size.setdefault(len(rows).bit_length() // 4, []).append(rows)
    shape, size = (len(left.groups), k), len(right.groups)
    indices, scores = np.full(shape, -1), np.full(shape, -np.inf, np.float32)
    for sets in by_size.values():
        firsts = np.array([rows[0] for rows in sets])
        found = _nearest(left.take(firsts), right, k + min(max(map(len, sets)), size) - 1, search)
        turns = [(row, at, n) for at, rows in enumerate(sets) for n, row in enumerate(rows[:size])]
        row, at, n = np.transpose(turns)
        places = at[:, None], n[:, None] + np.arange(k)
        indices[row], scores[row] = found.indices[places], found.scores[places]
    return Neighbors(indices, scores, size)


def _assigned(left: _Side, right: _Side, search: Search) -> tuple[Array, Array, Array]:
    """Take pairs best first from all that there are, though only the top k of each row are found.

    A row whose k are all taken may have a further one, at up to its last score. So only the pairs
    that come before that are sure, and the other rows are searched again, for more. Where many
    still compete, the tables take turns to ask, since either may be the one that holds copies.
    """
    sides, (rows, free) = [left, right], (np.arange(len(side.groups)) for side in (left, right))
    taken, k = [(rows[:0], free[:0], np.zeros(0, np.float32))], _FIRST_K
    while len(rows) and len(free):
        if len(taken) > 2 and len(rows) > k:
            sides, rows, free = sides[::-1], free, rows
        if len(taken) > 1:
            k = max(min(8 * k, _MOST_SLOTS // len(rows)), _FIRST_K)
        find = _in_turns if len(taken) > 1 else _nearest
        found = find(sides[0].take(rows), sides[1].take(free), min(k, len(free)), search)
        chosen = found.one_to_one()
        partners, own = chosen.indices[:, 0], chosen.scores[:, 0]
        lasts = np.where((partners >= 0) | (k >= len(free)), -np.inf, found.scores[:, -1])
        doubt = lasts.argmax()
        sure = (own > lasts[doubt]) | (own == lasts[doubt]) & (rows < rows[doubt]) & (partners >= 0)
        ends = rows[sure], free[partners[sure]]
        taken.append((*(ends if sides[0] is left else ends[::-1]), own[sure]))
        if lasts[doubt] == -np.inf:
            break
        rows, free = rows[~sure & (found.indices[:, 0] >= 0)], np.delete(free, partners[sure])
    rows, partners, scores = map(np.concatenate, zip(*taken, strict=True))
    order = np.argsort(rows)
    return rows[order], partners[order], scores[order]
