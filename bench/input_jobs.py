"""Search inputs as they come, each against firth on the same rows in their easiest form."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse

import firth
from bench.answers import TOLERANCE
from bench.contests import Contest, Job, group


class Calls(NamedTuple):
    hard: Any
    easy: Any
    groups: Any = None
    """Those that only the hard call has."""


def same_answer(calls, ours, theirs):
    if not sparse.issparse(ours):
        assert_allclose(ours.scores, theirs.scores, atol=TOLERANCE / 100)
        return
    if calls.groups is not None:
        theirs = theirs.tocoo()
        theirs.data *= calls.groups[theirs.row] == calls.groups[theirs.col]
    assert ours.nnz
    assert abs(ours - theirs).max() < TOLERANCE / 100


def unsorted(inputs):
    """Rows in the order of scikit-learn's ``fit_transform``, which is that of no column."""
    x = inputs.documents
    x = x[:, np.random.default_rng(0).permutation(x.shape[1])]
    return Calls(*(partial(firth.pairs, each, threshold=0.9) for each in (x, x.sorted_indices())))


def wide_groups(inputs):
    """Each tenth row is a copy of the one before."""
    x = inputs.uniform(400_000, 8_000_000, per_row=25).tocsr()
    rows = np.arange(x.shape[0])
    find = partial(firth.pairs, x[rows - (rows % 10 == 1)], threshold=0.5)
    return Calls(partial(find, groups=rows // 250), find, rows // 250)


def small_groups(inputs):
    x = inputs.uniform(1_000_000, 2_000, per_row=10).tocsr()
    find = partial(firth.topk, x, k=2, groups=np.arange(x.shape[0]) // 3)
    return Calls(partial(find, memory="300MB"), find)


def large_k(inputs):
    x = np.random.default_rng(0).standard_normal((inputs.scaled(6_000), 32), np.float32)
    find = partial(firth.topk, x, k=1_000)
    return Calls(partial(find, memory="30MB"), find)


EASY = {"firth, ordinary": lambda calls, threads: partial(calls.easy, threads=threads)}
INPUT = Contest(lambda calls, threads: partial(calls.hard, threads=threads), EASY, same_answer)

JOBS = group(
    "Hard shapes and filters",
    Job("unsorted", "pairs from 0.9, unsorted rows", INPUT, unsorted),
    Job("groups_wide", "pairs in groups of 250, among 8 million columns", INPUT, wide_groups),
    Job("groups_limited", "a million rows in groups of 3, under 300MB", INPUT, small_groups),
    Job("k_limited", "top 1,000 of 6,000 rows, under 30MB", INPUT, large_k),
)
