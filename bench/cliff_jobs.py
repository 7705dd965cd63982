"""Filters, and inputs that could trip a search up, each against firth on ordinary data."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse

import firth
from bench.answers import TOLERANCE
from bench.contests import Contest, Job, group
from bench.inputs import evenly


class Shape(NamedTuple):
    x: Any
    ordinary: Any
    options: dict = {}  # noqa: RUF012


def unusual(shape, threads):
    return partial(firth.topk, shape.x, threads=threads, **shape.options)


def ordinary(shape, threads):
    return partial(firth.topk, shape.ordinary, threads=threads)


def right_scores(shape, ours, _):
    """Compare some rows with a table of all their cosines."""
    rows, every = evenly(shape.x.shape[0], 50), np.arange(shape.x.shape[0])
    labels = shape.options.get("groups", np.zeros(len(every)))
    counts = (
        (labels[rows, None] == labels) & (rows[:, None] != every) & shape.options.get("among", True)
    )
    best = -np.sort(-firth.cosine(shape.x[rows], shape.x) * counts)[:, :10]
    assert_allclose(ours.scores[rows].clip(0), best.clip(0), atol=TOLERANCE / 100)


def normal(inputs):
    return np.random.default_rng(0).standard_normal((inputs.scaled(15_000), 100), np.float32)


def documents(inputs):
    return inputs.documents[evenly(inputs.documents.shape[0], inputs.scaled(15_000))]


def with_copies(x, noise=0):
    """Replace every third row by one of middling length, with its values changed by so much."""
    rows = np.arange(x.shape[0])
    rows[::3] = np.argsort((x != 0).sum(axis=1))[2 * len(rows) // 3]
    copies = x[rows]
    values = copies.data if sparse.issparse(x) else copies
    values *= 1 + noise * np.random.default_rng(1).standard_normal(values.shape, np.float32)
    return Shape(copies, x)


def with_long_rows(inputs, n_long):
    x = documents(inputs)
    x.data *= np.random.default_rng(1).choice([-1, 1], x.nnz)
    long = np.zeros((n_long, x.shape[1]), np.float32)
    long[:, :16_000] = np.random.default_rng(2).standard_normal(long[:, :16_000].shape)
    return Shape(sparse.vstack([x[n_long:], sparse.csr_array(long)], "csr"), x)


def filtered(x, name, n_groups):
    labels = np.random.default_rng(3).integers(n_groups, size=x.shape[0])
    return Shape(x, x, {name: labels == 0 if name == "among" else labels})


CLIFF = Contest(unusual, {"firth, ordinary": ordinary}, right_scores)

# fmt: off
JOBS = group(
    "Hard shapes and filters",
    Job("close", "dense, normal values plus 100", CLIFF,
        lambda i: Shape(normal(i) + 100, normal(i))),
    Job("copies_dense", "dense, a third are copies", CLIFF, lambda i: with_copies(normal(i))),
    Job("near_dense", "dense, a third are near copies", CLIFF,
        lambda i: with_copies(normal(i), 0.01)),
    Job("tied_dense", "dense, a third are copies but for rounding", CLIFF,
        lambda i: with_copies(normal(i), 1e-6)),
    Job("last_bits_dense", "dense, a third have cosines that differ in the last bits", CLIFF,
        lambda i: with_copies(normal(i), 1e-3)),
    Job("copies_sparse", "sparse, a third are copies", CLIFF, lambda i: with_copies(documents(i))),
    Job("near_sparse", "sparse, a third are near copies", CLIFF,
        lambda i: with_copies(documents(i), 0.01)),
    Job("long_row", "signed, one row of 16,000 values", CLIFF, lambda i: with_long_rows(i, 1)),
    Job("long_rows", "signed, five rows of 16,000 values", CLIFF, lambda i: with_long_rows(i, 5)),
    Job("among_sparse", "sparse, among a tenth", CLIFF,
        lambda i: filtered(documents(i), "among", 10)),
    Job("among_dense", "dense, among a tenth", CLIFF, lambda i: filtered(normal(i), "among", 10)),
    Job("groups_sparse", "sparse, in 10 groups", CLIFF,
        lambda i: filtered(documents(i), "groups", 10)),
    Job("groups_dense", "dense, in 10 groups", CLIFF, lambda i: filtered(normal(i), "groups", 10)),
    Job("groups_many", "sparse, in 1,000 groups", CLIFF,
        lambda i: filtered(documents(i), "groups", 1_000)),
)
# fmt: on
