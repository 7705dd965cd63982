"""Whole jobs, from texts to the answer that a user wants."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rensa import RMinHash, RMinHashLSH
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import firth
from bench.contests import Contest, Job, group
from bench.inputs import evenly, split

SHINGLE, JACCARD, GRAM = 5, 0.8, 8
PERMUTATIONS, BANDS = 128, 16  # 95% of the pairs at the threshold become candidates
BATCH = 1_000  # texts whose shingles are held at once


def shingle_counts(texts, threads):
    tokenizer = firth.Tokenizer(ngrams=(SHINGLE, SHINGLE))
    corpus = firth.Corpus.from_texts(texts, tokenizer=tokenizer, threads=threads)
    return firth.DocumentSpace.fit(corpus, weighting="count", threads=threads)


def deduplicated(inputs, threads):
    return lambda: firth.deduplicate(inputs.texts, threshold=JACCARD, threads=threads)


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
    stays = np.arange(len(ours))
    for cluster in components(true, len(inputs.texts)):
        stays[cluster] = cluster[0]
    short = {}
    for row, text in enumerate(inputs.texts):
        if len(text) < 1_000 and 0 < len(words := split(text)) < SHINGLE:
            stays[row] = short.setdefault(tuple(words), row)
    assert_array_equal(ours, stays)
    sample = [scored[at] for at in evenly(len(scored), 2_000)]
    assert_allclose([jaccard(a, b) for a, b, _ in sample], [pair.score for pair in sample], 1e-6)
    assert_array_equal([jaccard(*pair) < JACCARD for pair in guessed - true], True)
    assert len(true & guessed) >= len(true) / 2
    missed, wrong = len(true - guessed), len(guessed - true)
    return {
        "note": f"rensa misses {missed:,} of {len(true):,} pairs, and adds {wrong:,} false ones"
    }


def six_times_the_text(inputs, found):
    return 6 * sum(len(text.encode()) for text in inputs.texts)


class Overlap(NamedTuple):
    """Test sentences, and the documents to find them in."""

    tests: list[str]
    documents: list[str]

    @classmethod
    def of(cls, inputs):
        """Take TurkCorpus if it is at hand, and else stretches of the documents, some changed."""
        turk = Path(os.environ.get("FIRTH_DATA", ""), "turk-sentences.txt")
        if turk.exists() and inputs.scale == 1:
            return cls(turk.read_text("utf-8").splitlines(), inputs.texts)
        tests = [split(inputs.texts[row])[3:25] for row in evenly(len(inputs.texts), 2_000)]
        changed = ([*words[:-1], "exeunt"] if at % 3 else words for at, words in enumerate(tests))
        return cls([" ".join(words) for words in changed if len(words) >= GRAM], inputs.texts)


def contained(overlap, threads):
    return lambda: firth.contained(*overlap, threads=threads)


def python_sets(overlap, threads):
    def grams(text):
        words = split(text)
        return zip(*(words[skip:] for skip in range(GRAM)), strict=False)

    def call():
        tests, owners = [set(grams(text)) for text in overlap.tests], {}
        for test, own in enumerate(tests):
            for gram in own:
                owners.setdefault(gram, []).append(test)
        best, sought = {}, set(owners)
        for row, text in enumerate(overlap.documents):
            held = Counter(t for gram in sought.intersection(grams(text)) for t in owners[gram])
            for test, count in held.items():
                if (share := count / len(tests[test])) >= 0.8 and share > best.get(test, (0, 0))[1]:
                    best[test] = row, share
        return sorted((test, *found) for test, found in best.items())

    return call


def same_containment(overlap, ours, theirs):
    found = [hit for hit in ours.pairs() if len(split(overlap.tests[hit[0]])) >= GRAM]
    assert_allclose(found, theirs, 1e-6)
    whole = sum(share == 1 for _, _, share in found)
    return {"note": f"{whole:,} of {len(overlap.tests):,} test sentences lie whole in a document"}


def name_tables(inputs):
    """Two tables of the same names, of which the left has each with a letter dropped."""
    names = list(dict.fromkeys(inputs.name_texts))[: inputs.scaled(50_000)]
    slipped = [name[: len(name) // 2] + name[len(name) // 2 + 1 :] for name in names]
    return pd.DataFrame({"name": slipped}), pd.DataFrame({"name": names})


def link(tables, threads):
    return lambda: firth.link(*tables, on="name", threshold=0.6, threads=threads)


def grouper(tables, threads):
    match_strings = pytest.importorskip("string_grouper").match_strings
    options = {"min_similarity": 0.6, "max_n_matches": 1, "number_of_processes": threads}
    return lambda: match_strings(tables[0]["name"], tables[1]["name"], **options)


def as_many_right(tables, ours, theirs):
    """The two weigh trigrams differently, so each is judged by the true matches."""
    right = sum(pair.left == pair.right for pair in ours)
    rival = int((theirs["left_index"] == theirs["right_index"]).sum())
    assert right >= 0.95 * rival > 0
    return {
        "note": f"firth links {right:,} of {len(tables[0]):,} rightly, string_grouper {rival:,}"
    }


DEDUPLICATE = Contest(deduplicated, {"rensa": minhash_clusters}, exact_clusters, six_times_the_text)
CONTAINED = Contest(contained, {"Python's sets": python_sets}, same_containment, lambda *_: 300e6)
LINK = Contest(link, {"string_grouper": grouper}, as_many_right)

JOBS = group(
    "Whole jobs",
    Job("near_duplicates", "`deduplicate` texts, Jaccard 0.8", DEDUPLICATE),
    Job("contained", "test sentences `contained` in documents", CONTAINED, Overlap.of),
    Job("link", "`link` two tables of names", LINK, name_tables),
)
