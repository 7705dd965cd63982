"""Slow, obvious versions of the engine, on dense float64 tables. Nothing here imports firth."""

import math
from itertools import pairwise

import numpy as np


def cooccurrence(tokens, window, offsets, n_types, decay="flat"):
    if window is None:
        window = len(tokens)
    left, right = (window, window) if isinstance(window, int) else window
    radius = max(left, right)
    table = np.zeros((n_types, n_types))
    for start, stop in pairwise(offsets):
        for i in range(start, stop):
            for j in range(max(start, i - left), min(stop, i + right + 1)):
                if i != j and tokens[i] >= 0 and tokens[j] >= 0:
                    table[tokens[i], tokens[j]] += weight(decay, abs(i - j), radius)
    return table


def weight(decay, distance, radius):
    if decay == "flat":
        return 1
    if decay == "harmonic":
        return 1 / distance
    if decay == "linear":
        return (radius - distance + 1) / radius
    return decay[distance - 1]


def document_term(tokens, offsets, n_types):
    table = np.zeros((len(offsets) - 1, n_types))
    for document, (start, stop) in enumerate(pairwise(offsets)):
        for token in tokens[start:stop]:
            if token >= 0:
                table[document, token] += 1
    return table


def pmi(counts, alpha=1.0, shift=1.0, add_k=0.0, base=2.0):
    smoothed = counts + add_k
    contexts = smoothed.sum(axis=0) ** alpha
    table = np.zeros(counts.shape)
    for word, context in zip(*counts.nonzero(), strict=True):
        together = smoothed[word, context] / smoothed.sum()
        chance = smoothed[word].sum() / smoothed.sum() * contexts[context] / contexts.sum()
        table[word, context] = math.log(together / chance, base) - math.log(shift, base)
    return table


def idf(counts, scheme):
    n = len(counts)
    formula = {
        "log10": lambda df: math.log10(n / df),
        "ln": lambda df: math.log(n / df),
        "log2": lambda df: math.log2(n / df),
        "smooth": lambda df: math.log((1 + n) / (1 + df)) + 1,
    }[scheme]
    return np.array([formula(df) if df else 0.0 for df in (counts > 0).sum(axis=0)])


def tfidf(counts, tf, scheme):
    formula = {
        "log10": lambda n: math.log10(1 + n),
        "raw": lambda n: n,
        "binary": lambda n: 1,
        "sublinear": lambda n: 1 + math.log(n),
    }[tf]
    table = np.zeros(counts.shape)
    for cell in zip(*counts.nonzero(), strict=True):
        table[cell] = formula(counts[cell])
    return table * idf(counts, scheme)


def bm25(counts, k1, b):
    table = np.zeros(counts.shape)
    for document, term in zip(*counts.nonzero(), strict=True):
        n, df = counts[document, term], np.count_nonzero(counts[:, term])
        length = counts[document].sum() / counts.sum(axis=1).mean()
        rarity = math.log(1 + (len(counts) - df + 0.5) / (df + 0.5))
        table[document, term] = rarity * n / (n + k1 * (1 - b + b * length))
    return table


def normalize(table, norm="l2"):
    lengths = np.linalg.norm(table, ord={"l1": 1, "l2": 2}[norm], axis=1, keepdims=True)
    return table / np.where(lengths > 0, lengths, 1)


def cosine(a, b):
    return normalize(a) @ normalize(b).T


def scores(x, y, metric="cosine", shrink=0):
    if metric == "euclidean":  # negative, so that higher is better
        return -np.array([np.linalg.norm(y - row, axis=1) for row in x]).reshape(len(x), len(y))
    if metric in ("jaccard", "containment"):
        x, y = (x != 0).astype(float), (y != 0).astype(float)
    products = x @ y.T
    divisors = {
        "dot": np.ones_like(products),
        "cosine": np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1)) + shrink,
        "jaccard": np.add.outer(x.sum(axis=1), y.sum(axis=1)) - products + shrink,
        "containment": x.sum(axis=1, keepdims=True) + shrink,
    }[metric]
    return products / np.where(divisors, divisors, 1)


def admitted(x, y=None, threshold=None, among=None, exclude=None, groups=None, **metric):
    """Every score, with -inf for the pairs that a search must leave out."""
    others = x if y is None else y
    table = scores(x, others, **metric)
    if metric.get("metric") == "euclidean":
        counts = -table <= (np.inf if threshold is None else threshold * (1 + 1e-12))
    else:
        counts = table > 1e-12 if threshold is None else table >= threshold - 1e-12
        counts &= np.outer(x.any(axis=1), others.any(axis=1))
    if y is None:
        np.fill_diagonal(counts, False)
    if among is not None:
        counts &= np.isin(np.arange(len(others)), np.arange(len(others))[among])
    if hasattr(exclude, "toarray"):
        counts &= exclude.toarray() == 0
    elif exclude is not None:
        counts &= np.not_equal.outer(exclude, np.arange(len(others)))
    if groups is not None:
        counts &= np.equal.outer(*((groups, groups) if y is None else groups))
    return np.where(counts, table, -np.inf)


def clusters(table):
    """Hand the lowest label along the admitted pairs until nothing changes."""
    labels, table = np.arange(len(table)), np.maximum(table, table.T)
    while True:
        lowest = np.where(table > -np.inf, labels, labels[:, None]).min(axis=1, initial=len(table))
        if (np.minimum(lowest, labels) == labels).all():
            return labels
        labels = np.minimum(lowest, labels)


def top_k(table, k):
    """Each row's k largest entries and their columns, ties by lower column, padded with -1."""
    padded = np.hstack([table, np.full((len(table), k), -np.inf)])
    indices = np.argsort(-padded, axis=1, kind="stable")[:, :k]
    scores = np.take_along_axis(padded, indices, axis=1)
    return np.where(scores > -np.inf, indices, -1), scores
