"""Joins of a space's documents with each other: their results, and the texts that they miss."""

from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.rows import Name, Rows
from firth.engine.search.metrics import MetricName, check_metric
from firth.messages import counted, excerpts, warn
from firth.results.ranking import Ranking, best_first, named, ranking_of
from firth.results.records import Pair
from firth.spaces.space import Space, compared_rows
from firth.text.corpus.corpus import Corpus


class JoinOptions(TypedDict):
    """The arguments that `pairs` and `clusters` share."""

    threshold: float
    metric: MetricName
    groups: Any


def named_pairs(space: Space, both: sparse.csr_array, metric: MetricName) -> Ranking[Pair]:
    """Return the result of `firth.pairs` on a space by name: once a pair, if it is symmetric."""
    _warn_of_empty(space, metric)
    measure = check_metric(metric)
    pairs = sparse.triu(both, 1) if measure.symmetric else both.tocoo()
    order = best_first(-pairs.data if measure.is_distance else pairs.data, None)
    first, second = (named(space.row_names.names, rows[order]) for rows in pairs.coords)
    return ranking_of(Pair, first, second, pairs.data[order].tolist())


def named_clusters(space: Space, labels: Array, metric: MetricName) -> list[list[Name]]:
    """Return the result of `firth.clusters` by name, without the rows that stand alone."""
    _warn_of_empty(space, metric)
    names, rows = space.row_names.names, np.flatnonzero(np.bincount(labels)[labels] > 1)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    members, starts = list(named(names, rows)), np.flatnonzero(labels[rows] == rows).tolist()
    return [members[first:stop] for first, stop in pairwise([*starts, len(rows)])]


def _warn_of_empty(space: Space, metric: MetricName) -> None:
    """Say which documents a join cannot tell apart, since their rows are all zeros."""
    rows = compared_rows(space, metric)
    is_empty = np.diff(rows.indptr) == 0 if sparse.issparse(rows) else ~rows.any(axis=1)
    is_distance = metric == "euclidean"
    if np.count_nonzero(is_empty) >= (2 if is_distance else 1):
        empty = list(named(space.row_names.names, np.flatnonzero(is_empty)))
        outcome = "they pass for copies" if is_distance else "not even a copy can match them"
        noun = "term" if sparse.issparse(rows) else "dimension"
        warn(
            f"no {noun} has any weight in {len(empty):,} of {counted(len(space), 'document')}, "
            f"so {outcome}: {excerpts(empty)}"
        )


def short_texts(corpus: Corpus) -> Corpus | None:
    """Return the documents that have words but no n-gram, each with all its words as one token.

    They share nothing with the others, so they can be compared apart. The corpus needs its text.
    """
    analyzer = corpus.tokenization.analyzer
    if analyzer is None or corpus.contents.text is None:
        return None
    empty = np.flatnonzero(np.diff(corpus.offsets) == 0).tolist()
    texts = {row: " ".join(analyzer.words(corpus.text(Rows([row])))).strip() for row in empty}
    if not (rows := [row for row, text in texts.items() if text]):
        return None
    return Corpus.from_tokens(
        ([texts[row]] for row in rows),
        names=[corpus.names[row] for row in rows],
        labels=corpus.labels.take(np.array(rows)),
    )
