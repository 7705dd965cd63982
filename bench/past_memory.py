"""Count and weigh a large corpus in memory, and again under an enforced limit on allocation.

    python bench/past_memory.py [--tokens 180e6] [--limit 1GB] [--memory 650MB] [--folder DIR]

Each way runs in a process of its own. The limit is RLIMIT_DATA, which Linux applies to all that a
process allocates, the interpreter and the compiler included, but not to files that it maps.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import firth
from firth.engine.core.memory import parse_memory

# The two slopes of word frequency against rank: 1 for a core of common words, and steeper beyond.
# The tail has no practical end, so the vocabulary keeps growing, as it does in real text.
CORE, TAIL_SLOPE, RAREST = 8000, 1.77, 2**26
MEAN_DOCUMENT = 140
PIECE = 1 << 22


def draw_ranks(random, size):
    core_mass, tail_mass = np.log(CORE / 2), 1 / (TAIL_SLOPE - 1)
    mass = random.random(size) * (core_mass + tail_mass)
    beyond = np.maximum(mass - core_mass, 0) / tail_mass
    ranks = 2 * np.exp(np.minimum(mass, core_mass)) * (1 - beyond) ** -tail_mass
    return np.minimum(ranks, RAREST).astype(np.int32)


def make_corpus(folder, size):
    """Write seeded tokens, numbered by descending count, and offsets, unless they are there."""
    paths = [folder / f"firth-{part}-{size}.npy" for part in ("tokens", "offsets")]
    if not paths[1].exists():
        random = np.random.default_rng(0)
        sizes = np.diff([*range(0, size, PIECE), size])
        ranks = np.concatenate([draw_ranks(random, piece) for piece in sizes])
        counts = np.bincount(ranks)
        used = np.flatnonzero(counts)
        ids = np.zeros(len(counts), np.int32)
        ids[used[np.argsort(-counts[used], kind="stable")]] = np.arange(len(used))
        np.save(paths[0], ids[ranks])
        np.save(paths[1], np.sort([0, size, *random.integers(size, size=size // MEAN_DOCUMENT)]))
    return paths


def measure(paths, limit, memory):
    """Return the seconds of each step, and the shape, size and checksums of each matrix."""
    if limit:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    tokens, offsets = (np.load(path, mmap_mode="r" if limit else None) for path in paths)
    warm = memory and "100kB"  # small enough to compile the adding up of parts too
    firth.ppmi(firth.cooccurrence(tokens[:50_000] % 50, memory=warm), memory=warm)

    start = time.perf_counter()
    counts = firth.cooccurrence(tokens, 5, offsets=offsets, memory=memory)
    middle = time.perf_counter()
    weights = firth.ppmi(counts, alpha=0.75, memory=memory)
    seconds = middle - start, time.perf_counter() - middle
    return seconds, [
        (matrix.shape, matrix.nnz, *map(zlib.crc32, (matrix.indptr, matrix.indices, matrix.data)))
        for matrix in (counts, weights)
    ]


def in_child(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tokens", type=float, default=180e6)
    parser.add_argument("--limit", default="1GB", help="enforced on the whole process")
    parser.add_argument("--memory", default="650MB", help="what firth is told that it may take")
    parser.add_argument("--folder", type=Path, help="keep the corpus here between runs")
    options = parser.parse_args()
    size = int(options.tokens)
    with tempfile.TemporaryDirectory() as scratch:
        paths = in_child(make_corpus, options.folder or Path(scratch), size)
        free, expected = in_child(measure, paths, None, None)
        limited, answers = in_child(measure, paths, parse_memory(options.limit), options.memory)
    if answers != expected:
        raise SystemExit(f"the answers differ: {answers} under the limit, {expected} in memory")

    (shape, n_counts, *_), (_, n_weights, *_) = answers
    print(f"{size:,} tokens, {shape[0]:,} words, {n_counts:,} counts, {n_weights:,} weights")
    print(f"{'':12}{'count, s':>10}{'PPMI, s':>10}{'ns a token':>12}")
    for name, seconds in [("in memory", free), (f"under {options.limit}", limited)]:
        print(f"{name:12}{seconds[0]:10.2f}{seconds[1]:10.2f}{1e9 * sum(seconds) / size:12.1f}")
    print(f"the same bits, in {sum(limited) / sum(free):.2f} times the time")


if __name__ == "__main__":
    main()
