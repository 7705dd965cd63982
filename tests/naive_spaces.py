"""Slow, obvious references for association, collocations and the spaces."""

import math
from collections import Counter

import numpy as np

MEASURES = ("pmi", "npmi", "t", "dice", "llr", "chi2", "signed_llr", "logdice")


def score(measure, together, first, second, total):
    """The textbook formula, for a pair that was seen."""
    expected = first * second / total
    if measure == "pmi":
        return math.log2(together / expected)
    if measure == "npmi":
        return math.log(together / expected, total / together) if together < total else 1.0
    if measure == "t":
        return (together - expected) / math.sqrt(together)
    if measure == "dice":
        return 2 * together / (first + second)
    if measure == "logdice":
        return 14 + math.log2(2 * together / (first + second))
    if measure == "signed_llr":
        return math.copysign(score("llr", together, first, second, total), together - expected)
    observed = [together, first - together, second - together, total - first - second + together]
    margins = [(r, c) for r in (first, total - first) for c in (second, total - second)]
    cells = [(o, r * c / total) for o, (r, c) in zip(observed, margins, strict=True)]
    if measure == "llr":
        return 2 * sum(o * math.log(o / e) for o, e in cells if o)
    return sum((o - e) ** 2 / e for o, e in cells if e)


def association(table, measure):
    table = np.asarray(table, float)
    scores = np.zeros(table.shape)
    for i, j in np.argwhere(table):
        scores[i, j] = score(measure, table[i, j], table[i].sum(), table[:, j].sum(), table.sum())
    return scores


def collocations(documents, span, measure, min_count):
    """The count and the score of each pair."""
    words = Counter(word for document in documents for word in document)
    pairs = Counter(
        (first, second)
        for document in documents
        for at, first in enumerate(document)
        for second in document[at + 1 : at + 1 + span]
    )
    found = {}
    for (first, second), count in pairs.items():
        table = count / span, words[first], words[second], words.total()
        if measure in ("llr", "chi2", "signed_llr"):
            row = sum(n for (word, _), n in pairs.items() if word == first)
            column = sum(n for (_, word), n in pairs.items() if word == second)
            table = count, row, column, pairs.total()
        if count >= min_count:
            found[first, second] = count, score(measure, *table)
    return found


def window_counts(documents, words, weights):
    """Word-word counts with a weight for each distance, after unknown words close up."""
    table = np.zeros((len(words), len(words)))
    for document in documents:
        ids = [words.index(word) for word in document if word in words]
        for distance, weight in enumerate(weights, 1):
            for left, right in zip(ids, ids[distance:], strict=False):
                table[left, right] += weight
                table[right, left] += weight
    return table


def ppmi(table, alpha, shift=1):
    contexts = table.sum(axis=0) ** alpha
    ratio = table / np.outer(table.sum(axis=1), contexts / contexts.sum())
    return np.log2(np.maximum(ratio / shift, 1))


def cosines(a, b):
    a, b = (x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-300) for x in (a, b))
    return a @ b.T


def analogy(vectors, a, b, c, method):
    """Every other row and its score, best first."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    if method == "add":
        scores = cosines(unit, unit[[b]] - unit[a] + unit[c])[:, 0]
    else:
        near = (unit @ unit.T + 1) / 2
        scores = near[b] * near[c] / (near[a] + 1e-6)
    return [(row, scores[row]) for row in np.argsort(-scores) if row not in (a, b, c)]
