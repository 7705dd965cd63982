"""Time each search algorithm against the others, on the data that suits it most.

    python -m bench.plans CORPUS [NAME ...]

An algorithm earns its place by being half as fast again as the next best. The times are those of
one thread, with planning, and the last column shows whether the planner agrees.
"""

import sys
import time
from pathlib import Path
from statistics import median

from bench.inputs import Inputs, Search, trigram_vectors
from firth.engine.search.index import Database
from firth.engine.search.operands import check_sides
from firth.engine.search.options import check_options
from firth.engine.search.planner import ALGORITHMS, choose_plan
from firth.engine.search.request import make_request

ROUNDS = 3
HOPELESS = 8  # times the lowest estimate; such a plan is not run
INDEXED = {"max_score"}


def short_queries(inputs):
    """Five words of each of 2,000 texts."""
    queries = inputs.held_out(2_000, inputs.documents).x.tolil()
    for columns, values in zip(queries.rows, queries.data, strict=True):
        step = len(columns) // 5 + 1
        columns[:], values[:] = columns[::step], values[::step]
    return Search(queries.tocsr(), inputs.documents)


SEARCHES = {
    "max_score": short_queries,
    "term_at_a_time": lambda i: Search(i.uniform(400_000, 400_000, per_row=10)),
    "exhaustive": lambda i: i.held_out(1, i.dense),
    "prefix_filter": lambda i: Search(i.documents, k=0, threshold=0.9),
    "sparse_filter": lambda i: Search(i.documents),
    "postings_filter": lambda i: Search(trigram_vectors(i.name_texts)),
    "exact_join": lambda i: Search(i.words[: i.scaled(15_000)], k=1_000),
    "packed_scan": lambda i: Search(i.small.dense),
    "dense_filter": lambda i: Search(i.dense),
}


def seconds(name, request):
    start = time.process_time()
    plan = ALGORITHMS[name].module.plan(request)
    if request.k:
        plan.top(request.new_result())
    else:
        plan.pairs(lambda pairs: None)
    return time.process_time() - start


def race(name, search):
    wanted = {"k": search.k} if search.k else {}
    options = check_options(**wanted, threshold=search.threshold or None, threads=1)
    x, y = check_sides(search.x, search.y, options)
    y = Database(search.y).rows if name in INDEXED else y
    request = make_request(x, y, options)
    costs = {
        n: row.module.plan(request).cost for n, row in ALGORITHMS.items() if row.serves(request)
    }
    rivals = sorted(costs.keys() - {name}, key=costs.get)
    names = [name, *(n for n in rivals if costs[n] < HOPELESS * costs[name] or n == rivals[0])]
    rounds = [[seconds(n, make_request(x, y, options)) for n in names] for _ in range(ROUNDS)]
    own, *others = map(median, zip(*rounds, strict=True))
    best, rival = min(zip(others, names[1:], strict=True))
    chosen = choose_plan(request).name
    print(
        f"| {name} | {own:.4f} | {rival} | {best:.4f} | {best / own:.1f} | {chosen} |", flush=True
    )


if __name__ == "__main__":
    inputs = Inputs.of(Path(sys.argv[1]), 1)
    print("| algorithm | seconds | next best | seconds | ratio | chosen |\n" + "|---" * 6 + "|")
    for name in sys.argv[2:] or ALGORITHMS:
        race(name, SEARCHES[name](inputs))
