"""Measure the time, memory and traffic of each step of firth.dask, on worker processes of one core.

python bench/cluster.py FILE [--workers 2] [--part-size 30MB] [--max-size 50000]
"""

import argparse
import time

from distributed import Client, LocalCluster

import firth
import firth.dask


def sent(dask_worker):
    return dask_worker.transfer_outgoing_bytes_total


def busy(dask_worker):
    return sum(dask_worker.monitor.proc.cpu_times()[:2])


def held(futures):
    keys = [future.key for future in futures]
    return sum(futures[0].client.nbytes(keys, summary=False).values())


def run_steps(client, options, max_size):
    """Yield the name of each step as it ends, and what it has left on the workers."""
    corpus = firth.dask.Corpus.from_files(client, options.file, part_size=options.part_size)
    corpus = corpus.prune(max_size=max_size)
    yield f"read {corpus}", held(corpus._parts)
    matrix = corpus.cooccurrence(5)
    yield "count", held(matrix.blocks)
    matrix = firth.dask.ppmi(matrix, alpha=0.75)
    yield "PPMI", held(matrix.blocks)
    found = firth.dask.cosine_topk(matrix)
    yield "top 10", 0

    whole = firth.Corpus.from_files(options.file).prune(max_size=max_size)
    expected = firth.cosine_topk(firth.ppmi(whole.cooccurrence(5), alpha=0.75))
    if (found.indices != expected.indices).any() or (found.scores != expected.scores).any():
        raise SystemExit("the neighbours differ from those of one machine")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", help="plain UTF-8, one document a line")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--part-size", default="30MB")
    parser.add_argument("--max-size", type=int, default=50_000)
    options = parser.parse_args()
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "scheduler_kwargs": no_dashboard}
    with LocalCluster(n_workers=options.workers, **settings) as cluster, Client(cluster) as client:

        def meters():
            totals = (sum(client.run(meter).values()) for meter in (busy, sent))
            return time.perf_counter(), *totals

        list(run_steps(client, options, max_size=2000))  # compiles
        print(f"{'seconds':>8}{'core-s':>8}{'sent, MB':>10}{'held, MB':>10}")
        before = meters()
        for name, n_bytes in run_steps(client, options, options.max_size):
            after = meters()
            seconds, cores, traffic = (b - a for a, b in zip(before, after, strict=True))
            print(f"{seconds:8.1f}{cores:8.1f}{traffic / 1e6:10.0f}{n_bytes / 1e6:10.0f}  {name}")
            before = after


if __name__ == "__main__":
    main()
