"""The table of jobs, which drives the checks, the timings and the report.

It holds, by name, the jobs below and the ``JOBS`` of every ``*_jobs.py`` beside this file.
"""

from functools import partial
from importlib import import_module
from pathlib import Path

from bench import answers, ours, peers
from bench.contests import Contest, Job, group, size
from bench.inputs import counted, plays


def counting_limit(ids, counts):
    return 12 * len(ids.tokens) + 2 * size(counts)


def ppmi_limit(counts, weights):
    return 64 * sum(counts.shape)


BIGRAMS = {"gensim": peers.gensim_collocations, "NLTK": peers.nltk_collocations}
COUNT = Contest(ours.count, {"SciPy": peers.scipy_count}, answers.same_counts, counting_limit)
TIMES = Contest(ours.count_times, {"firth, by position": ours.count}, answers.about_as_many_pairs)
PPMI = Contest(ours.ppmi, {"NumPy": peers.numpy_ppmi}, answers.same_weights, ppmi_limit, True)
TFIDF = Contest(ours.tfidf, {"scikit-learn": peers.sklearn_tfidf}, answers.same_tfidf)
COLLOCATIONS = Contest(ours.collocations, BIGRAMS, answers.same_collocations)
SOLVERS = {name: partial(peers.scipy_svd, name.lower()) for name in ("ARPACK", "PROPACK")}
SVD = Contest(ours.svd, SOLVERS, answers.as_good_svd)

# fmt: off
_jobs = group(
    "Counting and weighting",
    Job("count", "count, window 5", COUNT, lambda i: i.ids),
    Job("ppmi", "PPMI in place", PPMI, lambda i: i.counts),
    Job("count_2", "count, window 2", COUNT, lambda i: i.ids._replace(window=2)),
    Job("count_15", "count, window 15", COUNT, lambda i: i.ids._replace(window=15)),
    Job("count_shuffled", "count, ids in random order", COUNT, lambda i: i.shuffled_ids),
    Job("count_million", "count, a million types", COUNT, lambda i: i.million_ids),
    Job("count_times", "count, a span of time", TIMES, lambda i: i.ids),
    Job("ppmi_million", "PPMI, a million types", PPMI, lambda i: counted(i.million_ids)),
)
_jobs += group(
    "Text",
    Job("tfidf", "texts to tf-idf", TFIDF),
    Job("collocations", "texts to collocations", COLLOCATIONS),
)
_jobs += group(
    "Word vectors",
    Job("svd", "SVD", SVD),
    Job("svd_plays", "SVD of Shakespeare's PPMI", SVD, plays),
)
_jobs += group(
    "Small inputs",
    Job("small_count", "small: count", COUNT, lambda i: i.small.ids),
    Job("small_ppmi", "small: PPMI", PPMI, lambda i: i.small.counts),
    Job("small_tfidf", "small: texts to tf-idf", TFIDF, lambda i: i.small),
    Job("small_collocations", "small: texts to collocations", COLLOCATIONS, lambda i: i.small),
    Job("small_svd", "small: SVD", SVD, lambda i: i.small),
)
# fmt: on

for path in sorted(Path(__file__).parent.glob("*_jobs.py")):
    _jobs += import_module(f"bench.{path.stem}").JOBS

JOBS = {job.name: job for job in _jobs}
