"""Whole jobs, from texts to the answer that a user wants."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from rensa import RMinHash, RMinHashLSH
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import firth
from bench.contests import Contest, Job, group
from bench.inputs import evenly, split

SHINGLE, JACCARD = 5, 0.8
PERMUTATIONS, BANDS = 128, 16  # 95% of the pairs at the threshold become candidates
BATCH = 1_000  # texts whose shingles are held at once


def shingle_counts(texts, threads):
    tokenizer = firth.Tokenizer(ngrams=(SHINGLE, SHINGLE))
    corpus = firth.Corpus.from_texts(texts, tokenizer=tokenizer, threads=threads)
    return firth.DocumentSpace.fit(corpus, weighting="count", threads=threads)


def clusters(inputs, threads):
    options = {"metric": "jaccard", "threads": threads}
    return lambda: shingle_counts(inputs.texts, threads).clusters(JACCARD, **options)


def shingles(text):
    words = split(text)
    return list(map(" ".join, zip(*(words[skip:] for skip in range(SHINGLE)), strict=False)))


def minhash_clusters(inputs, threads):
    """Keep the candidates whose signatures agree enough. It returns those pairs too."""

    def call():
        rows, signatures = [], []
        for first in range(0, len(inputs.texts), BATCH):
            sets = list(map(shingles, inputs.texts[first : first + BATCH]))
            rows += [row for row, each in enumerate(sets, first) if each]
            signatures += RMinHash.from_token_sets(list(filter(None, sets)), PERMUTATIONS, 0)
        index = RMinHashLSH(JACCARD, PERMUTATIONS, BANDS)
        index.insert_many(signatures)
        pairs = {
            (rows[a], rows[b])
            for a, candidates in enumerate(index.query_all(signatures))
            for b in candidates
            if a < b and signatures[a].jaccard(signatures[b]) >= JACCARD
        }
        return components(pairs, len(inputs.texts)), pairs

    return call


def components(pairs, n_rows):
    ends = np.array(list(pairs), int).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(ends)), (n_rows, n_rows))
    labels, members = connected_components(graph, directed=False)[1], {}
    for row in np.unique(ends).tolist():
        members.setdefault(labels[row], []).append(row)
    return list(members.values())


def exact_clusters(inputs, ours, theirs):
    """Judge by Python's sets: a sample of our pairs, and all that only MinHash has."""

    def jaccard(*rows):
        a, b = (set(shingles(inputs.texts[row])) for row in rows)
        return len(a & b) / len(a | b)

    scored = shingle_counts(inputs.texts, None).duplicates(JACCARD, metric="jaccard")
    true, (_, guessed) = {pair[:2] for pair in scored}, theirs
    assert ours == components(true, len(inputs.texts))
    sample = [scored[at] for at in evenly(len(scored), 2_000)]
    assert_allclose([jaccard(a, b) for a, b, _ in sample], [pair.score for pair in sample], 1e-6)
    assert_array_equal([jaccard(*pair) < JACCARD for pair in guessed - true], True)
    assert len(true & guessed) >= len(true) / 2
    missed, wrong = len(true - guessed), len(guessed - true)
    return {"note": f"misses {missed:,} of {len(true):,} pairs, and adds {wrong:,} false ones"}


def twelve_times_the_text(inputs, found):
    return 12 * sum(len(text.encode()) for text in inputs.texts)


CLUSTERS = Contest(clusters, {"rensa": minhash_clusters}, exact_clusters, twelve_times_the_text)

JOBS = group(
    "Pairs above a threshold",
    Job("near_duplicates", "texts to clusters, word 5-grams, Jaccard 0.8", CLUSTERS),
)
