"""Answer queries one at a time, by whichever algorithm the first argument holds the state of."""

from typing import TypeAlias

from firth.kernels.compiler.instructions.intrinsics import refer
from firth.kernels.compiler.jit import by_class, kernel, span
from firth.kernels.search.pairs import Pairs
from firth.kernels.search.plans.exhaustive import Exhaustive, find_exhaustively
from firth.kernels.search.plans.max_score import MaxScore, find_by_max_score
from firth.kernels.search.plans.packed_scan import PackedScan, find_in_packed
from firth.kernels.search.plans.prefix_filter import PrefixFilter, find_by_prefix
from firth.kernels.search.plans.term_at_a_time import TermAtATime, find_term_at_a_time
from firth.kernels.search.selection import Entries, write_sorted
from firth.kernels.search.top_k import TopK

Search: TypeAlias = TermAtATime | MaxScore | PrefixFilter | PackedScan | Exhaustive

_find = by_class(
    {
        TermAtATime: find_term_at_a_time,
        MaxScore: find_by_max_score,
        PrefixFilter: find_by_prefix,
        PackedScan: find_in_packed,
        Exhaustive: find_exhaustively,
    }
)


@kernel
def search_queries(
    search: Search, first: int, stop: int, triangle: bool, top: TopK, out: Entries, pairs: Pairs
) -> tuple[int, int]:
    """Write the top k of each query into its row of ``out``, or if that is empty, its pairs.

    Pairs are written until those of another query might not fit. With ``triangle``, a query meets
    only earlier rows. Return the first query that is left, and the number of pairs.
    """
    search, top, n_pairs = refer(search), refer(top), 0
    scorer = search.scorer
    n_candidates = scorer.candidates.scales.size
    for query in range(first, stop):
        top.size[0], top.floor[0] = 0, scorer.rules.least
        if scorer.queries.scales[query] != 0:
            _find(search, query, query if triangle else n_candidates, top)
        if out.ids.size:
            write_sorted(top.ids, top.scores, top.size[0], out.ids[query], out.scores[query])
            continue
        for slot in span(0, top.size[0]):
            pairs.queries[n_pairs], pairs.candidates[n_pairs] = query, top.ids[slot]
            pairs.scores[n_pairs] = top.scores[slot]
            n_pairs += 1
        if n_pairs + n_candidates > pairs.scores.size:
            return query + 1, n_pairs
    return stop, n_pairs
