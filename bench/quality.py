"""Print the tables of docs/quality.md, from the files in the folder that FIRTH_DATA names."""

import argparse
import os
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import firth
from firth.spaces.evaluation.judgments import read_analogies, read_pairs
from firth.text.io.tables.lists import read_lines

PAIR_SETS = {"WordSim-353": "wordsim353", "MEN": "men3000", "SimLex-999": "simlex999"}
PEERS = {"skip-gram": "Word2Vec", "fastText": "FastText"}
VOCABULARY, ANALOGY_VOCABULARY, DIM = 50_000, 30_000, 300

# The options of fit, and those of reduce or None for the sparse space.
SETTINGS = [
    ({}, None),
    ({}, {}),
    ({}, {"subwords": True}),
    ({"positional": True}, {}),
    ({"subsample": None}, {}),
]


def spelled(options):
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def write_halves(folder, to):
    """Write every second line of each set, from the second on."""
    sets = {name: read_pairs(folder / f"{name}.txt", "utf-8") for name in PAIR_SETS.values()}
    sections = read_analogies(folder / "analogies.txt", "utf-8").values()
    sets["analogies"] = [question for questions in sections for question in questions]
    for name, rows in sets.items():
        lines = ("\t".join(map(str, row)) for row in rows[1::2])
        (to / f"{name}.txt").write_text("\n".join(lines), "utf-8")


def scores(words, folder):
    pairs = [firth.evaluate_pairs(words, folder / f"{name}.txt") for name in PAIR_SETS.values()]
    questions = folder / "analogies.txt"
    analogies = firth.evaluate_analogies(words, questions, max_size=ANALOGY_VOCABULARY)
    return [score[0] for score in (*pairs, analogies)]


def report(label, words, seconds, folders):
    both = zip(*(scores(words, folder) for folder in folders), strict=True)
    cells = " | ".join(f"{whole:.3f} ({half:.3f})" for whole, half in both)
    print(f"| {label} | {cells} | {seconds:.2f} |", flush=True)


def count(texts, fit, reduce):
    start = time.perf_counter()
    words = firth.WordSpace.fit(firth.Corpus.from_texts(texts), max_size=VOCABULARY, **fit)
    words = words if reduce is None else words.reduce(DIM, **reduce)
    return words, time.perf_counter() - start


def train(texts, peer):
    """Train gensim on firth's tokens, whose making is not timed."""
    from gensim import models

    from bench.vector_jobs import trainer

    corpus = firth.Corpus.from_texts(texts)
    tokens = [corpus.vocabulary.words[token] for token in corpus.tokens.tolist()]
    lists = [tokens[first:stop] for first, stop in pairwise(corpus.offsets.tolist())]
    call = trainer(getattr(models, PEERS[peer]), lists, DIM, VOCABULARY, os.cpu_count())
    start = time.perf_counter()
    vectors = call().wv
    seconds = time.perf_counter() - start
    return firth.WordSpace(vectors.vectors, vectors.index_to_key), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="another corpus than simplewiki.txt.xz")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth line")
    parser.add_argument("--rows", type=int, nargs="*", choices=range(len(SETTINGS)))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=[], help="train for minutes")
    arguments = parser.parse_args()
    if not os.environ.get("FIRTH_DATA"):
        parser.error("set FIRTH_DATA to the folder that holds simplewiki.txt.xz and evaluation/")
    data = Path(os.environ["FIRTH_DATA"])
    texts = read_lines(arguments.text or data / "simplewiki.txt.xz", "utf-8")[:: arguments.every]
    count(texts[:500], {}, {"subwords": True})  # loads the kernels

    print(f"| vectors | {' | '.join(PAIR_SETS)} | analogies | seconds |\n{'|---' * 6}|")
    with TemporaryDirectory() as halves:
        write_halves(*(folders := (data / "evaluation", Path(halves))))
        for row in range(len(SETTINGS)) if arguments.rows is None else arguments.rows:
            fit, reduce = SETTINGS[row]
            label = f"fit({spelled(fit)})" + f".reduce({spelled(reduce or {})})" * (
                reduce is not None
            )
            report(f"`{label}`", *count(texts, fit, reduce), folders)
        for peer in arguments.peers:
            report(f"gensim {peer}", *train(texts, peer), folders)


if __name__ == "__main__":
    main()
