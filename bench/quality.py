"""Print the table of docs/quality.md, from the files in the folder that FIRTH_DATA names."""

import argparse
import os
from itertools import pairwise
from pathlib import Path

import numpy as np

import firth
from firth.spaces.evaluation.judgments import read_pairs

PAIR_SETS = {"WordSim-353": "wordsim353", "MEN": "men3000", "SimLex-999": "simlex999"}
VOCABULARY = 50_000
ANALOGY_VOCABULARY = 30_000

# The options of fit, and those of reduce or None for the sparse space.
SETTINGS = [
    ({}, {}),
    ({}, {"add_contexts": False}),
    ({}, {"add_contexts": True, "singular_power": 0.25}),
    ({"window": 10}, {}),
    ({"subsample": None}, {}),
    ({"decay": "flat", "subsample": None}, {"add_contexts": False, "singular_power": 0.5}),
    ({}, None),
    ({"subsample": None}, None),
]


def spelled(options):
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def found_share(words, path):
    """Return how often a word of a highly rated pair has the other among its ten neighbours."""
    pairs = [pair for pair in read_pairs(path, "utf-8") if pair[0] in words and pair[1] in words]
    high = np.quantile([pair.rating for pair in pairs], 0.7)
    links = [link for a, b, rating in pairs if rating >= high for link in ((a, b), (b, a))]
    queries = sorted({a for a, _ in links})
    neighbours = dict(zip(queries, words.neighbors(10, queries).indices, strict=True))
    return np.mean([words.vocabulary[b] in neighbours[a] for a, b in links])


def report(label, words, folder):
    scores = [firth.evaluate_pairs(words, folder / f"{name}.txt")[0] for name in PAIR_SETS.values()]
    analogies = firth.evaluate_analogies(
        words, folder / "analogies.txt", max_size=ANALOGY_VOCABULARY
    )
    found = found_share(words, folder / "men3000.txt")
    cells = [f"{score:.3f}" for score in (*scores, analogies.accuracy, found)]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def skip_gram(corpus):
    from gensim.models import Word2Vec

    words, longest = corpus.vocabulary.words, 10_000  # gensim drops the rest of a longer sentence
    sentences = [
        [words[token] for token in corpus.tokens[first : min(first + longest, stop)].tolist()]
        for start, stop in pairwise(corpus.offsets.tolist())
        for first in range(start, stop, longest)
    ]
    options = {"sg": 1, "window": 5, "epochs": 5, "negative": 5, "sample": 1e-4}
    vectors = Word2Vec(sentences, vector_size=300, workers=os.cpu_count(), **options).wv
    return firth.WordSpace(vectors.vectors, vectors.index_to_key)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="another corpus than simplewiki.txt.xz")
    parser.add_argument("--rows", type=int, nargs="+", choices=range(len(SETTINGS)))
    parser.add_argument("--skip-gram", action="store_true", help="also train gensim, for minutes")
    arguments = parser.parse_args()
    if not os.environ.get("FIRTH_DATA"):
        parser.error("set FIRTH_DATA to the folder that holds simplewiki.txt.xz and evaluation/")
    data = Path(os.environ["FIRTH_DATA"])
    corpus = firth.Corpus.from_files(arguments.text or data / "simplewiki.txt.xz")
    corpus = corpus.prune(min_count=5, max_size=VOCABULARY)

    print(f"| vectors | {' | '.join(PAIR_SETS)} | analogies | top 10 |\n{'|---' * 6}|")
    for row in arguments.rows or range(len(SETTINGS)):
        fit, reduce = SETTINGS[row]
        label, words = f"fit({spelled(fit)})", firth.WordSpace.fit(corpus, **fit)
        if reduce is not None:
            label, words = f"{label}.reduce({spelled(reduce)})", words.reduce(300, **reduce)
        report(f"`{label}`", words, data / "evaluation")
    if arguments.skip_gram:
        report("gensim skip-gram", skip_gram(corpus), data / "evaluation")


if __name__ == "__main__":
    main()
